#include "nn/parameters/state_layout.h"

#include <algorithm>

#include "kernels/nn/exact_math.h"
#include "nn/graph/random_streams.h"

namespace burro::nn {
namespace {

// PyTorch's [filter][channel][y][x] lies as [y][x][channel][filter], with the filters padded to whole vectors.
Tensor stored_at(uint offset, const TensorSpec& spec) {
  Axes extents{1, 1, 1, 1};
  std::ranges::transform(spec.shape, extents.begin(), [](std::uint64_t length) { return static_cast<uint>(length); });
  const uint pitch = round_up(extents[0], kWidestVector);
  return {
      .extents = extents, .strides = {1, pitch, extents[3] * extents[1] * pitch, extents[1] * pitch}, .offset = offset};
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
  using Role = Parameter::Role;
  const std::vector<ProductPlace> places = product_places(net);
  for (std::size_t i = 0; i < net.layers().size(); ++i) {
    for (uint number = 0; const TensorSpec& spec : tensors_of(net.layers()[i])) {
      const Role if_trained = spec.is_running_statistic ? Role::kRunning : Role::kTrained;
      parameters.push_back({spec, i, number++, frozen.contains(net.layers()[i].name) ? Role::kFrozen : if_trained});
      const bool is_table = spec.deviation != 0;
      parameters.back().is_hidden_matrix =
          spec.shape.size() > 1 && !is_table && !places[i].is_first && !places[i].is_last;
    }
  }
  std::uint64_t end = 0;
  const auto place = [&](Role role) {
    for (Parameter& parameter : parameters) {
      if (parameter.role != role) continue;
      parameter.stored = stored_at(static_cast<uint>(end), parameter);
      end += parameter.padded_size();
    }
    return static_cast<uint>(end);
  };
  trained = place(Role::kTrained);
  updated = place(Role::kRunning);
  first_moments = model_size = place(Role::kFrozen);
  if (optimizer.has_first_moments()) end += trained;
  second_moments = static_cast<uint>(end);
  for (const Parameter& parameter : parameters) {
    if (optimizer.has_second_moments() && parameter.role == Role::kTrained &&
        optimizer.rule_for(parameter) != kMuonRule)
      end += parameter.padded_size();
  }
  size = static_cast<uint>(end);
  kept_size = kept_models * model_size;
  if (const std::uint64_t bytes = (end + std::uint64_t{kept_models} * model_size) * sizeof(float); bytes > most_bytes) {
    throw InputError{fmt::format("the net and its optimizer need checkpoints of {}, and the limit is {}",
                                 format_bytes(bytes), format_bytes(most_bytes))};
  }
}

std::span<const Parameter> StateLayout::of_layer(std::size_t layer) const {
  return {std::ranges::lower_bound(parameters, layer, {}, &Parameter::layer),
          std::ranges::upper_bound(parameters, layer, {}, &Parameter::layer)};
}

std::function<float(uint)> initial_values(const Parameter& parameter, Initialization initialization,
                                          std::uint64_t seed) {
  const auto words = [stream = random_stream(seed, parameter.layer), number = parameter.number](uint i) {
    return philox(stream, number, 0, i);
  };
  if (parameter.fan_in != 0) {
    return [words, bound = random_bound(parameter, initialization)](uint i) {
      return times(fma(uniform(words(i).a), 2, -1), bound);
    };
  }
  if (parameter.deviation == 0) return [start = parameter.start](uint /*i*/) { return start; };
  return [words, deviation = parameter.deviation](uint i) { return times(gaussian(words(i)), deviation); };
}

}  // namespace burro::nn
