// The two newest checkpoints of one unit, in a folder: `checkpoint` and `checkpoint.previous`.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace burro::checkpoint {

inline constexpr std::string_view kFileName = "checkpoint";

class Store {
 public:
  // `remark` ends the message that refuses another unit's checkpoint.
  Store(const std::filesystem::path& folder, std::string unit_digest, std::string remark = {});

  // The newest whole state, if there is one. A damaged file is passed over with a warning.
  // A file of another unit or of a newer format is someone's work, and is refused with an InputError.
  std::optional<std::string> load();

  // Call load() or clear() first.
  void save(std::string state);

  void clear();

 private:
  [[nodiscard]] std::optional<std::string> read(const std::filesystem::path& path) const;

  std::filesystem::path newest_;
  std::filesystem::path previous_;
  std::string unit_digest_;
  std::string remark_;
  bool newest_is_whole_ = false;  // a damaged one must not replace the previous
};

}  // namespace burro::checkpoint
