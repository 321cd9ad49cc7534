#include "worker/inference/forward.h"

#include <fmt/core.h>

#include <numeric>

#include "support/errors.h"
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

}  // namespace

ForwardPass::ForwardPass(const StoredModel& model, const Samples& like, uint columns, const Target& target)
    : columns_{columns},
      runtime_{model, target, columns, [&](Runtime& runtime) {
                 nn::PassBuilder pass = runtime.begin_pass(columns);
                 const std::uint64_t values = columns * like.shape.size();
                 samples_ = pass.buffers.add_bytes("the samples", values * (like.bytes.empty() ? sizeof(float) : 1));
                 std::vector<uint> order(columns);
                 std::iota(order.begin(), order.end(), 0);
                 const nn::BufferId in_order = pass.buffers.add_constant("the order of samples", order).buffer;
                 const nn::Tensor input = train::add_gather(pass, in_order, {&like, samples_}, "inputs", model.inputs);
                 runtime.finish_pass(pass, model.net, input, model.net.layers().size());
               }} {}

std::span<const float> ForwardPass::run(std::span<const std::byte> samples, uint count) {
  runtime_.write(samples_, samples);
  runtime_.run(0, {.live = count});
  return runtime_.output_of(0);
}

std::vector<float> ForwardPass::outputs_by_sample(std::span<const std::byte> samples, uint count) {
  const std::span<const float> matrix = run(samples, count);
  const std::size_t rows = matrix.size() / columns_;
  std::vector<float> outputs(rows * count);
  for (std::size_t row = 0; row < rows; ++row) {
    for (uint column = 0; column < count; ++column) outputs[column * rows + row] = matrix[row * columns_ + column];
  }
  return outputs;
}

std::vector<float> outputs_of(const StoredModel& model, const Samples& samples, const Target& target) {
  const uint columns = columns_of(model.net);
  ForwardPass pass{model, samples, columns, target};
  std::vector<std::byte> batch;
  std::vector<float> all;
  all.reserve(model.output().size() * samples.count);
  for (std::uint64_t first = 0; first < samples.count; first += columns) {
    const auto live = static_cast<uint>(std::min<std::uint64_t>(columns, samples.count - first));
    batch.clear();
    for (uint i = 0; i < live; ++i) samples.append_sample(first + i, batch);
    const std::vector<float> outputs = pass.outputs_by_sample(batch, live);
    if (outputs.empty()) {
      throw InputError{
          fmt::format("one of the samples {} to {} makes a value of the net infinite", first + 1, first + live)};
    }
    all.insert(all.end(), outputs.begin(), outputs.end());
  }
  return all;
}

}  // namespace burro::inference
