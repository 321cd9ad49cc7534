// No value is destroyed by rounding, scaling or standardising.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tests/workunits/data/csv_fixture.h"
#include "workunits/data/formats/npy.h"
#include "workunits/train/standardization.h"

namespace burro::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class KeptValues : public CsvTest {
 protected:
  // The inputs as the net gets them.
  std::vector<float> standardised(const std::string& keys = "'standardize': true") {
    const DataSet set = folder.load(kTargets, keys);
    EXPECT_TRUE(set.standardize);
    const auto [means, factors] = standardization_of(set.train.x, set.partition(0).training, set.pooling);
    EXPECT_EQ(means.size(), set.mean_count());
    std::vector<float> values = values_of(set.train.x);
    const std::uint64_t run = set.train.x.shape.size() / means.size();
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = (values[i] - means[i / run % means.size()]) * factors[i / run % means.size()];
    return values;
  }

  Json pooling_of(const std::string& keys = "'standardize': true") {
    return folder.load(kTargets, keys).canonical().at("standardize");
  }
};

TEST_F(KeptValues, UnixTimesAreCountedFromTheFirst) {
  const std::string times = "t,label\n1700000003,0\n1700000001,1\n1700000010,0\n";
  EXPECT_EQ(canonical_of(times), canonical_of(times, "'rebase': 't'"));
  EXPECT_THAT(values_of(folder.load(kLabels).train.x), ElementsAre(0, -2, 7));
  EXPECT_THAT(folder.refusal(kTargets, "'label': 't'"), HasSubstr("subtract a constant"));

  std::string array =
      npy_bytes({.count = 2, .floats = {std::bit_cast<float>(1700000003), std::bit_cast<float>(1700000010)}});
  folder.write("x", array.replace(array.find("<f4"), 3, "<i4"));
  EXPECT_THAT(folder.refusal(kTargets), HasSubstr("fp32 can hardly tell apart"));
}

TEST_F(KeptValues, TinyAndHugeOnesAreScaledAndStandardised) {
  for (const char* exponent : {"e-13", "e-19", "e18"}) {
    folder.write("x", fmt::format("a,b\n1{0},10\n3{0},20\n", exponent));
    EXPECT_THAT(standardised(""), testing::Pointwise(testing::FloatNear(1e-5F), {-1, -1, 1, 1})) << exponent;
  }
  const std::string tiny = "t,u,label\n1e-13,1,0\n3e-13,2,1\n";
  EXPECT_THAT(refusal_of(tiny, "'standardize': false"), HasSubstr("column 1 ('t') spans less than 2e-10"));
  EXPECT_THAT(refusal_of(tiny, "'scale': 2"), HasSubstr("raise 'scale'"));
  EXPECT_THAT(refusal_of("t,label\n1e-60,0\n3e-60,1\n"), HasSubstr("save it in another unit"));
  EXPECT_THAT(refusal_of("t,label\n1e25,0\n3e25,1\n", "'scale': 1"), HasSubstr("lower 'scale'"));
  folder.write("x", "a,charge\n1,1e-19\n2,3e-19\n");
  const DataSet set = folder.load(kTargets, "'label': 'charge'");
  EXPECT_EQ(set.train.y.value().value(1), 3e-19F * set.identity.y_scale.value());
  EXPECT_GT(set.train.y.value().value(0), 0.1);
}

TEST_F(KeptValues, MasksOfBytesAreNotDivided) {
  folder.write("x", npy_bytes({.count = 1, .extents = {2, 2}, .bytes = {0, 255, 17, 0}}));
  folder.write("y", npy_bytes({.count = 1, .extents = {2, 2}, .bytes = {0, 1, 1, 0}}));
  const DataSet set = folder.load(kTargets, "'y': 'y'");
  EXPECT_THAT(values_of(set.train.x), ElementsAre(0, 1, 17.0F / 255, 0));
  EXPECT_THAT(values_of(*set.train.y), ElementsAre(0, 1, 1, 0));
  EXPECT_EQ(folder.canonical(kTargets, "'y': 'y'"), folder.canonical(kTargets, "'y': 'y', 'y_scale': 1"));
  EXPECT_EQ(folder.load({.edition = kFirstEdition}, "'y': 'y'").train.y.value().value(1), 1.0F / 255);
}

TEST_F(KeptValues, ARareCategoryStaysOneAndZero) {
  std::string text = "size,zone\n";
  for (int i = 0; i < 40; ++i) text += fmt::format("{},{}\n", 10 + 4 * (i % 2), i % 4 == 0 ? "a" : "b");
  folder.write("x", text);
  EXPECT_EQ(pooling_of(), true);
  folder.write("x", text + "10,c\n14,b\n");
  EXPECT_EQ(pooling_of(), "numbers");
  EXPECT_EQ(pooling_of("'standardize': 'channels'"), true);
  for (const char* keys : {"'standardize': true", "'standardize': true, 'scale': 8"}) {
    const std::vector<float> values = standardised(keys);
    EXPECT_THAT(std::span{values}.last(8), testing::Pointwise(testing::FloatNear(1e-6F), {-1, 0, 0, 1, 1, 0, 1, 0}));
  }
}

