// Every tiling that the tuner can pick, against the twin.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/harness/property.h"
#include "tests/harness/test_device.h"
#include "tests/harness/training_units.h"
#include "tests/kernels/nn/cases.h"

namespace burro::test {
namespace {

// A dense layer's channels, filters and samples are each, in some direction, the rows, the columns and the depth.
std::vector<nn::Convolution> layers_at_the_edges(const nn::Tiling& tiling) {
  constexpr unsigned kLongestWhole = 128;
  constexpr unsigned kShortestPart = 64;
  std::set<unsigned> sizes;
  for (unsigned size = 1; size <= 17; ++size) sizes.insert(size);
  const unsigned rows_of_blocks = tiling.rows * tiling.blocks(nn::Convolution{}.product(nn::kWeightGradient));
  for (const unsigned edge : {tiling.rows, rows_of_blocks, tiling.columns, tiling.slab_depth, kLongestWhole,
                              3 * kShortestPart, tiling.slices * kShortestPart, (tiling.slices + 1) * kShortestPart}) {
    if (edge != 0) sizes.insert({edge - 1, edge, edge + 1});
  }
  const unsigned step = column_step(tiling);
  std::vector<nn::Convolution> layers;
  for (const unsigned size : sizes) {
    for (const unsigned other : {3U, kLongestWhole + 3}) {
      layers.push_back({.samples = step, .channels = size, .filters = other, .has_bias = other % 2 == size % 2});
      layers.push_back({.samples = step, .channels = other, .filters = size, .has_bias = true});
    }
    // Those that a tiling cannot take are passed over.
    const unsigned whole = nn::round_up(size, nn::kWidestVector);
    if (tiling.is_plain) {
      layers.push_back({.samples = whole, .channels = size, .filters = 16, .has_bias = true});
      layers.push_back(
          {.samples = 4, .channels = whole, .height = 2, .width = 6, .filters = whole, .has_bias = size % 2 == 0});
    }
    const unsigned samples = size / nn::kNarrowestVector * nn::kNarrowestVector + (size % 2) * nn::kNarrowestVector;
    if (samples != 0) layers.push_back({.samples = samples, .channels = 5, .filters = 3, .has_bias = true});
    if (samples != 0) layers.push_back({.samples = samples, .channels = 129, .filters = 129});
  }
  return layers;
}

nn::Convolution any_convolution(const nn::Tiling& tiling) {
  // Only a tile that lies within one pixel skips the padding.
  const unsigned step = pick(0, 3) == 0 ? tiling.columns : column_step(tiling);
  return pick_convolution(step * pick_small(1, 2), /*longest_side=*/4, /*most_filters=*/20);
}

// False if the tiling never does this direction.
bool compare_tiling(TestBench& bench, const nn::Tiling& tiling, unsigned direction) {
  bool is_used = false;
  for (const nn::Convolution& layer : layers_at_the_edges(tiling)) {
    is_used |= compare_product(bench, tiling, layer, direction);
    if (testing::Test::HasFailure()) return true;
  }
  check_property(test_device_is_named() ? 100 : 20,
                 [&] { is_used |= compare_product(bench, tiling, any_convolution(tiling), direction); });
  return is_used;
}

// Compiling them all for PoCL takes minutes. So unless a device is named, each gets some directions, in turn.
void compare_tilings(const std::vector<nn::Tiling>& tilings, std::size_t directions_for_pocl) {
  TestBench bench{test_target()};
  const std::size_t wanted = test_device_is_named() ? kDirections.size() : directions_for_pocl;
  std::set<unsigned> all_done;
  std::size_t turn = 0;
  for (const nn::Tiling& tiling : tilings) {
    std::size_t done = 0;
    for (std::size_t tries = 0; tries < kDirections.size() && done < wanted; ++tries) {
      const unsigned direction = kDirections.at(turn++ % kDirections.size());
      if (!compare_tiling(bench, tiling, direction)) continue;
      ++done;
      all_done.insert(direction);
    }
    // Another device may have lower limits.
    EXPECT_TRUE(done > 0 || test_device_is_named()) << tiling.name() << " was never used";
  }
  EXPECT_EQ(all_done.size(), kDirections.size());
}

TEST(SoloTilingsOnDevice, AllGiveTheTwinsBits) { compare_tilings(nn::solo_tilings(), 3); }

TEST(GroupTilings, AllGiveTheTwinsBits) { compare_tilings(nn::group_tilings(), 1); }

// A weight gradient takes A transposed. A fold adds C, as a second part.
TEST(ProductOnDevice, ThatCrashedDeepClOnClBlasEqualsAPlainLoop) {
  constexpr unsigned kM = 4;
  constexpr unsigned kN = 3;
  constexpr unsigned kK = 16;
  constexpr unsigned kOffset = 96;
  nn::Product product = nn::Convolution{.samples = kK, .channels = kM, .filters = kN}.product(nn::kWeightGradient);
  product.b_offset = kOffset;
  const unsigned size = product.part_stride;
  const std::vector<float> a = random_values(kM * kK, -1, 1, 1);
  const std::vector<float> b = random_values(kOffset + kN * kK, -1, 1, 2);
  const std::vector<float> parts = random_values(2 * size, -1, 1, 3);
  std::vector<float> expected{parts.begin() + size, parts.end()};
  for (unsigned m = 0; m < kM; ++m) {
    for (unsigned n = 0; n < kN; ++n) {
      float sum = 0;
      for (unsigned k = 0; k < kK; ++k) sum = std::fma(a[m * kK + k], b[kOffset + n * kK + k], sum);
      expected[m * product.columns + n] += sum;
    }
  }

  TestBench bench{test_target()};
  const std::unique_ptr<nn::Engine> engine = bench.lockstep();
  engine->allocate(sizeof(nn::Status), "the status");
  nn::ProductTensors tensors{.a = upload(*engine, a), .b = upload(*engine, b), .c = upload(*engine, parts)};
  tensors.b.offset = product.b_offset;
  const nn::Tensor c = upload(*engine, std::vector<float>(size));
  run_whole(*engine, nn::product_op(product, tensors));
  const nn::SplitKReduce reduce{
      .parts = 2, .part_stride = size, .row_length = nn::divisor(size), .epilogue = product.epilogue};
  run_whole(*engine, {"reduce_parts", reduce, {tensors.c, nn::kNoTensor}, {c}, size});
  EXPECT_EQ(download(*engine, c), expected);
}

}  // namespace
}  // namespace burro::test
