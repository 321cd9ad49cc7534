// Compiled programs on disk. An entry is named by the SHA-256 of its key, and holds the SHA-256 of the binary and then
// the binary, so that a damaged one never reaches a driver. The cache only saves time: its faults never stop a run.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace burro::opencl {

class ProgramCache {
 public:
  // An empty path means no cache.
  explicit ProgramCache(std::filesystem::path folder) : folder_{std::move(folder)} {}

  [[nodiscard]] bool enabled() const { return !folder_.empty(); }
  [[nodiscard]] std::optional<std::string> load(std::string_view key) const;
  void store(std::string_view key, std::string_view binary) const;

 private:
  [[nodiscard]] std::filesystem::path entry(std::string_view key) const;

  std::filesystem::path folder_;
};

}  // namespace burro::opencl
