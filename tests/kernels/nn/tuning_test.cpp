#include "kernels/nn/tiling/tuning.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "tests/harness/temporary_folder.h"
#include "tests/kernels/nn/cases.h"

namespace burro::test {
namespace {

class TrainingTuning : public testing::Test {
 protected:
  static nn::Product square(unsigned side, unsigned direction = nn::kForward) {
    return nn::Convolution{.samples = side, .channels = side, .filters = side}.product(direction);
  }

  static std::vector<std::string> names_of(const std::vector<nn::Tiling>& tilings) {
    std::vector<std::string> names;
    for (const nn::Tiling& tiling : tilings) names.push_back(tiling.name());
    return names;
  }

  static std::vector<std::string> offered(const Target& target, const nn::Product& product) {
    return names_of(nn::Tuning::recall(target).tilings_for(target.device.value(), product));
  }

  [[nodiscard]] std::vector<nn::Tiling> usual(const nn::Product& product) const {
    return nn::ranked_tilings(gpu_.device.value(), product);
  }

  TemporaryFolder folder_;
  Target gpu_{.device = DeviceInfo{.name = "Made-up",
                                   .type = DeviceType::kGpu,
                                   .driver_version = "1",
                                   .compute_units = 20,
                                   .local_memory = 48 << 10,
                                   .max_group_size = 1024,
                                   .max_item_sizes = {1024}},
              .cache_folder = folder_.path()};
};

TEST_F(TrainingTuning, AWinnerLeadsForSimilarProductsOnTheSameDeviceOnly) {
  const nn::Tiling winner = usual(square(1024)).at(3);
  nn::Tuning tuning;
  tuning.add_winner(square(1024), usual(square(1024)).at(2));
  tuning.add_winner(square(1024), winner);
  tuning.remember(gpu_);

  EXPECT_EQ(offered(gpu_, square(1024)).front(), winner.name());
  EXPECT_EQ(offered(gpu_, square(1088)).front(), winner.name());
  for (const nn::Product& other : {square(64), square(1024, nn::kWeightGradient)}) {
    EXPECT_EQ(offered(gpu_, other), names_of(usual(other)));
  }
  using Info = DeviceInfo;
  for (std::string Info::*field : {&Info::name, &Info::driver_version, &Info::platform_name}) {
    Target other = gpu_;
    other.device.value().*field += "2";
    EXPECT_EQ(offered(other, square(1024)), names_of(usual(square(1024))));
  }
}

TEST_F(TrainingTuning, ADroppedTilingIsNotOfferedButTheLastResortIs) {
  const std::vector<nn::Tiling> all = usual(square(256));
  nn::Tuning tuning;
  tuning.add_winner(square(256), all.front());
  for (const nn::Tiling& tiling : all) tuning.drop(tiling, nn::kForward);
  tuning.remember(gpu_);

  EXPECT_EQ(offered(gpu_, square(256)), names_of({all.back()}));
  const nn::Product backward = square(256, nn::kInputGradient);
  EXPECT_EQ(offered(gpu_, backward), names_of(usual(backward)));
}

TEST_F(TrainingTuning, ADamagedRecordIsIgnored) {
  nn::Tuning tuning;
  tuning.drop(usual(square(256)).front(), nn::kForward);
  tuning.remember(gpu_);
  folder_.write(folder_.list().at(0), folder_.read(folder_.list().at(0)) + "?");

  EXPECT_EQ(offered(gpu_, square(256)), names_of(usual(square(256))));
}

TEST_F(TrainingTuning, OffersOnlyListedTilingsThatFitTheDevice) {
  for (const std::size_t limit : {1, 64, 256}) {
    gpu_.device->max_group_size = limit;
    for (const unsigned direction : kDirections) {
      const std::vector<nn::Tiling> tilings = usual(square(260, direction));
      ASSERT_FALSE(tilings.empty());
      for (const nn::Tiling& tiling : tilings) {
        const std::vector<nn::Tiling>& list = tiling.is_solo() ? nn::solo_tilings() : nn::group_tilings();
        EXPECT_EQ(std::count(list.begin(), list.end(), tiling), 1) << tiling.name();
        EXPECT_LE(tiling.items(), limit) << tiling.name();
      }
    }
  }
  gpu_.device->local_memory = 0;
  EXPECT_EQ(usual(square(256)).size(), 1U);
}

}  // namespace
}  // namespace burro::test
