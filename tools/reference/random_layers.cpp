// The random layers as docs/nets.md defines them, with the very numbers that the kernels draw.
#include <cmath>
#include <numbers>

#include "kernels/nn/exact_math.h"
#include "nn/graph/random_streams.h"
#include "tools/reference/layers.h"

namespace burro::reference {
namespace {

nn::RandomWords words_for(const Mode& mode, std::size_t layer, std::size_t row, std::size_t sample) {
  return nn::philox(nn::random_stream(mode.seed, layer), mode.draw, static_cast<unsigned>(row),
                    static_cast<unsigned>(mode.first_sample + sample));
}

}  // namespace

Array disturbed(const LayerCall& call) {
  const Array& x = call.inputs.front();
  const double amount = call.layer.amount;
  const bool drops = call.layer.type->traits.stem == "drop";
  if (!(drops ? call.mode.is_training : call.mode.adds_noise)) return x;
  const auto draw = [&](auto sample, auto row) {
    const nn::RandomWords words = words_for(call.mode, call.number, row, sample);
    if (drops) return words.a * 0x1p-32 < amount ? 0 : 1 / (1 - amount);
    return amount * std::sqrt(-2 * std::log(double{nn::uniform(words.a)})) *
           std::cos(2 * std::numbers::pi * nn::uniform(words.b));
  };
  const Array draws{listed<Values>(draw, call.samples, call.layer.input.size())};
  return drops ? x * draws : x + draws;
}

Indices sources_of_move(const nn::Layer& layer, std::size_t number, const Mode& mode, std::size_t samples,
                        std::size_t channels) {
  const Shape from = layer.input;
  const Shape to = layer.output;
  const auto offset = [&](unsigned word, unsigned spare, unsigned shift) {
    return mode.is_training ? static_cast<unsigned>(word * 0x1p-32 * (spare + 2 * shift + 1)) - shift : spare / 2;
  };
  const auto source = [&](auto sample, auto channel, auto row, auto column) -> std::size_t {
    const nn::RandomWords words = words_for(mode, number, 0, sample);
    const bool flips = mode.is_training && layer.type->traits.stem == "flip" && words.c >= 0x80000000;
    const auto y = static_cast<unsigned>(row + offset(words.a, from.height - to.height, layer.padding.height));
    const auto x = static_cast<unsigned>(flips ? to.width - 1 - column
                                               : column + offset(words.b, from.width - to.width, layer.padding.width));
    return y < from.height && x < from.width ? ((sample * channels + channel) * from.height + y) * from.width + x
                                             : kOutside;
  };
  return listed(source, samples, channels, to.height, to.width);
}

Batch moved(const nn::Graph& net, std::size_t layer, const Batch& batch, const Mode& mode) {
  const nn::Layer& move = net.layers()[layer];
  return {{batch.shape.channels, move.output.height, move.output.width},
          gathered(Array{batch.values}, sources_of_move(move, layer, mode, batch.samples(), batch.shape.channels))
              .values()};
}

}  // namespace burro::reference
