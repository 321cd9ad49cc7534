#include "tools/predict/generate.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/nn/exact_math.h"
#include "nn/graph/layer_type.h"
#include "nn/graph/random_streams.h"
#include "support/errors.h"
#include "workunits/data/samples/whole_numbers.h"
#include "workunits/train/checks/cross_checks.h"

namespace burro::predict {
namespace {

std::size_t count_choices(const StoredModel& model, const std::string& prompt, const Sampling& sampling) {
  // A context of one byte has only one label.
  const bool labels_each_token = model.labels_positions || model.was_trained_on_text;
  if (!model.takes_tokens() || !labels_each_token || model.output().pixels() != model.input().pixels())
    throw InputError{R"(this is no language model; train one on a "text", or use `burro predict`)"};
  if (!model.was_trained_on_text && (!sampling.takes_tokens_for_bytes || model.output().channels > nn::kByteLevels)) {
    throw InputError{
        fmt::format("it was trained on arrays of tokens, and Burro has no tokenizer to turn a text into those; "
                    "`burro predict` takes such arrays{}",
                    model.output().channels > nn::kByteLevels ? "" : ". If each token is a byte, say --bytes")};
  }
  if (prompt.empty()) throw InputError{"the prompt is empty, and the model needs a byte to go on from"};
  const std::vector<std::uint8_t> bytes(prompt.begin(), prompt.end());
  check_tokens(model.net, {*std::max_element(bytes.begin(), bytes.end()), "in the prompt"});
  std::uint64_t choices = std::min<std::uint64_t>(model.output().channels, nn::kByteLevels);
  for (const nn::Layer& layer : model.net.layers()) {
    if (layer.type->traits.takes == nn::DataType::kToken) choices = std::min<std::uint64_t>(choices, layer.tokens);
  }
  return choices;
}

}  // namespace

TextGenerator::TextGenerator(const StoredModel& model, std::string prompt, Sampling sampling, const Target& target)
    : text_{std::move(prompt)},
      sampling_{sampling},
      context_{model.input().size()},
      choices_{count_choices(model, text_, sampling)},
      pass_{model, samples_of_bytes(model.input(), {0}), nn::kNarrowestVector, target} {}

char TextGenerator::next() {
  text_.erase(0, text_.size() - std::min(text_.size(), context_));
  std::string sample = text_;
  sample.resize(context_);  // what follows a position changes nothing there
  std::vector<float> outputs;
  if (!pass_.run(std::as_bytes(std::span{sample}), 1, outputs))
    throw InputError{"the text makes a value of the net infinite"};
  std::vector<float> logits(choices_);
  for (std::size_t byte = 0; byte < choices_; ++byte) logits[byte] = outputs[byte * context_ + text_.size() - 1];
  text_ += static_cast<char>(draw_among(logits));
  ++draws_;
  return text_.back();
}

// It uses Burro's own exponential and random numbers, and otherwise only the four basic operations.
std::size_t TextGenerator::draw_among(const std::vector<float>& logits) const {
  const auto likeliest = std::max_element(logits.begin(), logits.end());
  if (sampling_.temperature == 0) return likeliest - logits.begin();
  std::vector<double> totals;
  for (const float logit : logits) {
    const double exponent = std::max((double{logit} - *likeliest) / sampling_.temperature, -100.0);
    totals.push_back((totals.empty() ? 0 : totals.back()) + nn::exponential(nn::floored(static_cast<float>(exponent))));
  }
  const float share = nn::uniform(nn::philox(nn::random_stream(sampling_.seed, nn::kTextStream), draws_, 0, 0).a);
  return std::upper_bound(totals.begin(), totals.end(), share * totals.back()) - totals.begin();
}

}  // namespace burro::predict
