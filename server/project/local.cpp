#include "server/project/local.h"

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "kernels/device/catalog.h"
#include "server/project/referee.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/system.h"
#include "support/text.h"
#include "worker/kinds.h"
#include "worker/run/run.h"
#include "worker/run/target_choice.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

thread_local bool is_inside_run = false;

std::vector<Target> targets_for(const std::vector<std::string>& devices) {
  std::vector<Target> targets;
  for (const std::string& device : devices) targets.push_back(choose_target(device));
  if (!targets.empty()) return targets;
  for (const DeviceInfo& device : discover_devices().devices) {
    if (device.type == DeviceType::kGpu && device.problem.empty()) {
      targets.push_back(choose_target(std::to_string(device.index)));
    }
  }
  return targets.empty() ? std::vector{choose_target("")} : targets;
}

class QuietHost final : public Host {
 public:
  QuietHost(fs::path folder, const std::atomic<int>& signal, std::string title)
      : folder_{std::move(folder)}, signal_{signal}, title_{std::move(title)} {}

  [[nodiscard]] fs::path resolve(std::string_view name) const override { return folder_ / name; }
  [[nodiscard]] fs::path checkpoint_folder() const override { return folder_; }
  Order order() override { return signal_ != 0 ? Order::kQuit : Order::kGoOn; }
  bool wants_checkpoint() override { return since_checkpoint_.elapsed() >= std::chrono::minutes{1}; }
  void checkpoint_written() override { since_checkpoint_.restart(); }

  void report(const Progress& progress) override {
    if (since_shown_.elapsed() < std::chrono::seconds{1} || !system::terminal_columns()) return;
    log::show_status(fmt::format("{}: {:.0f}%", title_, std::floor(100 * progress.fraction())));
    since_shown_.restart();
  }

 private:
  fs::path folder_;
  const std::atomic<int>& signal_;
  std::string title_;
  Stopwatch since_checkpoint_;
  Stopwatch since_shown_;
};

// A unit stays "waiting" in the ledger while it runs here, so a crash leaves nothing to undo.
class LocalWorkers {
 public:
  LocalWorkers(const fs::path& root, std::string name, const std::atomic<int>& signal, Watchdog::OnHang on_hang)
      : project_{root},
        name_{std::move(name)},
        campaign_{project_.campaign(name_)},
        signal_{signal},
        on_hang_{std::move(on_hang)} {
    // A kill may have come between the store and the ledger. The first claim must know if that result ends a round.
    if (campaign_->policy().has_legs) referee_.accept_stored_results(name_);
  }

  [[nodiscard]] const Campaign& campaign() const { return *campaign_; }

  void work_on(Target target) {
    constexpr int kMostFailuresInARow = 3;
    std::set<std::int64_t> failed;
    for (int in_a_row = 0; in_a_row < kMostFailuresInARow;) {
      std::optional<UnitRow> unit;
      try {
        unit = claim(failed);
        if (!unit) return;
        run(*unit, target);
        in_a_row = 0;
      } catch (const std::exception& error) {
        is_inside_run = false;
        log::warning("{}{}: {}", unit ? fmt::format("unit {} on ", unit->number) : "", target_name(target),
                     error.what());
        if (unit) failed.insert(unit->number);
        in_a_row = dynamic_cast<const WrongAnswerError*>(&error) != nullptr ? kMostFailuresInARow : in_a_row + 1;
      }
      const std::scoped_lock lock{mutex_};
      if (unit) claimed_.erase(unit->number);
      changed_.notify_all();
    }
  }

  void finish() {
    project_.merge_finished_units(name_);
    if (!referee_.waiting_units(name_, 1).empty())
      throw DeviceError{"some units could not be run here; the same command tries them again"};
    // A kill may have left the folders of units that are done.
    const std::unique_ptr<Campaign> latest = project_.campaign(name_);
    if (latest->row().state != CampaignState::kRunning || !project_.has_ended(*latest)) return;
    for (const fs::directory_entry& entry : fs::directory_iterator{campaign_->folder().work()}) {
      if (entry.is_directory()) fs::remove_all(entry);
    }
  }

