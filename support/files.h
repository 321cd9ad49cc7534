// Whole-file reads and writes that survive a power cut. Failures are DiskErrors that name the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <system_error>

#include "support/byte_stream.h"

namespace burro {

bool file_exists(const std::filesystem::path& path);

// Refuses a file longer than `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::uint64_t limit);
void read_file(const std::filesystem::path& path, std::uint64_t limit, const ByteSink& sink);

// Write beside, sync, rename, sync the folder: after a crash `path` holds the old bytes or the new ones.
// With `keep_old_as`, the old file moves there first, so a crash may leave the old bytes under that name alone.
void write_file(const std::filesystem::path& path, std::string_view bytes,
                const std::filesystem::path& keep_old_as = {});
void write_file(const std::filesystem::path& path, const ByteSource& bytes,
                const std::filesystem::path& keep_old_as = {});

// Fails now if write_file() would find the folder read-only or the disk full. Leaves `path` as it is.
void check_writable(const std::filesystem::path& path);

// Creates the folder if it is missing. Nothing if files can be written in it.
std::optional<std::string> why_not_writable(const std::filesystem::path& folder);

void create_folder(const std::filesystem::path& path);

// Does nothing if there is no such file.
void remove_file(const std::filesystem::path& path);

// Whether a failure to read a file may pass. It does not if the name or the file itself is at fault.
bool is_passing(std::error_code cause);

// The files and folders that a command reads, and so must not write.
class InputPaths {
 public:
  void add(const std::filesystem::path& path);
  [[nodiscard]] const std::set<std::filesystem::path>& all() const { return paths_; }

  // Throws an InputError if write_file() on `output` would replace one of them, or a file within one.
  void refuse_to_overwrite(const std::filesystem::path& output) const;

 private:
  std::set<std::filesystem::path> paths_;  // canonical
};

}  // namespace burro
