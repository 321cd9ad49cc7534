// Lists and patterns of files, files to hold out, and arrays that stay on disk.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "support/errors.h"
#include "tests/harness/matchers.h"
#include "tests/workunits/data/data_folder.h"
#include "workunits/data/file_names.h"
#include "workunits/data/formats/idx.h"
#include "workunits/data/formats/npy.h"
#include "workunits/data/samples/shaping.h"

namespace burro::test {
namespace {

using testing::ElementsAre;

class JoinedFiles : public testing::Test {
 protected:
  void write(const std::string& name, const std::vector<float>& values) const {
    folder_.write(name, npy_bytes({.count = values.size() / 2, .extents = {2}, .floats = values}));
  }

  [[nodiscard]] DataSet load(const Json& data, const DataNeeds& needs = kTargets) const {
    return DataSet::load(data, needs, locate_);
  }

  void expect_refusal(const Json& data, const std::string& message, const DataNeeds& needs = kTargets) const {
    EXPECT_THAT([&] { static_cast<void>(load(data, needs)); }, fails_with<InputError>(message));
  }

  TemporaryFolder folder_;
  Locate locate_ = [this](const std::string& name) { return folder_ / name; };
};

TEST_F(JoinedFiles, APatternFitsAsInAShellAndCountsAsPeopleDo) {
  for (const char* name :
       {"a10.bin", "a2.bin", "a1.bin", "b1.bin", ".a3.bin", "a1.bin.md5", "c/a.bin", "d/a.bin", "[x]"})
    folder_.write(name, "");
  EXPECT_THAT(files_that_fit("a*.bin", locate_), ElementsAre("a1.bin", "a2.bin", "a10.bin"));
  EXPECT_THAT(files_that_fit("?1.*n", locate_), ElementsAre("a1.bin", "b1.bin"));
  EXPECT_THAT(files_that_fit("[ab][2-9].bin", locate_), ElementsAre("a2.bin"));
  EXPECT_THAT(files_that_fit("*/a.bin", locate_), ElementsAre("c/a.bin", "d/a.bin"));
  EXPECT_THAT(files_that_fit((folder_ / "c/*").string(), locate_), ElementsAre(folder_ / "c/a.bin"));
  EXPECT_THAT(files_that_fit("[x]", locate_), ElementsAre("[x]"));
  EXPECT_THAT([&] { files_that_fit("*.npy", locate_); }, fails_with<InputError>("no file fits the pattern *.npy"));
}

TEST_F(JoinedFiles, ArraysInPartsAreTheWholeArray) {
  write("whole", {1, 2, 3, 4, 5, 6});
  write("part9", {1, 2});
  write("part10", {3, 4, 5, 6});
  const Json whole = load({{"x", "whole"}}).canonical();
  EXPECT_EQ(load({{"x", "part*"}}).canonical(), whole);
  EXPECT_EQ(load({{"x", {"part9", "part1?"}}}).canonical(), whole);

  folder_.write("long", npy_bytes({.count = 1, .extents = {3}, .floats = {1, 2, 3}}));
  folder_.write("bytes", npy_bytes({.count = 1, .extents = {2}, .bytes = {1, 2}}));
  folder_.write("table", "1,2\n");
  expect_refusal({{"x", {"whole", "long"}}}, "long: the array is (1, 3), so its samples are unlike those of whole");
  expect_refusal({{"x", {"whole", "bytes"}}}, "bytes: its values are of another type");
  expect_refusal({{"x", {"whole", "table"}}}, "table: this is no array");
  expect_refusal({{"x", Json::array()}}, R"("x" names 0 files)");
  expect_refusal({{"x", std::vector<std::string>(kMaxJoinedFiles + 1, "whole")}}, "may name 1 to 4096");
}

TEST_F(JoinedFiles, TablesInPartsAreTheWholeTable) {
  folder_.write("whole", "size;town;label\n1,5;Ulm;a\n2;\"X; \"\"Y\"\"\";b\n;Ulm;a\n4;Ulm;b\n");
  folder_.write("part1", "size;town;label\r\n1,5;Ulm;a");
  folder_.write("part2", "Second batch\n\nSize;Town;Label\n2;\"X; \"\"Y\"\"\";b\n;Ulm;a\n4;Ulm;b\n");
  EXPECT_EQ(load({{"x", "part?"}}, kLabels).canonical(), load({{"x", "whole"}}, kLabels).canonical());
  folder_.write("moved", "town;size;label\nUlm;1;a\n");
  expect_refusal({{"x", {"whole", "moved"}}}, "moved: its columns or their headings are not those of whole", kLabels);
}

TEST_F(JoinedFiles, FilesToHoldOutLeaveTheTrainingSetWhole) {
  folder_.write("a", "size,label\n1,yes\n2,no\n3,yes\n");
  folder_.write("b", "label,size\nyes,2.5\nno,1.5\n");
  const DataSet set = load({{"x", "a"}, {"holdout_x", "b"}}, kLabels);
  EXPECT_EQ(set.training_count(), 3U);
  EXPECT_EQ(set.held_out_count(), 2U);
  EXPECT_THAT(values_of(set.split_with_holdout().x), ElementsAre(2.5, 1.5));
  EXPECT_THAT(values_of(set.split_with_holdout().y.value()), ElementsAre(1, 0));
  expect_refusal({{"x", "a"}, {"holdout_x", "b"}, {"holdout", "0.5"}}, "give either files to hold out", kLabels);
  expect_refusal({{"x", "?"}, {"holdout_x", "b"}}, "b is to be scored, but is among the files that are trained on");
  expect_refusal({{"x", "a"}, {"holdout_y", "b"}}, R"("holdout_y" is given without "holdout_x")");
}

TEST_F(JoinedFiles, AMappedArrayGivesTheSamplesOfALoadedOne) {
  const Shape shape{4, 32, 64};
  std::minstd_rand random;
  for (const bool are_bytes : {true, false}) {
    Array stored{.count = kLeastMappedBytes / shape.size() / (are_bytes ? 1 : 4), .extents = {32, 64, 4}};
    are_bytes ? stored.bytes.resize(kLeastMappedBytes) : stored.floats.resize(kLeastMappedBytes / 4);
    for (std::uint64_t i = 0; i < 3 * shape.size(); ++i)
      are_bytes ? stored.bytes[i] = static_cast<std::uint8_t>(random())
                : stored.floats[i] = 1e-3F * static_cast<float>(random());
    folder_.write("x", npy_bytes(stored));
    InputFile file{folder_ / "x", "x"};
    const Array array = read_npy(file, Mapping::kIfLarge);
    ASSERT_TRUE(array.mapped.file && array.bytes.empty() && array.floats.empty());
    EXPECT_EQ(array_digest(array), array_digest(stored));

    const Samples mapped = to_samples(array, shape, Layout::kChannelsLast, 0.3F);
    const Samples loaded = to_samples(std::move(stored), shape, Layout::kChannelsLast, 0.3F);
    std::array<std::vector<std::byte>, 2> batches;
    const std::array<std::uint32_t, 2> chosen{2, 0};
    mapped.append_samples(chosen, batches[0]);
    loaded.append_samples(chosen, batches[1]);
    EXPECT_TRUE(batches[0] == batches[1]);
    for (std::uint64_t i = 0; i < 3 * shape.size(); i += 7) ASSERT_EQ(mapped.value(i), loaded.value(i)) << i;

    std::filesystem::resize_file(folder_ / "x", 100);
    EXPECT_THAT([&] { mapped.append_samples(chosen, batches[0]); }, fails_with<InputError>("x was changed"));
  }
}

}  // namespace
}  // namespace burro::test
