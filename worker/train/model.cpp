#include "worker/train/model.h"

#include "kernels/nn/exact_math.h"
#include "worker/train/random_streams.h"

namespace burro::train {
namespace {

// A product's tensor starts uniform between this and its negative.
float random_bound(Initialization initialization, const Layer& layer, std::size_t role) {
  const nn::Convolution convolution = convolution_of(layer, 0);
  const uint fan_in = convolution.taps();
  const uint fan_out = convolution.filters * convolution.filter_height * convolution.filter_width;
  if (initialization == Initialization::kPyTorch) return nn::inverse_root(nn::to_real(fan_in));
  if (role == kBias) return 0;
  const uint fan = initialization == Initialization::kHe ? fan_in : fan_in + fan_out;
  return nn::square_root(nn::divided(6, nn::to_real(fan)));
}

std::vector<float> initial_values(const TrainUnit& unit, std::size_t index, std::size_t role, const TensorSpec& spec) {
  if (unit.initialization == Initialization::kFile) return unit.start.tensors.at(spec.name).values;
  const Layer& layer = unit.net[index];
  const float usual = layer.type == LayerType::kPrelu ? 0.25F : role == kWeight || role == kRunningVariance ? 1 : 0;
  std::vector<float> values(size_of(spec), usual);
  if (!is_product(layer)) return values;
  const float bound = random_bound(unit.initialization, layer, role);
  for (uint i = 0; i < values.size(); ++i) {
    const nn::RandomWords words = nn::philox(random_stream(unit.seed, index), static_cast<uint>(role), 0, i);
    values[i] = nn::times(nn::fma(nn::uniform(words.a), 2, -1), bound);
  }
  return values;
}

}  // namespace

void write_initial_model(const TrainUnit& unit, const StateLayout& layout, std::span<float> model) {
  for (std::size_t layer = 0; layer < unit.net.size(); ++layer) {
    const std::vector<TensorSpec> specs = tensors_of(unit.net[layer]);
    for (std::size_t role = 0; role < specs.size(); ++role) {
      const std::vector<float> values = initial_values(unit, layer, role, specs[role]);
      for (uint i = 0; i < values.size(); ++i) {
        model[layout.place_of(unit.net, layer, role, i)] = nn::floored(values[i]);
      }
    }
  }
}

std::map<std::string, Tensor> tensors_in(std::span<const float> model, const Net& net, const StateLayout& layout) {
  std::map<std::string, Tensor> tensors;
  for (std::size_t layer = 0; layer < net.size(); ++layer) {
    const std::vector<TensorSpec> specs = tensors_of(net[layer]);
    for (std::size_t role = 0; role < specs.size(); ++role) {
      std::vector<float> values(size_of(specs[role]));
      for (uint i = 0; i < values.size(); ++i) values[i] = model[layout.place_of(net, layer, role, i)];
      tensors[specs[role].name] = {.shape = specs[role].shape, .values = std::move(values)};
    }
  }
  return tensors;
}

}  // namespace burro::train
