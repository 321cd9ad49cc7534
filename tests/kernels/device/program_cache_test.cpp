#include "kernels/device/program_cache.h"

#include <gtest/gtest.h>

#include <thread>

#include "tests/harness/temporary_folder.h"

namespace burro {
namespace {

class CachedProgram : public testing::Test {
 protected:
  test::TemporaryFolder folder_;
  ProgramCache cache_{folder_.path()};
};

TEST_F(CachedProgram, IsFoundByItsOwnKeyAlone) {
  cache_.store("driver 1", "first binary");
  cache_.store("driver 2", "second binary");

  EXPECT_EQ(cache_.load("driver 1"), "first binary");
  EXPECT_EQ(cache_.load("driver 2"), "second binary");
  EXPECT_EQ(cache_.load("driver 3"), std::nullopt);
}

TEST_F(CachedProgram, IsNotUsedWhenDamagedAndCanBeReplaced) {
  cache_.store("key", "binary");
  const std::string name = folder_.list().at(0);
  const std::string whole = folder_.read(name);

  for (const std::string& damaged : {std::string{}, whole.substr(0, 64), whole + "x", "x" + whole.substr(1)}) {
    folder_.write(name, damaged);
    EXPECT_EQ(cache_.load("key"), std::nullopt);
  }
  cache_.store("key", "rebuilt");
  EXPECT_EQ(cache_.load("key"), "rebuilt");
}

TEST_F(CachedProgram, MayBeStoredByManyAtOnce) {
  const std::string binary(1 << 16, 'b');
  std::vector<std::jthread> writers(4);
  for (std::jthread& writer : writers) {
    writer = std::jthread{[&] {
      for (int turn = 0; turn < 20; ++turn) {
        cache_.store("key", binary);
        EXPECT_TRUE(cache_.load("key") == binary);
      }
    }};
  }
  writers.clear();
  EXPECT_EQ(folder_.list().size(), 1U);
}

TEST_F(CachedProgram, ThatCannotBeStoredStopsNothing) {
  folder_.write("file", "");
  const ProgramCache blocked{folder_ / "file/cache"};

  EXPECT_NO_THROW(blocked.store("key", "binary"));
  EXPECT_EQ(blocked.load("key"), std::nullopt);
}

}  // namespace
}  // namespace burro
