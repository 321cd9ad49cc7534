#include "tools/predict/sampling.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "kernels/nn/exact_math.h"
#include "nn/graph/random_streams.h"

namespace burro::predict {
namespace {

// Sets the weights of all other tokens to 0.
void keep_likeliest(std::span<const float> logits, const Sampling& sampling, std::vector<double>& weights) {
  std::vector<std::uint32_t> ranked(logits.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  const auto is_likelier = [&](std::uint32_t a, std::uint32_t b) {
    return logits[a] != logits[b] ? logits[a] > logits[b] : a < b;
  };
  auto end = sampling.top_k != 0 && sampling.top_k < ranked.size() ? ranked.begin() + sampling.top_k : ranked.end();
  std::nth_element(ranked.begin(), end, ranked.end(), is_likelier);
  if (sampling.top_p < 1) {
    std::sort(ranked.begin(), end, is_likelier);
    std::vector<double> totals;
    for (auto token = ranked.begin(); token != end; ++token)
      totals.push_back((totals.empty() ? 0 : totals.back()) + weights[*token]);
    end = ranked.begin() + (std::ranges::lower_bound(totals, sampling.top_p * totals.back()) - totals.begin()) + 1;
  }
  for (; end != ranked.end(); ++end) weights[*end] = 0;
}

}  // namespace

// It uses Burro's own exponential and random numbers, and otherwise only the four basic operations.
std::uint32_t draw_token(std::span<const float> logits, const Sampling& sampling, std::uint32_t draw) {
  const auto likeliest = std::ranges::max_element(logits);
  if (sampling.temperature == 0) return static_cast<std::uint32_t>(likeliest - logits.begin());
  std::vector<double> weights;
  for (const float logit : logits) {
    const double exponent = std::max((double{logit} - *likeliest) / sampling.temperature, -100.0);
    weights.push_back(nn::exponential(nn::floored(static_cast<float>(exponent))));
  }
  if (sampling.top_k != 0 || sampling.top_p < 1) keep_likeliest(logits, sampling, weights);
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  const float share = nn::uniform(nn::philox(nn::random_stream(sampling.seed, nn::kTextStream), draw, 0, 0).a);
  return static_cast<std::uint32_t>(std::ranges::upper_bound(weights, share * weights.back()) - weights.begin());
}

}  // namespace burro::predict
