#include "worker/run/earlier_work.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/log.h"
#include "support/sha256.h"
#include "support/text.h"
#include "workunits/result.h"

namespace burro {
namespace {

namespace fs = std::filesystem;

// A checkpoint knows only its unit's digest, so the files' times are the one clue to what has changed.
std::string likely_cause(const Unit& unit, const fs::path& earlier) {
  const auto is_newer = [&](const fs::path& file) {
    std::error_code ignored;
    return last_write_time(file, ignored) >= last_write_time(earlier, ignored);
  };
  std::vector<std::string> changed;
  for (const fs::path& input : unit.inputs.all()) {
    if (input != unit.file && is_newer(input)) changed.push_back(input.filename().string());
  }
  std::string cause;
  if (unit.inputs.all().size() > 1 && (!changed.empty() || !is_newer(unit.file))) {
    cause = ". A unit includes the contents of its data files";
  }
  if (!changed.empty()) {
    cause += fmt::format(". Changed since then: {}; undo that to keep the work", fmt::join(changed, ", "));
  }
  const std::string reason = unit.why_length_is_fixed();
  return reason.empty() ? cause : cause + ". " + reason;
}

[[noreturn]] void refuse_checkpoint(const Unit& unit, const fs::path& path, std::uint32_t version) {
  if (version != checkpoint::kFormatVersion) {
    throw InputError{fmt::format(
        "{} has format {}, and this version of Burro reads format {}. Upgrade Burro, or add --fresh to overwrite it",
        path.string(), version, checkpoint::kFormatVersion)};
  }
  throw InputError{
      fmt::format("{} belongs to another unit. Choose another folder with --out, or add --fresh to overwrite it{}",
                  path.string(), likely_cause(unit, path))};
}

[[noreturn]] void refuse_other_result(const Unit& unit, const fs::path& path, const std::set<std::string>& keys) {
  std::vector<std::string> quoted_keys;
  for (const std::string& key : keys) quoted_keys.push_back(excerpt(key));
  throw InputError{
      fmt::format("{} is the result of another unit. Choose another folder with --out, or add --fresh to overwrite it. "
                  "The units differ in {}{}",
                  path.string(), fmt::join(quoted_keys, ", "), likely_cause(unit, path))};
}

[[noreturn]] void refuse_damaged_result(const fs::path& path, std::string_view cause) {
  throw InputError{fmt::format(
      "{} is damaged, or is no result. Remove it to carry on from the checkpoint, or add --fresh to start again: {}",
      path.string(), cause)};
}

Json parsed_result(const fs::path& path, const std::string& text) try {
  return parse_result(text);
} catch (const NewerResultError& error) {
  throw InputError{fmt::format("{}: {}, or add --fresh to overwrite it", path.string(), error.what())};
} catch (const InputError& error) {
  refuse_damaged_result(path, error.what());
}

bool has_files_of(const Unit& unit, const Json& result, const Host& host) {
  for (const auto& [name, digest_key] : unit.kind().other_outputs) {
    const fs::path path = host.resolve(name);
    Sha256 found;
    if (file_exists(path)) read_file(path, checkpoint::kMaxStateBytes, [&](std::string_view part) { found.add(part); });
    if (result.value(digest_key, Json{}) == found.finish()) continue;
    log::warning("{} is missing or changed, and will be written again", path.string());
    return false;
  }
  return true;
}

}  // namespace

EarlierWork find_earlier_work(const Unit& unit, const Json& canonical, const Host& host,
                              checkpoint::Store& checkpoints) {
  const auto own_state = [&] {
    return checkpoints.load(
        [&](const fs::path& path, std::uint32_t version) { refuse_checkpoint(unit, path, version); });
  };
  const fs::path path = host.resolve(kResultName);
  if (!file_exists(path)) return {.state = own_state()};
  std::string text = read_file(path, kMaxResultBytes);
  const Json result = parsed_result(path, text);
  if (unit.lineage(result.at("unit")) != unit.lineage(canonical)) {
    refuse_other_result(unit, path, keys_that_differ(result.at("unit"), canonical));
  }
  if (result.at("unit") != canonical) {
    if (checkpoint::State state = own_state()) return {.state = std::move(state)};
    throw InputError{fmt::format(
        "{} is the result of a run of another length, and there is no checkpoint to carry on from. Choose another "
        "folder with --out, or add --fresh to overwrite it",
        path.string())};
  }
  if (!has_files_of(unit, result, host)) return {.state = own_state()};
  try {
    unit.kind().checker.check(result, text, files_beside(path, unit.kind().other_outputs));
  } catch (const WrongResult& error) {
    refuse_damaged_result(path, error.what());
  }
  // Only the last checkpoint, which has a checksum, can vouch for every digit.
  const checkpoint::State last = checkpoints.load([](const fs::path& /*path*/, std::uint32_t /*version*/) {});
  if (const std::optional<Json> answer = last ? unit.answer_in(last) : std::nullopt;
      answer && result_text(canonical, *answer) != text) {
    refuse_damaged_result(path, "it is not the answer that the checkpoint beside it holds");
  }
  return {.result = std::move(text)};
}

}  // namespace burro