TEST_F(KeptValues, EachSensorGetsItsOwnMeanAndAPictureKeepsOne) {
  for (const bool time_is_last : {true, false}) {
    Array sensors{.count = 10, .extents = time_is_last ? Extents{2, 8} : Extents{8, 2}};
    std::vector<float> signs;
    for (unsigned i = 0; i < 160; ++i) {
      const float sign = signs.emplace_back((i / 16 + i / 2) % 2 == 0 ? 1 : -1);
      const bool is_pressure = (time_is_last ? i / 8 : i) % 2 == 0;
      sensors.floats.push_back(is_pressure ? 101325 + 300 * sign : sign / 64);
    }
    folder.write("x", npy_bytes(sensors));
    EXPECT_EQ(pooling_of(), time_is_last ? "rows" : "columns");
    EXPECT_THAT(standardised(), testing::Pointwise(testing::FloatNear(1e-5F), signs));
  }
  Array digits{.count = 50, .extents = {6, 6}};
  for (unsigned i = 0; i < 50 * 36; ++i) digits.floats.push_back(i % 36 >= 6 ? static_cast<float>(i * 7 % 11) / 10 : 0);
  digits.floats[2] = 0.01F;
  folder.write("x", npy_bytes(digits));
  EXPECT_EQ(pooling_of(), true);
}

TEST_F(KeptValues, CategoriesTakeOneNumberEachAndEqualTheirArrayInFull) {
  constexpr std::uint64_t kZones = 300;
  for (const float first : {0.5F, 200.0F}) {  // the second makes all the inputs bytes
    std::string text = "size,zone\n";
    Array full{.count = kZones, .extents = {kZones + 1}, .floats = std::vector<float>(kZones * (kZones + 1))};
    for (std::uint64_t i = 0; i < kZones; ++i) {
      text += fmt::format("{},z{:03}\n", first, i * 7 % kZones);
      full.floats[i * (kZones + 1)] = first;
      full.floats[i * (kZones + 1) + 1 + i * 7 % kZones] = 1;
    }
    folder.write("x", text);
    const DataSet packed = folder.load(kTargets, "'categories': 'zone', 'scale': 2");
    folder.write("x", npy_bytes(full));
    const DataSet plain = folder.load(kTargets, "'scale': 2");

    EXPECT_LE(packed.train.x.as_bytes().size(), sizeof(float) * kZones);
    EXPECT_EQ(packed.canonical(), plain.canonical());
    EXPECT_EQ(values_of(packed.train.x), values_of(plain.train.x));
    std::vector<std::byte> batch;
    for (std::uint64_t i = 0; i < kZones; ++i) packed.train.x.append_sample(i, batch);
    EXPECT_TRUE(std::ranges::equal(batch, plain.train.x.as_bytes()));
  }
}

TEST_F(KeptValues, ATestSetInOtherUnitsIsRefusedButOutliersAndLaterYearsAreNot) {
  const auto table = [](double factor, double shift) {
    std::string text = "v,label\n";
    for (int i = 0; i <= 30; ++i) text += fmt::format("{},{}\n", i * 7 % 31 * factor + shift, i % 2);
    return text;
  };
  for (const auto& [factor, shift] : {std::pair{1.8, 32.0}, {100, 0}, {0.01, 0}}) {
    folder.write("t", table(factor, shift));
    EXPECT_THAT(refusal_of(table(1, 0), "'test_x': 't'"), HasSubstr("is it scaled otherwise?")) << factor;
    EXPECT_EQ(refusal_of(table(1, 0), "'test_x': 't', 'test_as_is': true"), "");
  }
  folder.write("t", table(1, 0) + "5000,1\n");
  EXPECT_EQ(refusal_of(table(1, 0), "'test_x': 't'"), "");
  folder.write("t", table(1, 2021));
  EXPECT_EQ(refusal_of(table(1, 1990), "'test_x': 't'"), "");
}

TEST_F(KeptValues, TheIgnoredLabelIsNoClass) {
  const DataNeeds needs{.are_labels = true, .keeps_positions = true, .ignored_label = 255};
  folder.write("x", npy_bytes({.count = 1, .extents = {2, 2}, .bytes = {0, 255, 17, 0}}));
  folder.write("y", npy_bytes({.count = 1, .extents = {2, 2}, .floats = {0, 255, 2, 1}}));
  const DataSet set = folder.load(needs, "'y': 'y'");
  EXPECT_EQ(set.classes(), 3U);
  EXPECT_TRUE(set.has_ignored_labels);
  folder.write("x", "a,label\n1,0\n2,-1\n3,1\n");
  EXPECT_THAT(folder.refusal(needs), HasSubstr("'ignore': -1}"));
  EXPECT_THAT(values_of(*folder.load({.are_labels = true, .ignored_label = -1}).train.y), ElementsAre(0, -1, 1));
}

}  // namespace
}  // namespace burro::test
