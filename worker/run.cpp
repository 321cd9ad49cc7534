#include "worker/run.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "checkpoint/frame.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "support/sha256.h"
#include "support/text.h"
#include "worker/run_loop.h"
#include "worker/setbacks.h"
#include "worker/target_choice.h"
#include "workunits/result.h"

namespace burro {
namespace {

std::filesystem::path created(const std::filesystem::path& folder) {
  create_folder(folder);
  return folder;
}

std::string remark_on_length(const Unit& unit) {
  const std::string reason = unit.why_length_is_fixed();
  return reason.empty() ? "" : ". " + reason;
}

void log_rate(double done, std::string_view noun, Seconds time, Seconds cpu_time) {
  log::info("Did {} {} in {}: {} {}/s, with {:.1f}% of a core", format_magnitude(done), noun, format_duration(time),
            format_magnitude(done / time.count()), noun, 100 * cpu_time / time);
}

}  // namespace

Run::Run(const Unit& unit, std::string unit_name, Host& host, Reuse reuse)
    : unit_{unit},
      unit_name_{std::move(unit_name)},
      host_{host},
      reuse_{reuse},
      lock_{created(host.checkpoint_folder())},
      checkpoints_{host.checkpoint_folder(), unit_digest(unit.lineage(unit.canonical())), remark_on_length(unit)} {
  const bool has_other_length = reuse_ == Reuse::kAll && !take_earlier_result();
  if (reuse_ != Reuse::kNothing && !result_) saved_state_ = checkpoints_.load();
  if (has_other_length && !saved_state_) {
    throw InputError{fmt::format(
        "{} is the result of a run of another length, and there is no checkpoint to carry on from. Choose another "
        "folder with --out, or add --fresh to overwrite it",
        host_.resolve(kResultName).string())};
  }
}

bool Run::take_earlier_result() {
  const std::filesystem::path path = host_.resolve(kResultName);
  if (!file_exists(path)) return true;
  std::string text = read_file(path, kMaxResultBytes);
  try {
    const Json result = Json::parse(text);
    if (const std::uint64_t format = natural_in(result.at("format")); format != kResultFormat) {
      throw InputError{fmt::format(
          "{} has format {}, and this version of Burro reads format {}. Upgrade Burro, or add --fresh to overwrite it",
          path.string(), format, kResultFormat)};
    }
    if (unit_.lineage(result.at("unit")) != unit_.lineage(unit_.canonical())) {
      std::vector<std::string> quoted_keys;
      for (const std::string& key : keys_that_differ(result.at("unit"), unit_.canonical()))
        quoted_keys.push_back(excerpt(key));
      throw InputError{fmt::format(
          "{} is the result of another unit. Choose another folder with --out, or add --fresh to overwrite it. "
          "The units differ in {}{}",
          path.string(), fmt::join(quoted_keys, ", "), remark_on_length(unit_))};
    }
    static_cast<void>(unit_.summarize(result));  // throws if a field is missing
    if (result.at("unit") != unit_.canonical()) return false;
    if (has_files_of(result)) result_ = std::move(text);
    return true;
  } catch (const Json::exception&) {
    throw InputError{fmt::format(
        "{} is damaged, or is no result. Remove it to carry on from the checkpoint, or add --fresh to start again",
        path.string())};
  }
}

bool Run::has_files_of(const Json& result) const {
  for (const auto& [name, digest] : unit_.file_digests(result)) {
    const std::filesystem::path path = host_.resolve(name);
    if (file_exists(path) && sha256(read_file(path, checkpoint::kMaxStateBytes)) == digest) continue;
    log::warning("{} is missing or changed, and will be written again", path.string());
    return false;
  }
  return true;
}

void Run::make_job(const Target& target) {
  job_ = unit_.make_job(target);
  // Only now, so that a mistyped device costs nothing.
  if (std::exchange(reuse_, Reuse::kCheckpoint) == Reuse::kNothing) {
    checkpoints_.clear();
    remove_file(host_.resolve(kResultName));
  }
  if (saved_state_) {
    job_->restore(*std::exchange(saved_state_, std::nullopt));
    log::info("Resuming at {}", job_->position());
  }
}

double Run::go_back_to_checked_state() {
  CheckedState checked = job_->last_checked();
  saved_state_ = std::move(checked.bytes);
  return checked.fraction;
}

void Run::work_through_setbacks(Target& target) {
  for (Setbacks setbacks;; job_.reset()) {
    watchdog_->expect_compiling();
    try {
      make_job(target);
      const Progress before = job_->progress();
      setbacks.note_start(before.fraction());
      const Stopwatch stopwatch;
      const Seconds cpu_before = system::cpu_time();
      run_loop(*job_, host_, checkpoints_, *watchdog_);
      log_rate(job_->progress().done - before.done, before.noun, stopwatch.elapsed(), system::cpu_time() - cpu_before);
      return;
    } catch (const WrongAnswerError& error) {
      if (!job_) throw Setbacks::failed_at_start(error);
      const double fraction = go_back_to_checked_state();
      // Twice, so that the previous checkpoint holds none of the doubtful work either.
      for (int copy = 0; copy < 2; ++copy) watchdog_->look_away([&] { checkpoints_.save(*saved_state_); });
      setbacks.answer(error, fraction, target);
    } catch (const ShortageError& error) {
      setbacks.answer(error, job_ ? go_back_to_checked_state() : 0, target);
    }
  }
}

void Run::work(Target& target, const Watchdog::LastWords& on_hang) {
  check_writable(host_.resolve(kResultName));  // the first checkpoint may be minutes of work away
  log_target(target);
  log::detail("Unit: {}", unit_name_);
  for (const std::string& line : unit_.describe()) log::write(line, log::Line::kDetail);
  watchdog_.emplace(target, on_hang);
  work_through_setbacks(target);
  watchdog_->rest();
  if (job_->is_finished()) return write_outputs();
  log::info("Stopped at {}, with a checkpoint", job_->position());
}

void Run::write_outputs() {
  // The result comes last: it says that the others are whole.
  for (const auto& [name, bytes] : job_->files()) {
    write_file(host_.resolve(name), bytes);
    log::info("Wrote {}", host_.resolve(name).string());
  }
  std::string text = result_text(unit_.canonical(), job_->answer());
  write_file(host_.resolve(kResultName), text);
  log::info("Wrote {}", host_.resolve(kResultName).string());
  result_ = std::move(text);
}

}  // namespace burro
