#include "tools/predict/text_loss.h"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "kernels/nn/exact_math.h"
#include "support/errors.h"

namespace burro::predict {
namespace {

struct TextLoss {
  double sum = 0;
  std::uint64_t hits = 0;
  std::uint64_t count = 0;
};

// The logits lie as [class][place]. A place whose label is NaN does not count.
// This uses Burro's own exponential and logarithm, so that every machine prints the same digits.
void add_places(std::span<const float> logits, std::span<const float> labels, TextLoss& loss) {
  const std::size_t places = labels.size();
  std::vector<float> largest(logits.begin(), logits.begin() + std::ssize(labels));
  std::vector<std::size_t> likeliest(places);
  for (std::size_t row = places; row < logits.size(); row += places) {
    for (std::size_t place = 0; place < places; ++place) {
      if (logits[row + place] <= largest[place]) continue;
      largest[place] = logits[row + place];
      likeliest[place] = row;
    }
  }
  std::vector<double> totals(places);
  for (std::size_t row = 0; row < logits.size(); row += places) {
    for (std::size_t place = 0; place < places; ++place) {
      if (!std::isnan(labels[place])) totals[place] += nn::exponential(logits[row + place] - largest[place]);
    }
  }
  for (std::size_t place = 0; place < places; ++place) {
    if (std::isnan(labels[place])) continue;
    const std::size_t row = static_cast<std::size_t>(labels[place]) * places;
    loss.sum += double{largest[place]} - logits[row + place] + nn::logarithm(static_cast<float>(totals[place]));
    loss.hits += likeliest[place] == row ? 1 : 0;
    ++loss.count;
  }
}

}  // namespace

Scores scores_of_text(inference::LoadedModel& loaded, const Inputs& text) {
  if (std::isnan(text.labels.front())) throw InputError{"the text has only one token, so there is none to predict"};
  const std::size_t context = loaded.model.input().size();
  TextLoss all;
  const auto add = [&](const inference::OutputBatch& batch) {
    std::vector<float> labels(context * batch.columns, NAN);
    for (std::size_t i = 0; i < context * batch.count; ++i)
      labels[i % context * batch.columns + i / context] = text.labels[batch.first * context + i];
    add_places(batch.values, labels, all);
  };
  loaded.for_each_batch(text.samples, {}, add);
  const double loss = all.sum / static_cast<double>(all.count);
  const double perplexity = static_cast<float>(std::exp(loss));  // maths libraries differ in a double's last bit
  const double accuracy = static_cast<double>(all.hits) / static_cast<double>(all.count);
  const char* noun = loaded.model.was_trained_on_text ? "bytes" : "tokens";
  return {fmt::format("Loss: {:.4f} ({:.4f} bits) for each of {} {}\nPerplexity: {:.5g}\nAccuracy: {:.2f}%\n", loss,
                      loss / std::numbers::ln2, all.count, noun, perplexity, 100 * accuracy),
          {{"scored_tokens", all.count}, {"loss", loss}, {"perplexity", perplexity}, {"accuracy", accuracy}}};
}

}  // namespace burro::predict
