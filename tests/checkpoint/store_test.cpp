#include "checkpoint/store.h"

#include <random>

#include "checkpoint/frame.h"
#include "support/errors.h"
#include "support/sha256.h"
#include "tests/harness/matchers.h"
#include "tests/harness/stored_bytes.h"
#include "tests/harness/temporary_folder.h"

namespace burro::checkpoint {
namespace {

using test::fails_with;
using test::frame_in;
using testing::ElementsAre;
using testing::Pair;

std::string encoded(const std::string& state) {
  return test::checkpoint_bytes({.unit_digest = sha256("unit"), .state = state_from(state)});
}

TEST(CheckpointFrame, GivesBackAnyStateCompressed) {
  const std::string zeros(1 << 22, '\0');
  for (const std::string& state : {std::string{}, std::string{"\0\xff\n", 3}, zeros}) {
    const Frame frame = frame_in(encoded(state)).value();
    EXPECT_EQ(frame.unit_digest, sha256("unit"));
    EXPECT_TRUE(*frame.state == state);
  }
  EXPECT_LT(encoded(zeros).size(), zeros.size() / 100);
}

TEST(CheckpointFrame, StoresWhatDoesNotCompressAndReadsItBackInPartsOfAnyLength) {
  std::mt19937 random;
  std::normal_distribution<float> weight;
  for (const std::size_t count : {100'000, 1'200'000}) {
    std::vector<float> weights(count);
    for (float& value : weights) value = weight(random);
    const std::string state{raw_bytes(std::span{weights})};
    const std::string bytes = encoded(state);
    EXPECT_NE(bytes.find(state.substr(1000, 1000)), std::string::npos);
    EXPECT_LT(bytes.size(), state.size() + state.size() / 1000);
    for (const std::size_t part : {3, 84, 85, 1 << 30})
      EXPECT_TRUE(*frame_in(bytes, part).value().state == state) << part;
  }
}

TEST(CheckpointFrame, EveryChangeOfLengthIsDetected) {
  const std::string bytes = encoded("some state");
  for (std::size_t size = 0; size < bytes.size(); ++size) EXPECT_FALSE(frame_in(bytes.substr(0, size))) << size;
  EXPECT_FALSE(frame_in(bytes + '\0'));
}

TEST(CheckpointFrame, EveryFlippedBitIsDetectedInTheHeaderToo) {
  const std::string bytes = encoded("some state");
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    EXPECT_FALSE(frame_in(damaged)) << bit;
  }
}

class CheckpointStore : public testing::Test {
 protected:
  [[nodiscard]] Store open(std::string_view unit = "unit") const { return {folder_.path(), sha256(unit)}; }

  // As a run does: from what is in the folder.
  void save(std::initializer_list<const char*> states) const {
    Store store = open();
    store.load({});
    for (const char* state : states) store.save(state_from(state));
  }

  std::string load(std::string_view unit = "unit") {
    foreign_.clear();
    const State state = open(unit).load([&](const std::filesystem::path& path, std::uint32_t version) {
      foreign_.emplace_back(path.filename(), version);
    });
    return state ? *state : "none";
  }

  void cut_short(const char* name) const { folder_.write(name, folder_.read(name).substr(0, 90)); }

  test::TemporaryFolder folder_;
  std::vector<std::pair<std::string, std::uint32_t>> foreign_;
};

TEST_F(CheckpointStore, HasNothingInANewFolder) { EXPECT_EQ(load(), "none"); }

TEST_F(CheckpointStore, KeepsTwoAndGivesTheNewest) {
  save({"first", "second", "third"});
  EXPECT_EQ(load(), "third");
  EXPECT_THAT(folder_.list(), testing::ElementsAre("checkpoint", "checkpoint.previous"));
}

TEST_F(CheckpointStore, FallsBackWhenTheNewestIsDamaged) {
  save({"first", "second"});
  cut_short("checkpoint");
  EXPECT_EQ(load(), "first");
}

TEST_F(CheckpointStore, FallsBackAfterACrashBetweenTheTwoRenames) {
  folder_.write("checkpoint.previous", encoded("first"));
  folder_.write("checkpoint.tmp", encoded("second"));
  EXPECT_EQ(load(), "first");
}

TEST_F(CheckpointStore, HasNothingWhenBothAreDamaged) {
  save({"first", "second"});
  cut_short("checkpoint");
  cut_short("checkpoint.previous");
  EXPECT_EQ(load(), "none");
}

TEST_F(CheckpointStore, NeverReplacesAWholeCheckpointWithADamagedOne) {
  save({"first", "second"});
  cut_short("checkpoint");
  save({"third"});
  cut_short("checkpoint");
  EXPECT_EQ(load(), "first");
}

TEST_F(CheckpointStore, KeepsBothWhenTheDiskIsFull) {
  save({"first", "second"});
  folder_.fill_disk_for("checkpoint");

  EXPECT_THAT([&] { save({"third"}); }, fails_with<DiskError>("No space left on device"));
  EXPECT_EQ(folder_.read("checkpoint"), encoded("second"));
  EXPECT_EQ(folder_.read("checkpoint.previous"), encoded("first"));
}

TEST_F(CheckpointStore, TellsOfThoseOfAnotherUnitUntilCleared) {
  save({"first", "second"});
  EXPECT_EQ(load("other unit"), "none");
  EXPECT_THAT(foreign_, ElementsAre(Pair("checkpoint", 1), Pair("checkpoint.previous", 1)));
  cut_short("checkpoint");
  EXPECT_EQ(load("other unit"), "none");
  EXPECT_THAT(foreign_, ElementsAre(Pair("checkpoint.previous", 1)));

  open("other unit").clear();

  EXPECT_EQ(load("other unit"), "none");
  EXPECT_THAT(foreign_, ElementsAre());
}

TEST_F(CheckpointStore, TellsOfANewerFormatRatherThanCallItDamaged) {
  folder_.write("checkpoint",
                test::checkpoint_bytes({.version = kFormatVersion + 1, .state = state_from("of unknown layout")}));
  EXPECT_EQ(load(), "none");
  EXPECT_THAT(foreign_, ElementsAre(Pair("checkpoint", kFormatVersion + 1)));
}

TEST_F(CheckpointStore, AForeignFileNeverCostsItsNeighbour) {
  const std::string foreign = test::checkpoint_bytes({.unit_digest = sha256("other unit")});
  for (const auto& [own, other] :
       {std::pair{"checkpoint", "checkpoint.previous"}, {"checkpoint.previous", "checkpoint"}}) {
    folder_.write(own, encoded("ours"));
    folder_.write(other, foreign);
    EXPECT_EQ(load(), "ours") << own;
  }
}

}  // namespace
}  // namespace burro::checkpoint
