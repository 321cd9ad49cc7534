#include "tools/reference/layers.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <stdexcept>

namespace burro::reference {
namespace {

ValueAndSlope hyperbolic_tangent(double x) { return {std::tanh(x), 1 - std::tanh(x) * std::tanh(x)}; }
ValueAndSlope sigmoid(double x) {
  const auto [value, slope] = hyperbolic_tangent(x / 2);
  return {(1 + value) / 2, slope / 4};
}
ValueAndSlope normal_distribution(double x) {
  return {std::erfc(-x / std::numbers::sqrt2) / 2, std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi)};
}
Array rectified(const Array& x, double slope = 0) {
  return mapped(x, [&](double v) { return v > 0 ? ValueAndSlope{v, 1} : ValueAndSlope{slope * v, slope}; });
}

// Before the first row or column, a coordinate wraps round to beyond the last.
std::size_t index_in(const Shape& shape, std::size_t plane, std::size_t y, std::size_t x) {
  return y < shape.height && x < shape.width ? (plane * shape.height + y) * shape.width + x : kOutside;
}

class Definitions {
 public:
  explicit Definitions(LayerCall& call) : call_{call} {}

  Array output() {
    static const std::map<std::string_view, Array (Definitions::*)()> by_stem{
        {"dense", &Definitions::convolution},   {"conv", &Definitions::convolution},
        {"fftconv", &Definitions::long_filter}, {"convt", &Definitions::transposed_convolution},
        {"maxpool", &Definitions::max_pool},    {"gmp", &Definitions::max_pool},
        {"avgpool", &Definitions::mean_pool},   {"gap", &Definitions::mean_pool},
        {"bn", &Definitions::batch_norm},       {"ln", &Definitions::slice_norm},
        {"gn", &Definitions::slice_norm},       {"rms", &Definitions::slice_norm},
        {"add", &Definitions::combined},        {"mul", &Definitions::combined},
        {"cat", &Definitions::concatenated},    {"upsample", &Definitions::enlarged},
        {"embed", &Definitions::embedded},      {"pos", &Definitions::with_positions},
        {"spectrum", &Definitions::spectrum}};
    if (by_stem.contains(stem_)) return (this->*by_stem.at(stem_))();
    if (stem_ == "attn") return attention(call_);
    if (stem_ == "drop" || stem_ == "noise") return disturbed(call_);
    if (layer_.type->traits.moves_pixels)
      return gathered(x_, sources_of_move(layer_, call_.number, call_.mode, samples_, in_.channels));
    return activation();
  }

 private:
  // For each output, what `entry` gives at its sample, channel, row and column.
  template <typename Entry>
  [[nodiscard]] Indices for_outputs(const Entry& entry) const {
    return listed(entry, samples_, out_.channels, out_.height, out_.width);
  }
  Array by_channel(const std::string& part) { return spread(call_.own(part), out_.pixels(), samples_ * out_.size()); }
  Array with_bias(const Array& y) { return call_.tensors.contains(layer_.name + ".bias") ? y + by_channel("bias") : y; }

  Array activation() {
    const auto elu = [](double v) { return v > 0 ? ValueAndSlope{v, 1} : ValueAndSlope{std::expm1(v), std::exp(v)}; };
    if (stem_ == "relu" || stem_ == "lrelu") return rectified(x_, layer_.amount);
    if (stem_ == "prelu") return rectified(x_) - rectified(affine(x_, -1)) * by_channel("weight");
    if (stem_ == "hardtanh") return rectified(x_) - rectified(affine(x_, 1, -6));
    if (stem_ == "elu") return mapped(x_, elu);
    if (stem_ == "sigmoid") return mapped(x_, sigmoid);
    if (stem_ == "silu") return x_ * mapped(x_, sigmoid);
    if (stem_ == "tanh") return mapped(x_, hyperbolic_tangent);
    if (stem_ == "scaledtanh") return affine(mapped(affine(x_, 0.66667), hyperbolic_tangent), 1.7159);
    if (stem_ != "gelu") throw std::logic_error{"the reference lacks " + layer_.name};
    if (!layer_.uses_tanh) return x_ * mapped(x_, normal_distribution);
    return x_ * mapped(affine(x_ * affine(x_ * x_, 0.044715, 1), std::sqrt(8 / std::numbers::pi)), sigmoid);
  }

  // Where in `large` the window of each position of `small` lies, as [channel][tap][sample][position].
  [[nodiscard]] Indices windows(const Shape& large, const Shape& small) const {
    const Extent window = layer_.type->traits.gives_one_position ? Extent{large.height, large.width} : layer_.window;
    const std::size_t before = layer_.padding.width + layer_.causal_padding();
    const auto index = [&](auto channel, auto down, auto across, auto sample, auto y, auto x) {
      return index_in(large, sample * large.channels + channel,
                      y * layer_.stride.height + down * layer_.dilation.height - layer_.padding.height,
                      x * layer_.stride.width + across * layer_.dilation.width - before);
    };
    return listed(index, large.channels, window.height, window.width, samples_, small.height, small.width);
  }

  Array convolution() {
    const Array weight = layer_.is_tied ? call_.tensor("embed1.weight") : call_.own("weight");
    const Array sums = product(weight, gathered(x_, windows(in_, out_)), out_.channels / layer_.groups,
                               weight.size() / out_.channels, samples_ * out_.pixels());
    return with_bias(swapped(sums, out_.channels, samples_));
  }

