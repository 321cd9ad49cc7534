#include "worker/inference/decoder.h"

#include <algorithm>
#include <numeric>

#include "support/errors.h"

namespace burro::inference {
namespace {

// A block is the positions of one vector, which cost little more than one of them does.
constexpr uint kBlock = nn::kWidestVector;

// The first gives the logits of one block. The second fills the cache for a whole context, and gives nothing.
constexpr std::size_t kBlockPass = 0;
constexpr std::size_t kFillingPass = 1;

}  // namespace

bool can_use_cache(const nn::Graph& net) {
  const uint context = net.input().width;
  return context > kBlock && std::ranges::all_of(net.layers(), [&](const nn::Layer& layer) {
           const bool keeps_positions = layer.input.pixels() == context && layer.output.pixels() == context;
           return keeps_positions && layer.window == Extent{} && layer.stride == Extent{} &&
                  !layer.type->looks_ahead(layer);
         });
}

Decoder::Decoder(const StoredModel& model, const Target& target, bool uses_cache)
    : context_{static_cast<uint>(model.input().size())}, classes_{model.output().channels} {
  if (uses_cache) {
    runtime_.emplace(model, target, kBlock, [&](Runtime& runtime) { plan(runtime, model.net); });
  } else {
    whole_.emplace(model, Samples{.shape = model.input()}, nn::kNarrowestVector, target);
  }
}

void Decoder::plan(Runtime& runtime, const nn::Graph& whole_net) {
  nn::Graph net = whole_net;
  net.infer_types({});
  const uint places = nn::round_up(context_, kBlock);
  nn::PassBuilder block = runtime.begin_pass(kBlock);
  tokens_ = block.buffers.add_floats("the tokens", places);
  positions_ = block.buffers.add_floats("their positions", places);
  nn::KeyValueCache cache{.context = context_, .positions = nn::array_in(positions_, places)};
  const auto finish = [&](nn::PassBuilder& pass, std::size_t layers) -> nn::PassOps& {
    pass.cache = &cache;
    return runtime.finish_pass(pass, net, {.buffer = tokens_, .extents = {1, 1, 1, pass.columns}}, layers);
  };
  finish(block, net.layers().size());
  has_attention_ = !cache.of_layer.empty();
  if (!has_attention_) return;

  // It ends as soon as the last attention layer has its keys and values.
  std::size_t layers = net.layers().size();
  while (!cache.of_layer.contains(net.layers()[layers - 1].name)) --layers;
  nn::PassBuilder filling = runtime.begin_pass(places);
  nn::PassOps& pass = finish(filling, layers);
  while (pass.ops.back().outputs.back().buffer != cache.of_layer.at(net.layers()[layers - 1].name)) pass.ops.pop_back();
  pass.output = nn::kNoTensor;
}

// What follows a position changes nothing there, so any token can pad the text.
std::vector<float> Decoder::logits_after(const Tokens& text) {
  std::size_t first = text.size() - 1;
  std::size_t stride = kBlock;
  std::span<const float> outputs;
  if (whole_) {
    std::vector<float> sample(context_);
    std::ranges::transform(text, sample.begin(), [](uint token) { return static_cast<float>(token); });
    outputs = whole_->run(std::as_bytes(std::span{sample}), 1);
    first *= nn::kNarrowestVector;
    stride = std::size_t{context_} * nn::kNarrowestVector;
  } else {
    outputs = run_with_cache(text);
    first %= kBlock;
  }
  if (outputs.empty()) throw InputError{"the text makes a value of the net infinite"};
  std::vector<float> logits(classes_);
  for (std::size_t token = 0; token < classes_; ++token) logits[token] = outputs[first + token * stride];
  return logits;
}

std::span<const float> Decoder::run_with_cache(const Tokens& text) {
  const auto kept = static_cast<uint>(std::ranges::mismatch(text, cached_).in1 - text.begin());
  const auto last = static_cast<uint>((text.size() - 1) / kBlock * kBlock);
  uint first = has_attention_ ? std::min(kept / kBlock * kBlock, last) : last;
  // Wide products are several times as efficient as those of a block.
  if (last - first > context_ / 4) {
    run(kFillingPass, text, 0, nn::round_up(context_, kBlock));
    first = last;
  }
  for (; first <= last; first += kBlock) run(kBlockPass, text, first, kBlock);
  cached_ = text;
  return runtime_->output_of(kBlockPass);
}

void Decoder::run(std::size_t pass, const Tokens& text, uint first, uint columns) {
  std::vector<float> values(columns);
  for (uint i = 0; i < columns && first + i < text.size(); ++i) values[i] = static_cast<float>(text[first + i]);
  runtime_->write(tokens_, values);
  std::iota(values.begin(), values.end(), static_cast<float>(first));
  runtime_->write(positions_, values);
  runtime_->run(pass, {.live = columns, .position = first});
}

}  // namespace burro::inference
