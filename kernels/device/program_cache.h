// Compiled programs on disk. An entry is named by the SHA-256 of its key, and holds the SHA-256 of the binary and then
// the binary, so that a damaged one never reaches a driver. The cache only saves time: its faults never stop a run.
#pragma once

#include <filesystem>
#include <optional>
#include <random>
#include <string>
#include <string_view>

#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "support/sha256.h"

namespace burro {

class ProgramCache {
 public:
  // An empty path means no cache.
  explicit ProgramCache(std::filesystem::path folder) : folder_{std::move(folder)} {}

  [[nodiscard]] bool enabled() const { return !folder_.empty(); }

  [[nodiscard]] std::optional<std::string> load(std::string_view key) const try {
    constexpr std::uint64_t kLargestEntry = 256 << 20;
    const auto path = entry(key);
    if (!enabled() || !file_exists(path)) return std::nullopt;
    const std::string bytes = read_file(path, kLargestEntry);
    std::string binary = bytes.substr(std::min(bytes.size(), kSha256Digits));
    if (!bytes.starts_with(sha256(binary))) throw DiskError{"use", path, "it is damaged"};
    return binary;
  } catch (const DiskError& error) {
    log::warning("rebuilding a cached program: {}", error.what());
    return std::nullopt;
  }

  // Others may store the same entry at the same time, so each writes under a name of its own.
  void store(std::string_view key, std::string_view binary) const try {
    create_folder(folder_);
    const std::filesystem::path own = entry(key) += std::to_string(std::random_device{}());
    write_file(own, sha256(binary).append(binary));
    std::error_code failure;
    std::filesystem::rename(own, entry(key), failure);
    if (failure) remove_file(own);  // Windows refuses while another reads the entry
  } catch (const DiskError& error) {
    log::warning("the next start will compile again: {}", error.what());
  }

 private:
  [[nodiscard]] std::filesystem::path entry(std::string_view key) const { return folder_ / (sha256(key) + ".bin"); }

  std::filesystem::path folder_;
};

}  // namespace burro
