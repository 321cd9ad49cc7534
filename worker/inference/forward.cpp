#include "worker/inference/forward.h"

#include <numeric>

#include "worker/jobs/train/plan/plan.h"

namespace burro::inference {

void OutputBatch::append_to(std::vector<float>& outputs) const {
  const std::size_t rows = values.size() / columns;
  const std::size_t begin = outputs.size();
  outputs.resize(begin + rows * count);
  for (std::size_t row = 0; row < rows; ++row) {
    for (uint column = 0; column < count; ++column)
      outputs[begin + column * rows + row] = values[row * columns + column];
  }
}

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
  OutputBatch{0, count, columns_, run(samples, count)}.append_to(outputs);
  return outputs;
}

}  // namespace burro::inference
