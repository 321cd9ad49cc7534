#include "worker/inference/forward.h"

#include <fmt/core.h>

#include <numeric>

#include "support/errors.h"
#include "support/system.h"
#include "support/text.h"
#include "worker/jobs/train/plan/plan.h"

namespace burro::inference {
namespace {

// The order of sums depends on the number of columns, so that number depends on the net alone.
uint columns_of(const nn::Graph& net) {
  constexpr std::uint64_t kMostValues = 1 << 26;
  std::uint64_t largest = net.input().size();
  for (const nn::Layer& layer : net.layers()) largest = std::max(largest, layer.output.size());
  return static_cast<uint>(std::bit_floor(std::clamp<std::uint64_t>(kMostValues / largest, nn::kNarrowestVector, 128)));
}

void append_by_sample(const OutputBatch& batch, std::vector<float>& outputs) {
  const std::size_t rows = batch.values.size() / batch.columns;
  const std::size_t first = outputs.size();
  outputs.resize(first + rows * batch.count);
  for (std::size_t row = 0; row < rows; ++row) {
    for (uint column = 0; column < batch.count; ++column)
      outputs[first + column * rows + row] = batch.values[row * batch.columns + column];
  }
}

}  // namespace

ForwardPass::ForwardPass(const StoredModel& model, const Samples& like, uint columns, const Target& target,
                         std::optional<std::size_t> layers)
    : columns_{columns},
      runtime_{model, target, columns, [&](Runtime& runtime) {
                 nn::PassBuilder pass = runtime.begin_pass(columns);
                 const std::uint64_t values = columns * like.shape.size();
                 samples_ = pass.buffers.add_bytes("the samples", values * (like.are_bytes() ? 1 : sizeof(float)));
                 std::vector<uint> order(columns);
                 std::iota(order.begin(), order.end(), 0);
                 const nn::BufferId in_order = pass.buffers.add_constant("the order of samples", order).buffer;
                 const nn::Tensor input = train::add_gather(pass, in_order, {&like, samples_}, "inputs", model.inputs);
                 runtime.finish_pass(pass, model.net, input, layers.value_or(model.net.layers().size()));
               }} {}

std::span<const float> ForwardPass::run(std::span<const std::byte> samples, uint count) {
  runtime_.write(samples_, samples);
  runtime_.run(0, {.live = count});
  return runtime_.output_of(0);
}

std::vector<float> ForwardPass::outputs_by_sample(std::span<const std::byte> samples, uint count) {
  std::vector<float> outputs;
  append_by_sample({0, count, columns_, run(samples, count)}, outputs);
  return outputs;
}

void for_each_batch(const StoredModel& model, const Samples& samples, const Target& target,
                    std::optional<std::size_t> layers, const std::function<void(const OutputBatch&)>& take) {
  const uint columns = columns_of(model.net);
  ForwardPass pass{model, samples, columns, target, layers};
  std::vector<std::byte> batch;
  for (std::uint64_t first = 0; first < samples.count; first += columns) {
    const auto live = static_cast<uint>(std::min<std::uint64_t>(columns, samples.count - first));
    batch.clear();
    for (uint i = 0; i < live; ++i) samples.append_sample(first + i, batch);
    const std::span<const float> outputs = pass.run(batch, live);
    if (outputs.empty()) {
      throw InputError{
          fmt::format("one of the samples {} to {} makes a value of the net infinite", first + 1, first + live)};
    }
    take({first, live, columns, outputs});
  }
}

std::vector<float> outputs_of(const StoredModel& model, const Samples& samples, const Target& target,
                              std::optional<std::size_t> layers) {
  const std::uint64_t count = model.net.shape_of(layers.value_or(model.net.layers().size())).size() * samples.count;
  if (sizeof(float) * count > system::allocatable_memory()) {
    throw TooLargeError{fmt::format("the outputs would take {} of memory; give fewer samples at a time",
                                    format_bytes(sizeof(float) * count))};
  }
  std::vector<float> all;
  all.reserve(count);
  for_each_batch(model, samples, target, layers, [&](const OutputBatch& batch) { append_by_sample(batch, all); });
  return all;
}

}  // namespace burro::inference
