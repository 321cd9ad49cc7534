#include "checkpoint/store.h"

#include "checkpoint/frame.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"

namespace burro::checkpoint {

Store::Store(const std::filesystem::path& folder, std::string unit_digest, std::string remark)
    : newest_{folder / kFileName},
      previous_{folder / "checkpoint.previous"},
      unit_digest_{std::move(unit_digest)},
      remark_{std::move(remark)} {}

std::optional<std::string> Store::load() {
  std::optional<std::string> newest = read(newest_);
  std::optional<std::string> previous = read(previous_);
  newest_is_whole_ = newest.has_value();
  if (newest) return newest;
  if (previous) log::info("Falling back to {}", previous_.string());
  return previous;
}

void Store::save(std::string state) {
  const std::string bytes = encode({.unit_digest = unit_digest_, .state = std::move(state)});
  write_file(newest_, bytes, newest_is_whole_ ? previous_ : std::filesystem::path{});
  newest_is_whole_ = true;
}

void Store::clear() {
  remove_file(previous_);
  remove_file(newest_);
  newest_is_whole_ = false;
}

std::optional<std::string> Store::read(const std::filesystem::path& path) const {
  if (!file_exists(path)) return std::nullopt;
  std::optional<Frame> frame = decode(read_file(path, kMaxStateBytes));
  if (!frame) {
    log::warning("{} is damaged, and will not be used", path.string());
    return std::nullopt;
  }
  if (frame->version != kFormatVersion) {
    throw InputError{
        fmt::format("{} has format {}, and this version of Burro reads format {}. Upgrade Burro, or add "
                    "--fresh to overwrite it",
                    path.string(), frame->version, kFormatVersion)};
  }
  if (frame->unit_digest != unit_digest_) {
    throw InputError{
        fmt::format("{} belongs to another unit. Choose another folder with --out, or add --fresh to overwrite it{}",
                    path.string(), remark_)};
  }
  return std::move(frame->state);
}

}  // namespace burro::checkpoint
