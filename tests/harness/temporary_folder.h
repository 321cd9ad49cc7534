#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace burro::test {

// A new, empty folder that is removed with all that it holds. Names are relative to it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  // Creates the folders on the way.
  void write(const std::filesystem::path& name, std::string_view bytes) const;
  [[nodiscard]] std::string read(const std::filesystem::path& name) const;
  [[nodiscard]] bool has(const std::filesystem::path& name) const;
  // Sorted.
  [[nodiscard]] std::vector<std::string> list(const std::filesystem::path& subfolder = {}) const;

  // The next attempt to write this file with write_file() finds the disk full.
  void fill_disk_for(const std::filesystem::path& name) const;

 private:
  std::filesystem::path path_;
};

}  // namespace burro::test
