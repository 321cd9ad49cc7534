// Whole-file reads and writes that survive a power cut. Failures are DiskErrors that name the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace burro {

bool file_exists(const std::filesystem::path& path);

// Refuses a file longer than `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::uint64_t limit);

// Write beside, sync, rename, sync the folder: after a crash `path` holds the old bytes or the new ones.
// With `keep_old_as`, the old file moves there first, so a crash may leave the old bytes under that name alone.
void write_file(const std::filesystem::path& path, std::string_view bytes,
                const std::filesystem::path& keep_old_as = {});

// Fails now if write_file() would find the folder read-only or the disk full. Leaves `path` as it is.
void check_writable(const std::filesystem::path& path);

bool is_writable(const std::filesystem::path& folder);

void create_folder(const std::filesystem::path& path);

// Does nothing if there is no such file.
void remove_file(const std::filesystem::path& path);

}  // namespace burro
