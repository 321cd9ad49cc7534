// The tiled forms of lane kernels, on a device that is told that it is a GPU.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/harness/property.h"
#include "tests/harness/test_device.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"
#include "tests/kernels/nn/cases.h"

namespace burro::test {
namespace {

class TiledKernelsOnDevice : public testing::Test {
 protected:
  void compare(TrainUnit unit, nn::Arithmetic arithmetic, const std::set<std::string_view>& kernels) {
    unit.arithmetic = arithmetic;
    train_on(unit, bench_.lockstep_for(kernels));
    EXPECT_THAT(bench_.tiled(), testing::IsSupersetOf(kernels));
  }

 private:
  static Target as_gpu() {
    Target target = test_target();
    target.device->type = DeviceType::kGpu;
    return target;
  }

  TestBench bench_{as_gpu()};
};

TEST_F(TiledKernelsOnDevice, MatchTheTwinInDepthwiseConvolutionsOfAnySize) {
  for (const auto& [filter, arithmetic] : {std::pair{"c3z{groups=3}", nn::Arithmetic::kFloat32},
                                           {"c2x5{groups=3,stride=2,pad=1}", nn::Arithmetic::kNarrow}}) {
    check_property(6, [&, filter = filter, arithmetic = arithmetic] {
      const Shape image{2, pick_small(2, 9), pick_small(5, 23)};
      compare(made_up_unit(image, fmt::format("3c1-relu-3{}-relu-2n", filter), pick_small(1, 20)), arithmetic,
              {"convolve_groups", "convolve_groups_backward"});
    });
  }
}

// The larger image has more parts than one work-group of the smaller build could take.
TEST_F(TiledKernelsOnDevice, MatchTheTwinInTheSumsOfNorms) {
  for (const unsigned side : {3U, 41U})
    compare(made_up_unit({1, side, side}, "3c1-bn-gap-2n", 13), nn::Arithmetic::kNarrow, {"channel_sums"});
}

TEST_F(TiledKernelsOnDevice, MatchTheTwinInTheOperandsOfAttention) {
  check_property(4, [&] {
    compare(
        made_up_unit({1, 1, pick_small(1, 40)}, "embed72-attn2{rope,qknorm,kv=1}-3c1", pick_small(1, 9), kByPosition),
        nn::Arithmetic::kNarrow, {"make_operands", "make_operands_backward"});
  });
}

TEST_F(TiledKernelsOnDevice, MatchTheTwinInMeasuringMuonsStacks) {
  TrainUnit unit = made_up_unit({3, 1, 1}, "70n-70n-70n-2n", 4);
  unit.optimizer = optimizer_from(R"("muon")");
  compare(unit, nn::Arithmetic::kInt8, {"finish_gram"});
}

}  // namespace
}  // namespace burro::test
