#include "tests/harness/temporary_folder.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <system_error>

#include "support/files.h"

namespace burro::test {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder() {
  std::string pattern = fs::temp_directory_path() / "burro-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::system_error{errno, std::generic_category(), pattern};
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void TemporaryFolder::write(const fs::path& name, std::string_view bytes) const {
  fs::create_directories((path_ / name).parent_path());
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path_ / name, std::ios::binary);
  file << bytes << std::flush;
}

std::string TemporaryFolder::read(const fs::path& name) const {
  return read_file(path_ / name, std::numeric_limits<std::uint64_t>::max());
}

bool TemporaryFolder::has(const fs::path& name) const { return fs::exists(path_ / name); }

std::vector<std::string> TemporaryFolder::list(const fs::path& subfolder) const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator{path_ / subfolder}) names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

void TemporaryFolder::fill_disk_for(const fs::path& name) const {
  fs::create_directories((path_ / name).parent_path());
  fs::create_symlink("/dev/full", path_ / name += ".tmp");
}

}  // namespace burro::test
