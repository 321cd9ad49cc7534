// `l1`, `l2`, `ms_ssim` and `mix`: each is a blend of the mean absolute error, the mean squared error and 1 - MS-SSIM.
#include <algorithm>

#include "kernels/nn/exact_math.h"
#include "nn/losses/loss.h"

namespace burro::nn {
namespace {

// The Gaussian of one scale around one place, cut at the image's border, and made to add up to 1.
void append_window(std::vector<float>& table, int place, int side, int scale) {
  const int radius = std::min(2 << scale, int{kFarthestTap});
  const float steepness = -2.0F / static_cast<float>(1 << 2 * scale);  // -1 / (2 sigma^2), for sigma = 2^scale / 2
  std::vector<float> weights;
  float total = 0;
  for (int tap = -kFarthestTap; tap <= kFarthestTap; ++tap) {
    const bool counts = tap >= -radius && tap <= radius && place + tap >= 0 && place + tap < side;
    weights.push_back(counts ? exponential(steepness * static_cast<float>(tap * tap)) : 0);
    total += weights.back();
  }
  for (const float weight : weights) table.push_back(divided(weight, total));
}

std::vector<float> window_table(const Shape& image) {
  std::vector<float> table;
  for (const int side : {static_cast<int>(image.width), static_cast<int>(image.height)}) {
    for (int place = 0; place < side; ++place) {
      for (int scale = 0; scale < kScales; ++scale) append_window(table, place, side, scale);
    }
  }
  return table;
}

struct LossWeights {
  float absolute = 0;
  float squared = 0;
  float dissimilarity = 0;
};

class DistanceLoss final : public Loss {
 public:
  DistanceLoss(std::string_view name, std::string_view alias, LossWeights weights)
      : Loss{{.name = name, .alias = alias, .compares_images = weights.dissimilarity != 0}}, weights_{weights} {}

  Tensor add_ops(PassBuilder& pass, const LossInputs& inputs) const override {
    const Tensor gradient = pass.batch_of(inputs.output);
    if (traits.compares_images) {
      add_similarity(pass, inputs, gradient);
    } else {
      add_distance(pass, inputs, kNoTensor, gradient);
    }
    return gradient;
  }

  [[nodiscard]] Metrics metrics(const ScoreSums& sums, uint samples, const Shape& target,
                                const LossOptions& /*options*/) const override {
    const auto values = static_cast<double>(samples * target.size());
    Metrics metrics{
        .loss = to_metric((weights_.absolute * sums[kAbsoluteErrorRow] + weights_.squared * sums[kSquaredErrorRow] +
                           weights_.dissimilarity * sums[kDissimilarityRow]) /
                          values)};
    if (target.pixels() > 1) metrics.psnr = psnr_of(sums[kSquaredErrorRow] / values);
    return metrics;
  }

 private:
  void add_distance(PassBuilder& pass, const LossInputs& inputs, const Tensor& dissimilarity,
                    const Tensor& gradient) const {
    const auto rows = static_cast<uint>(inputs.target.size());
    const uint groups = score_groups(inputs.target);
    const uint size = kScoreRows * pass.columns;
    const Tensor sums = pass.array(std::uint64_t{groups} * size);
    pass.add("measure_distance",
             Score{rows, divisor(pass.columns), groups, weights_.absolute, weights_.squared,
                   weights_.dissimilarity != 0 ? 1U : 0U},
             {inputs.outputs, inputs.targets, dissimilarity}, {sums, gradient}, groups * pass.columns, rows / groups);
    add_score_reduction(pass, sums, groups, size);
  }

  void add_similarity(PassBuilder& pass, const LossInputs& inputs, const Tensor& gradient) const {
    constexpr uint kWorkOfWindow = kFarthestTap / 2;
    const Shape image = inputs.target;
    const uint size = pass.lanes(image);
    const Similarity args{pass.grid(image), divisor(size), static_cast<uint>(image.size()), weights_.dissimilarity};
    const Tensor windows = pass.buffers.add_constant("MS-SSIM's windows", window_table(image));
    const Tensor moments = pass.array(std::uint64_t{size} * kScales * kMoments);
    const Tensor slopes = pass.array(std::uint64_t{size} * kScales * kSlopes);
    const Tensor dissimilarity = pass.batch_of(image);
    pass.add("blur_across", args, {windows, inputs.outputs, inputs.targets}, {moments}, kScales * size, kWorkOfWindow);
    pass.add("compare_windows", args, {windows, moments}, {dissimilarity, slopes}, size, 2 * kScales * kWorkOfWindow);
    add_distance(pass, inputs, dissimilarity, gradient);
    if (!pass.is_training) return;
    pass.add("spread_up", args, {windows, slopes}, {moments}, kScales * kSlopes * size, kWorkOfWindow / 2);
    pass.add("spread_across", args, {windows, moments, inputs.outputs, inputs.targets}, {gradient}, size,
             kScales * kWorkOfWindow);
  }

  LossWeights weights_;
};

}  // namespace

std::vector<const Loss*> distance_losses() {
  static const DistanceLoss l1{"l1", "mae", {.absolute = 1}};
  static const DistanceLoss l2{"l2", "mse", {.squared = 1}};
  static const DistanceLoss ms_ssim{"ms_ssim", "msssim", {.dissimilarity = 1}};
  static const DistanceLoss mix{"mix", "", {.absolute = 0.16F, .dissimilarity = 0.84F}};
  return {&l1, &l2, &ms_ssim, &mix};
}

}  // namespace burro::nn
