#include "checkpoint/store.h"

#include "support/files.h"
#include "support/log.h"

namespace burro::checkpoint {

Store::Store(const std::filesystem::path& folder, std::string unit_digest)
    : newest_{folder / kFileName}, previous_{folder / "checkpoint.previous"}, unit_digest_{std::move(unit_digest)} {}

State Store::load(const OnForeign& on_foreign) {
  State state = read(newest_, on_foreign);
  newest_is_whole_ = state != nullptr;
  if (state) return state;
  state = read(previous_, on_foreign);
  if (state) log::info("Falling back to {}", previous_.string());
  return state;
}

void Store::save(State state) {
  const Frame frame{.unit_digest = unit_digest_, .state = std::move(state)};
  write_file(newest_, ByteSource{[&](const ByteSink& sink) { encode(frame, sink); }},
             newest_is_whole_ ? previous_ : std::filesystem::path{});
  newest_is_whole_ = true;
}

void Store::clear() {
  remove_file(previous_);
  remove_file(newest_);
  newest_is_whole_ = false;
}

State Store::read(const std::filesystem::path& path, const OnForeign& on_foreign) const {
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

}  // namespace burro::checkpoint
