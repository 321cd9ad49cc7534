// The two newest checkpoints of one unit, in a folder: `checkpoint` and `checkpoint.previous`.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <string>

#include "checkpoint/frame.h"

namespace burro::checkpoint {

inline constexpr std::string_view kFileName = "checkpoint";

class Store {
 public:
  // Is told of a whole checkpoint that has another unit's digest or another format, and so is proven not to be ours.
  // The store passes over it if this returns.
  using OnForeign = std::function<void(const std::filesystem::path& path, std::uint32_t version)>;

  Store(const std::filesystem::path& folder, std::string unit_digest);

  [[nodiscard]] std::array<std::filesystem::path, 2> paths() const { return {newest_, previous_}; }

  // The newest whole state of the unit, or null. A damaged file is passed over with a warning. Removes nothing.
  State load(const OnForeign& on_foreign);

  // Call load() or clear() first.
  void save(State state);

  void clear();

 private:
  [[nodiscard]] State read(const std::filesystem::path& path, const OnForeign& on_foreign) const;

  std::filesystem::path newest_;
  std::filesystem::path previous_;
  std::string unit_digest_;
  bool newest_is_whole_ = false;  // a damaged one must not replace the previous
};

}  // namespace burro::checkpoint
