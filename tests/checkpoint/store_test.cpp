#include "checkpoint/store.h"

#include "checkpoint/frame.h"
#include "support/errors.h"
#include "support/sha256.h"
#include "tests/harness/matchers.h"
#include "tests/harness/temporary_folder.h"

namespace burro::checkpoint {
namespace {

using test::fails_with;

std::string encoded(const std::string& state) { return encode({.unit_digest = sha256("unit"), .state = state}); }

TEST(CheckpointFrame, GivesBackAnyStateCompressed) {
  const std::string zeros(1 << 22, '\0');
  for (const std::string& state : {std::string{}, std::string{"\0\xff\n", 3}, zeros}) {
    const Frame frame = decode(encoded(state)).value();
    EXPECT_EQ(frame.unit_digest, sha256("unit"));
    EXPECT_TRUE(frame.state == state);
  }
  EXPECT_LT(encoded(zeros).size(), zeros.size() / 100);
}

TEST(CheckpointFrame, EveryChangeOfLengthIsDetected) {
  const std::string bytes = encoded("some state");
  for (std::size_t size = 0; size < bytes.size(); ++size) EXPECT_FALSE(decode(bytes.substr(0, size))) << size;
  EXPECT_FALSE(decode(bytes + '\0'));
}

TEST(CheckpointFrame, EveryFlippedBitIsDetectedInTheHeaderToo) {
  const std::string bytes = encoded("some state");
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    EXPECT_FALSE(decode(damaged)) << bit;
  }
}

class CheckpointStore : public testing::Test {
 protected:
  [[nodiscard]] Store open(std::string_view unit = "unit") const { return {folder_.path(), sha256(unit)}; }

  // As a run does: from what is in the folder.
  void save(std::initializer_list<const char*> states) const {
    Store store = open();
    store.load();
    for (const char* state : states) store.save(state);
  }

  void cut_short(const char* name) const { folder_.write(name, folder_.read(name).substr(0, 90)); }

  test::TemporaryFolder folder_;
};

TEST_F(CheckpointStore, HasNothingInANewFolder) { EXPECT_EQ(open().load(), std::nullopt); }

TEST_F(CheckpointStore, KeepsTwoAndGivesTheNewest) {
  save({"first", "second", "third"});
  EXPECT_EQ(open().load(), "third");
  EXPECT_THAT(folder_.list(), testing::ElementsAre("checkpoint", "checkpoint.previous"));
}

TEST_F(CheckpointStore, FallsBackWhenTheNewestIsDamaged) {
  save({"first", "second"});
  cut_short("checkpoint");
  EXPECT_EQ(open().load(), "first");
}

TEST_F(CheckpointStore, FallsBackAfterACrashBetweenTheTwoRenames) {
  folder_.write("checkpoint.previous", encoded("first"));
  folder_.write("checkpoint.tmp", encoded("second"));
  EXPECT_EQ(open().load(), "first");
}

TEST_F(CheckpointStore, HasNothingWhenBothAreDamaged) {
  save({"first", "second"});
  cut_short("checkpoint");
  cut_short("checkpoint.previous");
  EXPECT_EQ(open().load(), std::nullopt);
}

TEST_F(CheckpointStore, NeverReplacesAWholeCheckpointWithADamagedOne) {
  save({"first", "second"});
  cut_short("checkpoint");
  save({"third"});
  cut_short("checkpoint");
  EXPECT_EQ(open().load(), "first");
}

TEST_F(CheckpointStore, KeepsBothWhenTheDiskIsFull) {
  save({"first", "second"});
  folder_.fill_disk_for("checkpoint");

  EXPECT_THAT([&] { save({"third"}); }, fails_with<DiskError>("No space left on device"));
  EXPECT_EQ(folder_.read("checkpoint"), encoded("second"));
  EXPECT_EQ(folder_.read("checkpoint.previous"), encoded("first"));
}

TEST_F(CheckpointStore, RefusesThatOfAnotherUnitUntilCleared) {
  save({"first", "second"});
  Store other = open("other unit");
  EXPECT_THAT([&] { other.load(); }, fails_with<InputError>("belongs to another unit"));
  cut_short("checkpoint");
  EXPECT_THAT([&] { other.load(); }, fails_with<InputError>("checkpoint.previous belongs to another unit"));

  other.clear();

  EXPECT_EQ(other.load(), std::nullopt);
}

TEST_F(CheckpointStore, RefusesANewerFormatRatherThanCallItDamaged) {
  folder_.write("checkpoint", encode({.version = kFormatVersion + 1, .state = "of unknown layout"}));
  EXPECT_THAT([&] { open().load(); }, fails_with<InputError>("Upgrade Burro"));
}

}  // namespace
}  // namespace burro::checkpoint
