#include "support/files.h"

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "support/errors.h"
#include "support/system.h"
#include "support/text.h"

namespace burro {
namespace {

namespace fs = std::filesystem;

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

fs::path draft_of(fs::path path) { return path += ".tmp"; }

}  // namespace

bool file_exists(const fs::path& path) {
  std::error_code error;
  const bool found = fs::exists(path, error);
  if (error) throw DiskError{"look for", path, error.message()};
  return found;
}

std::string read_file(const fs::path& path, std::uint64_t limit) {
  std::ifstream file{path, std::ios::binary};
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (file.read(block.data(), block.size()).gcount() > 0) {
    bytes.append(block.data(), file.gcount());
    if (bytes.size() > limit) throw DiskError{"read", path, "it is larger than the limit of " + format_bytes(limit)};
  }
  if (!file.eof()) throw DiskError{"read", path, std::generic_category().message(errno)};
  return bytes;
}

void write_file(const fs::path& path, std::string_view bytes, const fs::path& keep_old_as) {
  const fs::path draft = draft_of(path);
  try {
    system::write_and_sync(draft, bytes, path);
    if (!keep_old_as.empty() && fs::exists(path)) fs::rename(path, keep_old_as);
    fs::rename(draft, path);
    system::sync_folder(folder_of(path));
  } catch (const std::system_error& error) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw DiskError{"write", path, error.code().message()};
  }
}

void check_writable(const fs::path& path) {
  const bool written = (std::ofstream{draft_of(path)} << '\n' << std::flush).good();
  const int cause = errno;
  std::error_code ignored;
  fs::remove(draft_of(path), ignored);
  if (!written) throw DiskError{"write", path, std::generic_category().message(cause)};
}

bool is_writable(const fs::path& folder) try {
  check_writable(folder / "probe");
  return true;
} catch (const DiskError&) {
  return false;
}

void create_folder(const fs::path& path) try {
  if (fs::create_directories(path)) system::sync_folder(path / "..");
} catch (const std::system_error& error) {
  throw DiskError{"create the folder", path, error.code().message()};
}

void remove_file(const fs::path& path) try {
  if (fs::remove(path)) system::sync_folder(folder_of(path));
} catch (const std::system_error& error) {
  throw DiskError{"remove", path, error.code().message()};
}

}  // namespace burro
