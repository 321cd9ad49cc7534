// Which samples are held out: no whole class, no part of a group, and no window that training overlaps.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <random>

#include "tests/harness/property.h"
#include "tests/workunits/data/csv_fixture.h"
#include "workunits/data/formats/npy.h"
#include "workunits/data/holdout/overlapping_windows.h"

namespace burro::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class HeldOut : public CsvTest {
 protected:
  std::vector<std::uint32_t> held_out(const std::string& keys, std::uint64_t seed = 0,
                                      const DataNeeds& needs = kLabels) {
    DataSet set = folder.load(needs, keys);
    set.settle_holdout(seed, needs);
    canonical = set.canonical();
    std::vector<std::uint32_t> samples = set.partition(seed).held_out;
    EXPECT_EQ(set.held_out_count(), samples.size());
    EXPECT_EQ(Holdout::parse(canonical).count_of(set.train.x.count), samples.size());
    return samples;
  }

  void write_labels(std::string_view letters) {
    std::string text = "a,label\n";
    for (const char letter : letters) text += fmt::format("1,{}\n", letter);
    folder.write("x", text);
  }

  Json canonical;
};

// Windows of a random walk of several sensors, with the steps of time last or first.
Samples windows_of_a_walk(std::uint32_t sensors, std::uint32_t length, std::uint32_t stride, bool time_is_last) {
  constexpr std::uint32_t kWindows = 60;
  std::mt19937 random{sensors + length + stride};
  std::vector<float> walk(sensors);
  while (walk.size() < std::size_t{sensors} * (kWindows * stride + length))
    walk.push_back(walk[walk.size() - sensors] + static_cast<float>(random() % 1001) - 500);
  Samples samples{.shape = {1, time_is_last ? sensors : length, time_is_last ? length : sensors}, .count = kWindows};
  for (std::uint32_t window = 0; window < kWindows; ++window) {
    for (std::uint32_t i = 0; i < sensors * length; ++i) {
      const std::uint32_t time = window * stride + (time_is_last ? i % length : i / sensors);
      samples.floats.push_back(walk[time * sensors + (time_is_last ? i / length : i % sensors)]);
    }
  }
  return samples;
}

TEST_F(HeldOut, NoClassIsTakenWholeAndOtherDrawsStayAsTheyWere) {
  constexpr DataNeeds kAsAtFirst{.are_labels = true, .edition = kFirstEdition};
  write_labels("aaaaabbbbc");
  unsigned corrected = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    std::vector<std::uint32_t> drawn = held_out("'holdout': 0.3", seed, kAsAtFirst);
    const Json as_at_first = canonical;
    const bool took_a_class = std::erase(drawn, 9) > 0;
    EXPECT_EQ(held_out("'holdout': 0.3", seed), drawn);
    EXPECT_EQ(canonical != as_at_first, took_a_class);
    corrected += took_a_class ? 1 : 0;
  }
  EXPECT_GT(corrected, 0U);
}

TEST_F(HeldOut, TheLastSamplesAreOneBlockOrOneOfEachClass) {
  write_labels("ababababab");
  EXPECT_THAT(held_out("'holdout': 0.3, 'holdout_by': 'last'"), ElementsAre(7, 8, 9));
  EXPECT_THAT(held_out("'folds': 3, 'fold': 2, 'holdout_by': 'last'"), ElementsAre(4, 5, 6));
  write_labels("aaaaaaaabbbb");
  EXPECT_THAT([&] { held_out("'holdout': 0.4, 'holdout_by': 'last'"); },
              testing::ThrowsMessage<InputError>(HasSubstr(R"("stratify": true)")));
  EXPECT_THAT(held_out("'holdout': 0.25, 'holdout_by': 'last', 'stratify': true"), ElementsAre(6, 7, 11));
}

TEST_F(HeldOut, GroupsStayWholeAndTheirNamesAreNoInput) {
  check_property(30, [&] {
    std::vector<std::uint64_t> groups{0, 1, 2};
    while (groups.size() < 40) groups.push_back(pick(0, 8));
    std::string text = "patient,a,y\nlost,1,\n";
    for (const std::uint64_t group : groups) text += fmt::format("p{},{},{}\n", group, pick(0, 9), pick(0, 9));
    folder.write("x", text);
    EXPECT_EQ(folder.load(kTargets, "'label': 'y', 'holdout': 0.3, 'holdout_by': 'Patient'").train.x.shape.size(), 1U);
    std::map<std::uint64_t, std::set<int>> folds_of_group;
    std::size_t all = 0;
    for (int fold = 1; fold <= 3; ++fold) {
      for (const std::uint32_t sample :
           held_out(fmt::format("'label': 'y', 'folds': 3, 'fold': {}, 'holdout_by': 1", fold), 5, kTargets)) {
        folds_of_group[groups[sample]].insert(fold);
        ++all;
      }
    }
    EXPECT_EQ(all, groups.size());
    for (const auto& [group, folds] : folds_of_group) EXPECT_EQ(folds.size(), 1U) << group;
  });
  EXPECT_THAT(folder.refusal(kTargets, "'holdout': 0.3, 'holdout_by': 'ward'"), HasSubstr("x has no column 'ward'"));
  EXPECT_THAT(refusal_of("g,a,label\nu,1,0\nu,2,1\n", "'holdout': 0.3, 'holdout_by': 'g'"),
              HasSubstr("needs 2 groups"));
}

TEST(Windows, AreKnownInAnyLayoutExactlyIfTheyOverlap) {
  check_property(60, [] {
    const std::uint32_t sensors = pick_small(1, 4);
    const std::uint32_t length = 4 * pick_small(1, 20);
    const bool time_is_last = pick(0, 1) == 1;
    EXPECT_TRUE(are_overlapping_windows(windows_of_a_walk(sensors, length, pick_small(1, length / 2), time_is_last)));
    EXPECT_FALSE(are_overlapping_windows(windows_of_a_walk(sensors, length, length, time_is_last)));
  });
}

TEST(Windows, AreNotSeenInSparsePicturesOrInACycleOfFlags) {
  check_property(20, [] {
    Samples masks{.shape = {1, 16, 16}, .count = pick(17, 200)};
    while (masks.floats.size() < masks.count * 256) masks.floats.push_back(pick(0, 3) == 0 ? 1 : 0);
    EXPECT_FALSE(are_overlapping_windows(masks));
  });
  Samples weekdays{.shape = {7, 1, 1}, .count = 700};
  for (std::uint64_t i = 0; i < weekdays.count * 7; ++i) weekdays.floats.push_back(i / 7 % 7 == i % 7 ? 1 : 0);
  EXPECT_FALSE(are_overlapping_windows(weekdays));
}

TEST_F(HeldOut, OverlappingWindowsAreHeldOutFromTheEndUnlessTheUnitSaysOtherwise) {
  const Samples windows = windows_of_a_walk(1, 8, 1, true);
  folder.write("x", npy_bytes({.count = windows.count, .extents = {8}, .floats = windows.floats}));
  EXPECT_THAT(held_out("'holdout': 0.05", 0, kTargets), ElementsAre(57, 58, 59));
  EXPECT_EQ(canonical.at("holdout_by"), "last");
  EXPECT_EQ(folder.canonical(kTargets, "'holdout': 0.05, 'holdout_by': 'random'"),
            folder.canonical({.edition = kFirstEdition}, "'holdout': 0.05"));
}

}  // namespace
}  // namespace burro::test