 private:
  // Waits while other workers may still give a unit back, or finish one that others follow from.
  std::optional<UnitRow> claim(const std::set<std::int64_t>& failed) {
    std::unique_lock lock{mutex_};
    for (; signal_ == 0; changed_.wait(lock)) {
      project_.merge_finished_units(name_);
      for (const UnitRow& unit : referee_.waiting_units(name_, std::ssize(claimed_) + std::ssize(failed) + 1)) {
        if (!failed.contains(unit.number) && claimed_.insert(unit.number).second) return unit;
      }
      if (claimed_.empty()) break;
    }
    return std::nullopt;
  }

  void run(const UnitRow& row, Target& target) {
    const Stopwatch stopwatch;
    // After a `distrust`, another leg may have an earlier one's number.
    const std::string suffix = campaign_->policy().has_legs ? "-" + row.digest.substr(0, 8) : "";
    const fs::path folder = campaign_->folder().work() / (std::to_string(row.number) + suffix);
    create_folder(folder);
    write_file(folder / "unit.json", row.text);
    const std::optional<StartingState> state = StartingState::of(row);
    if (state) {
      const std::scoped_lock lock{mutex_};
      write_file(folder / state->file_name(), campaign_->bytes_of(*state));
    }
    is_inside_run = true;
    const std::unique_ptr<Unit> unit = load_unit(folder / "unit.json", [&](const std::string& file) {
      return (state && file == state->file_name() ? folder : campaign_->folder().data()) / file;
    });
    QuietHost host{folder, signal_, fmt::format("Unit {}", row.number)};
    Run run{*unit, name_, host, Run::Reuse::kAll};
    if (!run.result()) run.work(target, on_hang_);
    is_inside_run = false;
    if (!run.result()) return;

    Outputs outputs;
    for (std::size_t i = 0; const std::string& output : campaign_->kind().outputs()) {
      outputs[output] = ResultFile{folder / output, row.needs.output_bytes.at(i++)}.read();
    }
    const std::scoped_lock lock{mutex_};
    referee_.accept(name_, row.number, {std::move(outputs)});
    fs::remove_all(folder);
    log::info("Unit {} took {} on {}", row.number, format_duration(stopwatch.elapsed()), target_name(target));
  }

  Project project_;
  Referee referee_{project_};
  std::string name_;
  std::unique_ptr<Campaign> campaign_;  // only for what never changes
  const std::atomic<int>& signal_;
  Watchdog::OnHang on_hang_;
  std::mutex mutex_;  // guards the project and the claims
  std::condition_variable changed_;
  std::set<std::int64_t> claimed_;
};

}  // namespace

std::optional<std::string> without_details_of_runs(std::string_view line, log::Line kind) {
  const bool is_kept = !is_inside_run || kind == log::Line::kWarning || line.starts_with("Resuming");
  return is_kept ? std::optional{std::string{line}} : std::nullopt;
}

void run_locally(const fs::path& root, const std::string& name, const std::vector<std::string>& devices,
                 const std::atomic<int>& signal, const Watchdog::OnHang& on_hang) {
  LocalWorkers local{root, name, signal, on_hang};
  if (local.campaign().row().state != CampaignState::kRunning) {
    throw InputError{fmt::format("the campaign {} is not running; `resume` it first", name)};
  }
  create_folder(local.campaign().folder().work());
  const system::FolderLock lock{local.campaign().folder().work()};
  std::vector<std::jthread> workers;
  for (const Target& target : targets_for(devices)) {
    log::info("Working on {}", target_name(target));
    workers.emplace_back([&local, target] { local.work_on(target); });
  }
  workers.clear();
  if (signal == 0) local.finish();
}

}  // namespace burro::server
