// The two newest checkpoints of one unit, in a folder: `checkpoint` and `checkpoint.previous`.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <string>

#include "checkpoint/frame.h"
#include "support/files.h"
#include "support/log.h"

namespace burro::checkpoint {

inline constexpr std::string_view kFileName = "checkpoint";

class Store {
 public:
  // Is told of a whole checkpoint that has another unit's digest or another format, and so is proven not to be ours.
  // The store passes over it if this returns.
  using OnForeign = std::function<void(const std::filesystem::path& path, std::uint32_t version)>;

  Store(const std::filesystem::path& folder, std::string unit_digest)
      : newest_{folder / kFileName}, previous_{folder / "checkpoint.previous"}, unit_digest_{std::move(unit_digest)} {}

  [[nodiscard]] std::array<std::filesystem::path, 2> paths() const { return {newest_, previous_}; }

  // The newest whole state of the unit, or null. A damaged file is passed over with a warning. Removes nothing.
  State load(const OnForeign& on_foreign) {
    State state = read(newest_, on_foreign);
    newest_is_whole_ = state != nullptr;
    if (state) return state;
    state = read(previous_, on_foreign);
    if (state) log::info("Falling back to {}", previous_.string());
    return state;
  }

  // Call load() or clear() first.
  void save(State state) {
    const Frame frame{.unit_digest = unit_digest_, .state = std::move(state)};
    write_file(newest_, ByteSource{[&](const ByteSink& sink) { encode(frame, sink); }},
               newest_is_whole_ ? previous_ : std::filesystem::path{});
    newest_is_whole_ = true;
  }

  void clear() {
    remove_file(previous_);
    remove_file(newest_);
    newest_is_whole_ = false;
  }

 private:
  [[nodiscard]] State read(const std::filesystem::path& path, const OnForeign& on_foreign) const {
    if (!file_exists(path)) return nullptr;
    std::error_code ignored;  // reading reports the same trouble
    const std::optional<Frame> frame =
        decode([&](const ByteSink& sink) { read_file(path, kMaxStateBytes, sink); }, file_size(path, ignored));
    if (!frame) {
      log::warning("{} is damaged, and will not be used", path.string());
      return nullptr;
    }
    if (frame->version == kFormatVersion && frame->unit_digest == unit_digest_) return frame->state;
    on_foreign(path, frame->version);
    return nullptr;
  }

  std::filesystem::path newest_;
  std::filesystem::path previous_;
  std::string unit_digest_;
  bool newest_is_whole_ = false;  // a damaged one must not replace the previous
};

}  // namespace burro::checkpoint
