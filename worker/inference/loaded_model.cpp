#include "worker/inference/loaded_model.h"

#include <fmt/core.h>

#include "support/errors.h"
#include "support/system.h"
#include "support/text.h"

namespace burro::inference {
namespace {

// The order of sums depends on the number of columns, so that number depends on the net alone.
uint columns_of(const nn::Graph& net) {
  constexpr std::uint64_t kMostValues = 1 << 26;
  std::uint64_t largest = net.input().size();
  for (const nn::Layer& layer : net.layers()) largest = std::max(largest, layer.output.size());
  return static_cast<uint>(std::bit_floor(std::clamp<std::uint64_t>(kMostValues / largest, nn::kNarrowestVector, 128)));
}

}  // namespace

void LoadedModel::for_each_batch(const Samples& samples, std::optional<std::size_t> layers,
                                 const std::function<void(const OutputBatch&)>& take) {
  const uint columns = columns_of(model.net);
  const PassKey key{model.net.layers(), samples.shape, samples.are_bytes(), samples.levels, layers};
  if (!pass_ || key != pass_key_) pass_.emplace(model, samples, columns, target_, layers);
  pass_key_ = key;
  std::vector<std::byte> batch;
  for (std::uint64_t first = 0; first < samples.count; first += columns) {
    const auto live = static_cast<uint>(std::min<std::uint64_t>(columns, samples.count - first));
    batch.clear();
    for (uint i = 0; i < live; ++i) samples.append_sample(first + i, batch);
    const std::span<const float> outputs = pass_->run(batch, live);
    if (outputs.empty()) {
      pass_.reset();  // its alarm stays raised
      throw InputError{
          fmt::format("one of the samples {} to {} makes a value of the net infinite", first + 1, first + live)};
    }
    take({first, live, columns, outputs});
  }
}

std::vector<float> LoadedModel::outputs_of(const Samples& samples, std::optional<std::size_t> layers) {
  const std::uint64_t count = model.net.shape_of(layers.value_or(model.net.layers().size())).size() * samples.count;
  if (sizeof(float) * count > system::allocatable_memory()) {
    throw TooLargeError{fmt::format("the outputs would take {} of memory; give fewer samples at a time",
                                    format_bytes(sizeof(float) * count))};
  }
  std::vector<float> all;
  all.reserve(count);
  for_each_batch(samples, layers, [&](const OutputBatch& batch) { batch.append_to(all); });
  return all;
}

std::vector<float> LoadedModel::logits_after(const Tokens& text) try {
  if (!decoder_) decoder_.emplace(model, target_, can_use_cache(model.net));
  return decoder_->logits_after(text);
} catch (const InputError&) {
  decoder_.reset();
  throw;
}

}  // namespace burro::inference
