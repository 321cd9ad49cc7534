#include "support/files.h"

#include "support/errors.h"
#include "support/system.h"
#include "tests/harness/matchers.h"
#include "tests/harness/temporary_folder.h"

namespace burro::test {
namespace {

using testing::ElementsAre;

class Files : public testing::Test {
 protected:
  TemporaryFolder folder_;
  std::filesystem::path file_ = folder_ / "file";
};

TEST_F(Files, EveryByteValueComesBackAndNoDraftIsLeft) {
  std::string bytes;
  for (int i = 0; i < 200'000; ++i) bytes += static_cast<char>(i % 257);

  write_file(file_, bytes);

  EXPECT_EQ(read_file(file_, bytes.size()), bytes);
  EXPECT_THAT(folder_.list(), ElementsAre("file"));
}

TEST_F(Files, TheOldBytesCanBeKeptUnderAnotherName) {
  write_file(file_, "first", folder_ / "old");
  EXPECT_FALSE(file_exists(folder_ / "old"));

  write_file(file_, "second", folder_ / "old");

  EXPECT_EQ(folder_.read("file"), "second");
  EXPECT_EQ(folder_.read("old"), "first");
}

TEST_F(Files, AFullDiskIsNamedAndLeavesTheOldBytes) {
  write_file(file_, "first");
  folder_.fill_disk_for("file");

  EXPECT_THAT([&] { write_file(file_, "second", folder_ / "old"); },
              fails_with<DiskError>(file_.string() + ": No space left on device"));
  EXPECT_EQ(folder_.read("file"), "first");
  EXPECT_THAT(folder_.list(), ElementsAre("file"));
}

TEST_F(Files, ATrialWriteFindsAFullDiskAndLeavesNothing) {
  folder_.fill_disk_for("file");
  EXPECT_THAT([&] { check_writable(file_); }, fails_with<DiskError>("No space left on device"));

  check_writable(file_);

  EXPECT_THAT(folder_.list(), ElementsAre());
}

TEST_F(Files, AFailedReadNamesTheFileAndTheCause) {
  EXPECT_THAT([&] { read_file(file_, 10); }, fails_with<DiskError>(file_.string() + ": No such file"));
  EXPECT_THAT([&] { read_file(folder_.path(), 10); }, fails_with<DiskError>("Is a directory"));
  folder_.write("file", "eleven long");
  EXPECT_THAT([&] { read_file(file_, 10); }, fails_with<DiskError>("larger than the limit of 10 B"));
}

TEST_F(Files, FoldersAreCreatedToAnyDepthButNotOverAFile) {
  create_folder(folder_ / "a/b");
  create_folder(folder_ / "a/b");
  EXPECT_TRUE(folder_.has("a/b"));

  folder_.write("file", "");
  EXPECT_THAT([&] { create_folder(file_); }, fails_with<DiskError>("cannot create the folder " + file_.string()));
}

TEST_F(Files, RemovingTwiceIsNoFailure) {
  folder_.write("file", "");
  remove_file(file_);
  EXPECT_FALSE(folder_.has("file"));
  EXPECT_NO_THROW(remove_file(file_));
}

TEST_F(Files, ALockedFolderIsRefusedUntilTheLockIsGone) {
  const auto lock_briefly = [&] { const system::FolderLock lock{folder_.path()}; };
  {
    const system::FolderLock lock{folder_.path()};
    EXPECT_THAT(lock_briefly, fails_with<UnavailableError>("another run is using"));
  }
  EXPECT_NO_THROW(lock_briefly());
  EXPECT_THAT(folder_.list(), ElementsAre());
}

}  // namespace
}  // namespace burro::test
