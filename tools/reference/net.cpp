// Only the values between layers are kept. The backward pass computes each layer again, and takes its gradient from
// that.
#include "tools/reference/net.h"

#include <algorithm>
#include <mutex>

#include "kernels/cpu/thread_pool.h"
#include "support/system.h"
#include "tools/reference/layers.h"

namespace burro::reference {
namespace {

// Calls `visit` for each slice of the batch with its first sample, on several threads if the layer is large.
void for_each_slice(const nn::Graph& net, std::size_t number, const Tensors& tensors, const std::vector<Batch>& values,
                    const Mode& mode, const std::function<void(LayerCall&, std::size_t)>& visit) {
  constexpr std::size_t kValuesOfASlice = 1 << 16;
  const nn::Layer& layer = net.layers()[number];
  const std::size_t samples = values.front().samples();
  const std::size_t step = mixes_samples(layer, mode) ? samples : kValuesOfASlice / layer.output.size() + 1;
  const std::size_t slices = (samples + step - 1) / step;
  cpu::ThreadPool pool{slices > 1 ? system::usable_cores() : 1};
  pool.for_each(slices, [&](std::size_t slice, unsigned /*thread*/) {
    const std::size_t first = slice * step;
    std::vector<Array> inputs;
    for (const nn::ValueId input : layer.inputs) inputs.emplace_back(values[input].slice(first, step).values);
    LayerCall call{net, number, tensors, mode, std::move(inputs)};
    call.mode.first_sample += first;
    visit(call, first);
  });
}

void add_at(std::size_t first, const Values& terms, Values& sums) {
  for (const double term : terms) sums[first++] += term;
}

}  // namespace

Batch Batch::slice(std::size_t first, std::size_t count) const {
  const std::span part =
      std::span{values}.subspan(first * shape.size(), std::min(count, samples() - first) * shape.size());
  return {shape, {part.begin(), part.end()}};
}

Tensors tensors_from(const std::map<std::string, Tensor>& floats) {
  Tensors tensors;
  for (const auto& [name, tensor] : floats) tensors[name].assign(tensor.values.begin(), tensor.values.end());
  return tensors;
}

bool mixes_samples(const nn::Layer& layer, const Mode& mode) {
  return layer.type->traits.mixes_samples && mode.is_training && !mode.frozen.contains(layer.name);
}

std::vector<Batch> forward(const nn::Graph& net, const Tensors& tensors, Batch input, const Mode& mode) {
  std::vector<Batch> values{std::move(input)};
  for (const nn::Layer& layer : net.layers()) {
    Values outputs(values.front().samples() * layer.output.size());
    for_each_slice(net, values.size() - 1, tensors, values, mode, [&](LayerCall& call, std::size_t first) {
      add_at(first * layer.output.size(), output_of(call).values(), outputs);
    });
    values.push_back({layer.output, std::move(outputs)});
  }
  return values;
}

void backward(const nn::Graph& net, const Tensors& tensors, const std::vector<Batch>& values, Values output_gradient,
              const Mode& mode, Tensors& gradients) {
  std::vector<Values> of_values(values.size());
  of_values.back() = std::move(output_gradient);
  std::mutex mutex;
  for (std::size_t number = net.layers().size(); number-- > 0;) {
    const nn::Layer& layer = net.layers()[number];
    const Batch of_output{layer.output, std::move(of_values[number + 1])};
    for (const nn::ValueId input : layer.inputs) of_values[input].resize(values[input].values.size());
    for_each_slice(net, number, tensors, values, mode, [&](LayerCall& call, std::size_t first) {
      output_of(call).backward(of_output.slice(first, call.samples).values);
      const std::scoped_lock lock{mutex};
      for (std::size_t i = 0; const nn::ValueId input : layer.inputs)
        add_at(first * values[input].shape.size(), call.inputs[i++].gradient(), of_values[input]);
      for (const auto& [name, tensor] : call.used)
        add_at(0, tensor.gradient(), gradients.try_emplace(name, tensor.size()).first->second);
    });
  }
}

}  // namespace burro::reference
