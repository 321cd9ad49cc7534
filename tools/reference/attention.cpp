// Attention by its definition: softmax(q k / sqrt(head size)) v, between two projections.
#include <cmath>

#include "tools/reference/layers.h"

namespace burro::reference {
namespace {

class Attention {
 public:
  explicit Attention(LayerCall& call) : call_{call} {}

  Array output() {
    const Array all = projected(swapped(call_.inputs.front(), samples_, width_), "in_proj_");
    const std::size_t key_heads = layer_.key_heads != 0 ? layer_.key_heads : heads_;
    const Array queries = rotated(normed(heads_of(all, 0, heads_), "q"));
    const Array keys = rotated(normed(heads_of(all, heads_, key_heads), "k"));
    const Array weights = softmax(product(affine(queries, 1 / std::sqrt(static_cast<double>(size_))),
                                          transposed(keys, positions_, size_), positions_, size_, positions_));
    const Array sums = product(weights, heads_of(all, heads_ + key_heads, key_heads), positions_, positions_, size_);
    return swapped(projected(transposed(sums, samples_ * positions_, size_), "out_proj."), width_, samples_);
  }

 private:
  // Takes and gives [channel][sample][position].
  Array projected(const Array& x, const std::string& prefix) {
    const Array weight = call_.own(prefix + "weight");
    const Array sums = product(weight, x, weight.size() / width_, width_, samples_ * positions_);
    return layer_.has_bias ? sums + spread(call_.own(prefix + "bias"), samples_ * positions_, sums.size()) : sums;
  }

  // Gives [head][sample][position][channel]. Neighbouring heads share each of the `stored` ones.
  [[nodiscard]] Array heads_of(const Array& all, std::size_t first, std::size_t stored) const {
    const auto from = [&](auto head, auto place, auto channel) {
      return ((first + head * stored / heads_) * size_ + channel) * samples_ * positions_ + place;
    };
    return gathered(all, listed(from, heads_, samples_ * positions_, size_));
  }

  Array normed(const Array& x, const std::string& role) {
    if (!layer_.norms_heads) return x;
    const Indices keys = listed([](auto vector, auto) { return vector; }, x.size() / size_, size_);
    return normalized(x, keys, false, layer_.epsilon != 0 ? layer_.epsilon : 1e-6) *
           spread(call_.own(role + "_norm.weight"), 1, x.size());
  }

  // Channel i of a head's first half and channel i of its second are a point, which turns with the position.
  [[nodiscard]] Array rotated(const Array& x) const {
    if (layer_.rope_base == 0) return x;
    const std::size_t half = size_ / 2;
    const auto wave = [&](bool is_sine) {
      const auto factor = [&](auto position, auto side, auto i) {
        const double angle = static_cast<double>(position) *
                             std::pow(layer_.rope_base, -static_cast<double>(i) / static_cast<double>(half));
        return is_sine ? std::sin(side == 0 ? -angle : angle) : std::cos(angle);
      };
      return spread(Array{listed<Values>(factor, positions_, 2U, half)}, 1, x.size());
    };
    const auto partner = [&](auto vector, auto i) { return vector * size_ + (i + half) % size_; };
    return x * wave(false) + gathered(x, listed(partner, x.size() / size_, size_)) * wave(true);
  }

  [[nodiscard]] Array softmax(Array scores) const {
    const auto mask = [](auto query, auto key) { return key > query ? -HUGE_VAL : 0; };
    if (layer_.is_causal)
      scores = scores + spread(Array{listed<Values>(mask, positions_, positions_)}, 1, scores.size());
    const std::size_t queries = scores.size() / positions_;
    return exponential(
        log_softmax(scores, listed([](auto query, auto) { return query; }, queries, positions_), queries));
  }

  LayerCall& call_;
  const nn::Layer& layer_ = call_.layer;
  std::size_t samples_ = call_.samples;
  std::size_t positions_ = layer_.input.pixels();
  std::size_t width_ = layer_.input.channels;
  std::size_t heads_ = layer_.groups;
  std::size_t size_ = width_ / heads_;
};

}  // namespace

Array attention(LayerCall& call) { return Attention{call}.output(); }

}  // namespace burro::reference