  // Each input adds to all outputs in its window.
  Array transposed_convolution() {
    const std::size_t taps = call_.own("weight").size() / in_.channels;
    const Array terms = product(transposed(call_.own("weight"), in_.channels, taps),
                                swapped(x_, samples_, in_.channels), taps, in_.channels, samples_ * in_.pixels());
    return with_bias(summed(terms, windows(out_, in_), samples_ * out_.size()));
  }

  Array long_filter() {
    const std::size_t taps = layer_.window.width;
    const auto latest_first = [&](auto channel, auto, auto k) { return channel * taps + taps - 1 - k; };
    const Array filters = gathered(call_.own("weight"), listed(latest_first, in_.channels, in_.height, taps));
    return with_bias(causally_filtered(x_, filters, in_.width, taps));
  }

  // For each entry of a pool's windows, its output.
  [[nodiscard]] Indices owners_of(const Indices& entries) const {
    const auto owner = [&](auto channel, auto, auto sample, auto pixel) {
      return (sample * out_.channels + channel) * out_.pixels() + pixel;
    };
    return listed(owner, out_.channels, entries.size() / samples_ / out_.size(), samples_, out_.pixels());
  }

  Array max_pool() {
    const Indices entries = windows(in_, out_);
    Indices winners(samples_ * out_.size(), kOutside);
    for (auto entry = entries.begin(); const std::uint32_t owner : owners_of(entries)) {
      std::uint32_t& winner = winners[owner];
      if (winner == kOutside || (*entry != kOutside && x_.values()[*entry] > x_.values()[winner])) winner = *entry;
      ++entry;
    }
    return gathered(x_, winners);
  }

  Array mean_pool() {
    const Indices entries = windows(in_, out_);
    const Array sums = summed(gathered(x_, entries), owners_of(entries), samples_ * out_.size());
    return affine(sums, static_cast<double>(sums.size()) / static_cast<double>(entries.size()));
  }

  Array batch_norm() {
    constexpr double kEpsilon = 1e-5;
    const Array plain =
        mixes_samples(layer_, call_.mode)
            ? normalized(x_, for_outputs([](auto, auto c, auto, auto) { return c; }), true, kEpsilon)
            : (x_ - by_channel("running_mean")) * power(affine(by_channel("running_var"), 1, kEpsilon), -0.5);
    return with_bias(plain * by_channel("weight"));
  }

  Array slice_norm() {
    const auto group = [&](auto n, auto c, auto, auto) {
      return (n * in_.channels + c) / (in_.channels / layer_.groups);
    };
    const auto position = [&](auto n, auto, auto y, auto x) { return index_in(in_, n, y, x); };
    const double epsilon = layer_.epsilon != 0 ? layer_.epsilon : stem_ == "rms" ? 1e-6 : 1e-5;
    const Array plain =
        normalized(x_, stem_ == "gn" ? for_outputs(group) : for_outputs(position), stem_ != "rms", epsilon);
    return with_bias(plain * by_channel("weight"));
  }

  // A branch of one position is spread over all.
  Array combined() {
    const auto whole = [&](const Array& x) {
      return spread(x, samples_ * out_.size() / x.size(), samples_ * out_.size());
    };
    Array result = whole(x_);
    for (const Array& branch : std::span{call_.inputs}.subspan(1))
      result = stem_ == "mul" ? result * whole(branch) : result + whole(branch);
    return result;
  }

  Array concatenated() {
    Array result{Values(samples_ * out_.size())};
    for (std::size_t first = 0; const Array& branch : call_.inputs) {
      const auto place = [&](auto sample, auto i) { return sample * out_.size() + first + i; };
      result = result + summed(branch, listed(place, samples_, branch.size() / samples_), result.size());
      first += branch.size() / samples_;
    }
    return result;
  }

  Array enlarged() {
    return gathered(x_, for_outputs([&](auto n, auto c, auto y, auto x) {
                      return index_in(in_, n * in_.channels + c, y / layer_.stride.height, x / layer_.stride.width);
                    }));
  }

  Array embedded() {
    return gathered(call_.own("weight"), for_outputs([&](auto n, auto c, auto y, auto x) {
                      return static_cast<std::size_t>(x_.values()[index_in(in_, n, y, x)]) * out_.channels + c;
                    }));
  }

  Array with_positions() {
    return x_ + spread(transposed(call_.own("weight"), in_.pixels(), in_.channels), 1, x_.size());
  }

  // By the definition of the transform. Nothing before it learns.
  Array spectrum() {
    const std::size_t length = in_.pixels() == 1 ? in_.channels : in_.width;
    const double step = -2 * std::numbers::pi / static_cast<double>(length);
    const auto roots = listed<std::vector<std::complex<double>>>(
        [&](auto n) { return std::polar(1.0, step * static_cast<double>(n)); }, length);
    const auto square = [&](auto signal, auto k) {
      std::complex<double> sum;
      for (std::size_t t = 0; t < length; ++t) sum += x_.values()[signal * length + t] * roots[t * k % length];
      return std::norm(sum);
    };
    return Array{listed<Values>(square, x_.size() / length, length / 2 + 1)};
  }

  LayerCall& call_;
  const nn::Layer& layer_ = call_.layer;
  std::string_view stem_ = layer_.type->traits.stem;
  Shape in_ = layer_.input;
  Shape out_ = layer_.output;
  std::size_t samples_ = call_.samples;
  Array x_ = call_.inputs.front();
};

}  // namespace

Array output_of(LayerCall& call) { return Definitions{call}.output(); }

}  // namespace burro::reference
