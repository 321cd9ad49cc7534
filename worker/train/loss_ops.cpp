#include "worker/train/loss_ops.h"

#include <algorithm>

#include "kernels/nn/exact_math.h"

namespace burro::train {
namespace {

using nn::divisor;

// The Gaussian of one scale around one place, cut at the image's border, and made to add up to 1.
void append_window(std::vector<float>& table, int place, int side, int scale) {
  const int radius = std::min(2 << scale, int{nn::kFarthestTap});
  const float steepness = -2.0F / static_cast<float>(1 << 2 * scale);  // -1 / (2 sigma^2), for sigma = 2^scale / 2
  std::vector<float> weights;
  float total = 0;
  for (int tap = -nn::kFarthestTap; tap <= nn::kFarthestTap; ++tap) {
    const bool counts = tap >= -radius && tap <= radius && place + tap >= 0 && place + tap < side;
    weights.push_back(counts ? nn::exponential(steepness * static_cast<float>(tap * tap)) : 0);
    total += weights.back();
  }
  for (const float weight : weights) table.push_back(nn::divided(weight, total));
}

std::vector<float> window_table(const Shape& image) {
  std::vector<float> table;
  for (const int side : {static_cast<int>(image.width), static_cast<int>(image.height)}) {
    for (int place = 0; place < side; ++place) {
      for (int scale = 0; scale < nn::kScales; ++scale) append_window(table, place, side, scale);
    }
  }
  return table;
}

void add_distance(PassWriter& pass, BufferId outputs, BufferId targets, BufferId dissimilarity, BufferId gradient) {
  constexpr uint kRowsInGroup = 16;
  constexpr uint kMostGroups = 1024;
  const LossWeights weights = weights_of(pass.unit.loss);
  const auto rows = static_cast<uint>(pass.unit.target_shape().size());
  const uint groups = std::min(nn::divide_up(rows, kRowsInGroup), kMostGroups);
  const nn::Fold fold{.parts = groups,
                      .part_stride = nn::kScoreRows * pass.columns,
                      .into_slot = 1,
                      .row_length = divisor(1),
                      .finish = {.action = nn::kRectify, .slope = 1}};
  const BufferId sums = pass.parts(std::uint64_t{groups} * fold.part_stride);
  pass.add({"measure_distance",
            nn::Score{rows, divisor(pass.columns), groups, weights.absolute, weights.squared,
                      weights.dissimilarity != 0 ? 1U : 0U},
            {outputs, targets, dissimilarity, sums, gradient},
            groups * pass.columns,
            rows / groups});
  pass.add({"fold", fold, {sums, sums, nn::kStatusBuffer}, fold.part_stride, groups});
}

void add_similarity(PassWriter& pass, BufferId outputs, BufferId targets, BufferId gradient) {
  constexpr uint kWorkOfWindow = nn::kFarthestTap / 2;
  const Shape image = pass.unit.target_shape();
  const uint size = pass.lanes(image);
  const nn::Similarity job{pass.grid(image), divisor(size), static_cast<uint>(image.size()),
                           weights_of(pass.unit.loss).dissimilarity};
  const BufferId windows = pass.buffers.table("MS-SSIM's windows", window_table(image));
  const BufferId moments = pass.buffers.floats("MS-SSIM's moments", std::uint64_t{size} * nn::kScales * nn::kMoments);
  const BufferId slopes = pass.buffers.floats("MS-SSIM's slopes", std::uint64_t{size} * nn::kScales * nn::kSlopes);
  const BufferId dissimilarity = pass.batch_of("MS-SSIM's values", image);
  pass.add({"blur_across", job, {windows, outputs, targets, moments}, nn::kScales * size, kWorkOfWindow});
  pass.add({"compare_windows", job, {windows, moments, dissimilarity, slopes}, size, 2 * nn::kScales * kWorkOfWindow});
  add_distance(pass, outputs, targets, dissimilarity, gradient);
  if (!pass.is_training) return;
  pass.add({"spread_up", job, {windows, slopes, moments}, nn::kScales * nn::kSlopes * size, kWorkOfWindow / 2});
  pass.add({"spread_across", job, {windows, moments, outputs, targets, gradient}, size, nn::kScales * kWorkOfWindow});
}

}  // namespace

LossWeights weights_of(Loss loss) {
  if (loss == Loss::kMix) return {.absolute = 0.16F, .dissimilarity = 0.84F};
  return {.absolute = loss == Loss::kL1 ? 1.0F : 0.0F,
          .squared = loss == Loss::kL2 ? 1.0F : 0.0F,
          .dissimilarity = loss == Loss::kMsSsim ? 1.0F : 0.0F};
}

BufferId add_cross_entropy(PassWriter& pass, BufferId outputs, BufferId labels, BufferId order) {
  const BufferId gradient = pass.next_gradient(pass.unit.net.back().output);
  const auto classes = static_cast<uint>(pass.unit.net.back().output.size());
  pass.add({"cross_entropy",
            nn::Score{.rows = classes, .columns = divisor(pass.columns)},
            {outputs, labels, order, nn::kStatusBuffer, gradient},
            pass.columns,
            3 * classes});
  return gradient;
}

BufferId add_blended_loss(PassWriter& pass, BufferId outputs, BufferId targets) {
  const BufferId gradient = pass.next_gradient(pass.unit.net.back().output);
  if (weights_of(pass.unit.loss).dissimilarity != 0) {
    add_similarity(pass, outputs, targets, gradient);
  } else {
    add_distance(pass, outputs, targets, outputs, gradient);
  }
  return gradient;
}

}  // namespace burro::train
