// One layer of the reference, on some samples of a batch.
#pragma once

#include "nn/graph/layer_type.h"
#include "tools/reference/net.h"

namespace burro::reference {

struct LayerCall {
  const nn::Graph& net;
  std::size_t number;
  const Tensors& tensors;
  Mode mode;
  std::vector<Array> inputs;
  std::map<std::string, Array> used;  // the tensors that it has asked for
  const nn::Layer& layer = net.layers()[number];
  std::size_t samples = inputs.front().size() / layer.input.size();

  // By its full name.
  Array tensor(const std::string& name) {
    if (!used.contains(name)) used.emplace(name, Array{tensors.at(name)});
    return used.at(name);
  }
  Array own(const std::string& part) { return tensor(layer.name + "." + part); }
};

Array output_of(LayerCall& call);
Array attention(LayerCall& call);
// Of a shift, a crop or a flip: the input from which each output comes.
Indices sources_of_move(const nn::Layer& layer, std::size_t number, const Mode& mode, std::size_t samples,
                        std::size_t channels);
// Dropout, or noise.
Array disturbed(const LayerCall& call);

// Divides the values that share a key by the root of their mean square, after taking their mean away if `centres`.
inline Array normalized(Array x, const Indices& keys, bool centres, double epsilon) {
  const std::size_t count = keys.back() + 1;
  const auto means = [&](const Array& of) {
    return affine(summed(of, keys, count), static_cast<double>(count) / static_cast<double>(keys.size()));
  };
  if (centres) x = x - gathered(means(x), keys);
  return x * gathered(power(affine(means(x * x), 1, epsilon), -0.5), keys);
}

// Repeats each value `each` times, and all that until there are `size`.
inline Array spread(const Array& x, std::size_t each, std::size_t size) {
  return gathered(x, listed([](auto, auto i, auto) { return i; }, size / each / x.size(), x.size(), each));
}

// Turns [a][b][run] into [b][a][run].
inline Array swapped(const Array& x, std::size_t a, std::size_t b) {
  const std::size_t run = x.size() / a / b;
  return gathered(x, listed([&](auto j, auto i, auto k) { return (i * b + j) * run + k; }, b, a, run));
}

}  // namespace burro::reference
