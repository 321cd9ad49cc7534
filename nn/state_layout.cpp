#include "nn/state_layout.h"

#include "kernels/nn/exact_math.h"

namespace burro::nn {
namespace {

// The first dimension is padded to whole vectors.
std::uint64_t stored_size(const TensorSpec& tensor) {
  return static_cast<std::uint64_t>(tensor.size()) / tensor.shape[0] *
         round_up(static_cast<uint>(tensor.shape[0]), kWidestVector);
}

// A random tensor starts uniform between this and its negative.
float random_bound(const TensorSpec& tensor, Initialization initialization) {
  if (initialization == Initialization::kPyTorch && !tensor.prefers_xavier) return inverse_root(to_real(tensor.fan_in));
  if (tensor.shape.size() == 1) return 0;  // a bias
  const uint fan = initialization == Initialization::kHe ? tensor.fan_in : tensor.fan_in + tensor.fan_out;
  return square_root(divided(6, to_real(fan)));
}

}  // namespace

StateLayout::StateLayout(const Graph& net, const std::set<std::string>& frozen, const Optimizer& optimizer,
                         std::uint64_t most_bytes, uint kept_models) {
  for (const Layer& layer : net.layers()) {
    offsets.emplace_back(tensors_of(layer).size());
    is_trained.push_back(!offsets.back().empty() && !frozen.contains(layer.name));
  }
  enum class Section : std::uint8_t { kTrained, kRunning, kFrozen };
  std::uint64_t end = 0;
  const auto place = [&](Section section) {
    for (std::size_t layer = 0; layer < offsets.size(); ++layer) {
      const std::vector<TensorSpec> tensors = tensors_of(net.layers()[layer]);
      for (std::size_t i = 0; i < tensors.size(); ++i) {
        const Section if_trained = tensors[i].is_running_statistic ? Section::kRunning : Section::kTrained;
        if (section != (is_trained[layer] ? if_trained : Section::kFrozen)) continue;
        offsets[layer][i] = static_cast<uint>(end);
        end += stored_size(tensors[i]);
      }
    }
    return static_cast<uint>(end);
  };
  trained = place(Section::kTrained);
  updated = place(Section::kRunning);
  first_moments = model_size = place(Section::kFrozen);
  if (optimizer.has_first_moments()) end += trained;
  second_moments = static_cast<uint>(end);
  if (optimizer.has_second_moments()) end += trained;
  size = static_cast<uint>(end);
  kept_size = kept_models * model_size;
  if (const std::uint64_t bytes = (end + kept_size) * sizeof(float); bytes > most_bytes) {
    throw InputError{fmt::format("the net and its optimizer need checkpoints of {}, and the limit is {}",
                                 format_bytes(bytes), format_bytes(most_bytes))};
  }
}

std::vector<float> initial_values(const TensorSpec& tensor, Initialization initialization, RandomStream stream,
                                  uint number) {
  std::vector<float> values(static_cast<std::size_t>(tensor.size()), tensor.start);
  for (uint i = 0; i < values.size() && tensor.deviation != 0; ++i)
    values[i] = times(gaussian(philox(stream, number, 0, i)), tensor.deviation);
  if (tensor.fan_in == 0) return values;
  const float bound = random_bound(tensor, initialization);
  for (uint i = 0; i < values.size(); ++i)
    values[i] = times(fma(uniform(philox(stream, number, 0, i).a), 2, -1), bound);
  return values;
}

}  // namespace burro::nn
