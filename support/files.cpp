#include "support/files.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>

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
  if (error) throw DiskError{"look for", path, error};
  return found;
}

std::string read_file(const fs::path& path, std::uint64_t limit) {
  return all_bytes_of([&](const ByteSink& sink) { read_file(path, limit, sink); });
}

void read_file(const fs::path& path, std::uint64_t limit, const ByteSink& sink) {
  std::ifstream file{path, std::ios::binary};
  std::array<char, 1 << 16> block{};
  for (std::uint64_t size = 0; file.read(block.data(), block.size()).gcount() > 0;) {
    size += file.gcount();
    if (size > limit) throw DiskError{"read", path, "it is larger than the limit of " + format_bytes(limit)};
    sink({block.data(), static_cast<std::size_t>(file.gcount())});
  }
  if (!file.eof()) throw DiskError{"read", path, std::error_code{errno, std::generic_category()}};
}

void write_file(const fs::path& path, std::string_view bytes, const fs::path& keep_old_as) {
  write_file(path, ByteSource{[&](const ByteSink& sink) { sink(bytes); }}, keep_old_as);
}

void write_file(const fs::path& path, const ByteSource& bytes, const fs::path& keep_old_as) {
  const fs::path draft = draft_of(path);
  try {
    system::write_and_sync(draft, bytes, path);
    if (!keep_old_as.empty() && fs::exists(path)) system::rename(path, keep_old_as);
    system::rename(draft, path);
    system::sync_folder(folder_of(path));
  } catch (const std::system_error& error) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw DiskError{"write", path, error.code()};
  }
}

void check_writable(const fs::path& path) {
  const bool written = (std::ofstream{draft_of(path)} << '\n' << std::flush).good();
  const int cause = errno;
  std::error_code ignored;
  fs::remove(draft_of(path), ignored);
  if (!written) throw DiskError{"write", path, std::error_code{cause, std::generic_category()}};
}

std::optional<std::string> why_not_writable(const fs::path& folder) try {
  create_folder(folder);
  check_writable(folder / "probe");
  return std::nullopt;
} catch (const DiskError& error) {
  return error.cause();
}

void create_folder(const fs::path& path) try {
  if (fs::create_directories(path)) system::sync_folder(path / "..");
} catch (const std::system_error& error) {
  throw DiskError{"create the folder", path, error.code()};
}

void remove_file(const fs::path& path) try {
  if (system::remove(path)) system::sync_folder(folder_of(path));
} catch (const std::system_error& error) {
  throw DiskError{"remove", path, error.code()};
}

bool is_passing(std::error_code cause) {
  constexpr std::array kLasting{
      std::errc::no_such_file_or_directory, std::errc::not_a_directory, std::errc::is_a_directory,
      std::errc::filename_too_long,         std::errc::not_supported,   std::errc::too_many_symbolic_link_levels};
  return cause && std::find(kLasting.begin(), kLasting.end(), cause) == kLasting.end();
}

void InputPaths::add(const fs::path& path) {
  std::error_code error;
  if (fs::path real = fs::canonical(path, error); !error) paths_.insert(std::move(real));
}

void InputPaths::refuse_to_overwrite(const fs::path& output) const {
  for (const fs::path& written : {output, draft_of(output)}) {
    std::error_code missing;
    for (fs::path real = fs::canonical(written, missing); real.has_relative_path(); real = real.parent_path()) {
      if (!paths_.contains(real)) continue;
      throw InputError{
          written.string() +
          " is one of the command's inputs, and would be overwritten; choose another place for the output"};
    }
  }
}

}  // namespace burro
