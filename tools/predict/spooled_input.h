// A data file is read more than once. So stdin, which is named "-", and any other pipe are first copied to a file.
#pragma once

#include <filesystem>
#include <string>

namespace burro::predict {

class SpooledInput {
 public:
  explicit SpooledInput(const std::string& operand);
  SpooledInput(const SpooledInput&) = delete;
  SpooledInput& operator=(const SpooledInput&) = delete;
  ~SpooledInput();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::string name_;
  std::filesystem::path path_;
  std::filesystem::path own_folder_;  // holds the copy, if there is one
};

}  // namespace burro::predict
