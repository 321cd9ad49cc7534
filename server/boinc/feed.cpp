#include "server/boinc/feed.h"

#include <bit>

#include "server/boinc/job_name.h"
#include "server/boinc/templates.h"
#include "server/boinc/tools.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "support/sha256.h"
#include "support/system.h"
#include "support/text.h"
#include "workunits/unit_file.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

// BOINC's cobblestones: 200 for a day at 1 GFLOP/s.
constexpr double kCreditPerFlop = 200 / 86400e9;
// BOINC sends a late copy to another host by itself, so only a job that outlasts several deadlines is lost.
constexpr int kDeadlinesUntilLost = 4;

std::int64_t seconds_since_1970() { return std::time(nullptr); }

class Feeder {
 public:
  Feeder(Project& project, const std::string& name)
      : project_{project},
        ledger_{project.ledger()},
        campaign_{project.campaign(name)},
        row_{campaign_->row()},
        outbox_{project.folder() / "_outbox"} {}

  void feed(std::int64_t jobs) {
    take_back_jobs();
    project_.merge_finished_units(row_.name);
    // Units go out in groups, because one call of create_work gives all its jobs the same limits.
    std::map<std::string, std::vector<UnitRow>> groups;
    for (UnitRow& unit : begin_issuing(jobs)) groups[input_template(unit) + output_template(unit)].push_back(unit);
    for (const auto& [templates, units] : groups) issue(units);
    if (row_.has_sticky_files && project_.has_ended(*project_.campaign(row_.name))) release_sticky_files();
  }

 private:
  [[nodiscard]] std::string job_of(const UnitRow& unit) const {
    return JobName{row_.name, unit.number, unit.serial}.text();
  }
  [[nodiscard]] std::string sticky_prefix() const { return fmt::format("burro_{}_data_", row_.name); }

  // Sets the unit's state, unless the assimilator has changed it since `seen` was read.
  void advance_state(const UnitRow& seen, UnitState state, const std::string& problem = "") {
    ledger_.transact([&] {
      UnitRow unit = ledger_.unit(row_.id, seen.number).value();
      if (unit.state != seen.state) return;
      unit.state = state;
      if (!problem.empty()) unit.problem = problem;
      ledger_.save(unit);
    });
  }

  void take_back_jobs() {
    const bool is_cancelled = row_.state == CampaignState::kCancelled;
    const UnitState afterwards = is_cancelled ? UnitState::kCancelled : UnitState::kWaiting;
    // A crash left these units, with or without a job. If one ends up with two jobs, the first result counts.
    for (const UnitRow& unit : ledger_.units(row_.id, UnitState::kIssuing)) advance_state(unit, afterwards);
    for (const UnitRow& unit : ledger_.units(row_.id, UnitState::kIssued)) {
      if (!is_cancelled && unit.due > seconds_since_1970()) continue;
      try {
        run_tool(project_.root(), {"cancel_jobs", "--name", job_of(unit)});
      } catch (const DiskError& error) {
        log::warning("{}", error.what());  // BOINC may have lost it
      }
      advance_state(unit, afterwards, is_cancelled ? "" : job_of(unit) + " never came back");
    }
    if (is_cancelled) project_.set_state(row_.name, CampaignState::kCancelled);
  }

  // A job's name is on record before BOINC hears of it.
  std::vector<UnitRow> begin_issuing(std::int64_t jobs) {
    const Seconds patience = kDeadlinesUntilLost * campaign_->policy().deadline;
    std::vector<UnitRow> units;
    ledger_.transact([&] {
      const std::int64_t out =
          ledger_.count(row_.id, UnitState::kIssued) + ledger_.count(row_.id, UnitState::kAuditing);
      units = project_.waiting_units(row_.name, jobs - out);
      for (UnitRow& unit : units) {
        unit.state = UnitState::kIssuing;
        ++unit.serial;
        unit.due = seconds_since_1970() + static_cast<std::int64_t>(patience.count());
        ledger_.save(unit);
      }
      if (!units.empty() && !units.front().files.empty()) note_sticky_files(true);
    });
    return units;
  }

  [[nodiscard]] std::string installed_template(std::string_view suffix) const {
    const fs::path path = project_.root() / "templates" / fmt::format("{}_{}", campaign_->kind().app_name(), suffix);
    if (!file_exists(path)) throw InputError{fmt::format("{} is missing; run `burro-project install`", path.string())};
    return read_file(path, kMaxUnitBytes);
  }

  [[nodiscard]] std::string input_template(const UnitRow& unit) const {
    // Every task needs memory for the program, its drivers and their compilers, and disk for its copy in the slot.
    constexpr std::uint64_t kMemoryOfAnyTask = 600 << 20;
    constexpr std::uint64_t kDiskOfAnyTask = 200 << 20;
    const Policy policy = campaign_->policy();
    std::uint64_t disk = kDiskOfAnyTask + 3 * unit.needs.checkpoint_bytes;
    for (const std::uint64_t bytes : unit.needs.output_bytes) disk += 2 * bytes;
    std::vector<TemplateValues> files;
    for (const std::string& file : unit.files) {
      files.push_back({{"NUMBER", std::to_string(files.size() + 1)}, {"NAME", file}});
      disk += fs::file_size(campaign_->folder().data() / file);
    }
    // The client aborts a task at MOST_FLOPS, judged by a GPU's peak speed, which small jobs never come near.
    return filled(installed_template("in"),
                  {{"FLOPS", fmt::format("{:.4g}", unit.needs.flops)},
                   {"MOST_FLOPS", fmt::format("{:.4g}", 1000 * unit.needs.flops + 1e16)},
                   {"MEMORY", std::to_string(kMemoryOfAnyTask + unit.needs.memory_bytes)},
                   {"DISK", std::to_string(disk)},
                   {"DEADLINE", fmt::format("{:.0f}", policy.deadline.count())},
                   {"COPIES", std::to_string(policy.copies)}},
                  files);
  }

  // Output templates stay in `templates`, so sizes are rounded up to keep them few. The 1/64 allows for gzip's
  // overhead.
  [[nodiscard]] std::string output_template(const UnitRow& unit) const {
    TemplateValues values;
    for (const std::uint64_t bytes : unit.needs.output_bytes) {
      const std::string key = fmt::format("OUTPUT_{}", values.size());
      values[key] = std::to_string(std::bit_ceil(bytes + bytes / 64));
    }
    return filled(installed_template("out"), values);
  }

  void issue(const std::vector<UnitRow>& units) {
    const fs::path staged = outbox_ / "files";
    fs::remove_all(staged);
    create_folder(staged);
    std::string sticky_files;
    for (const std::string& file : units.front().files) {
      const std::string name = sticky_prefix() + file;
      sticky_files += " " + name;
      if (!file_exists(download_path(name) += ".md5")) fs::copy_file(campaign_->folder().data() / file, staged / name);
    }
    std::string lines;
    for (const UnitRow& unit : units) {
      write_file(staged / (job_of(unit) + ".json"), unit.text);
      lines += fmt::format("--wu_name {0} {0}.json{1}\n", job_of(unit), sticky_files);
    }
    run_tool(project_.root(), {"stage_file_native", staged.string()});

    const std::string outputs = output_template(units.front());
    const fs::path outputs_path = fmt::format("templates/burro_{}_out", sha256(outputs).substr(0, 16));
    write_file(project_.root() / outputs_path, outputs);
    write_file(outbox_ / "in", input_template(units.front()));
    write_file(outbox_ / "jobs", lines);
    run_tool(project_.root(),
             {"create_work", "--appname", campaign_->kind().app_name(), "--stdin", "--wu_template",
              (outbox_ / "in").lexically_relative(project_.root()).string(), "--result_template", outputs_path.string(),
              "--credit", fmt::format("{:.4g}", std::max(kCreditPerFlop * units.front().needs.flops, 0.01))},
             outbox_ / "jobs");
    ledger_.transact([&] {
      for (const UnitRow& unit : units) advance_state(unit, UnitState::kIssued);
    });
    log::info("{}: made {} {}", row_.name, units.size(), units.size() == 1 ? "job" : "jobs");
  }

  [[nodiscard]] fs::path download_path(const std::string& name) const {
    return project_.root() / trimmed(run_tool(project_.root(), {"dir_hier_path", name}));
  }

  // The scheduler tells clients to delete the sticky files that match a pattern in config.xml.
  void note_sticky_files(bool are_wanted) {
    CampaignRow row = project_.campaign(row_.name)->row();
    if (row.has_sticky_files == are_wanted) return;
    const install::XmlFile settings{project_.root() / "config.xml", "boinc"};
    pugi::xml_node config = settings.root().child("config");
    const std::string pattern = fmt::format("^{}", sticky_prefix());
    config.remove_child(config.find_child([&](pugi::xml_node node) { return node.child_value() == pattern; }));
    if (!are_wanted) config.append_child("file_delete_regex").text() = pattern.c_str();
    save_settings(settings);
    row.has_sticky_files = are_wanted;
    ledger_.save(row);
  }

  void release_sticky_files() {
    for (const fs::path& file : fs::directory_iterator{campaign_->folder().data()}) {
      fs::path staged = download_path(sticky_prefix() + file.filename().string());
      remove_file(fs::path{staged} += ".md5");
      remove_file(staged);
    }
    ledger_.transact([&] { note_sticky_files(false); });
    log::info("{} has ended, so volunteers' clients will delete its data", row_.name);
  }

  Project& project_;
  Ledger& ledger_;
  std::unique_ptr<Campaign> campaign_;
  CampaignRow row_;  // as it was at the start
  fs::path outbox_;
};

}  // namespace

void feed(Project& project, std::int64_t jobs) {
  require_boinc_project(project.root());
  create_folder(project.folder() / "_outbox");
  const system::FolderLock lock{project.folder() / "_outbox"};
  std::exception_ptr trouble;
  for (const std::string& name : project.campaign_names()) {
    try {
      Feeder{project, name}.feed(jobs);
    } catch (const std::exception& error) {
      if (!trouble) {
        trouble = std::current_exception();
      } else {
        log::warning("{}: {}", name, error.what());
      }
    }
  }
  if (trouble) std::rethrow_exception(trouble);
}

}  // namespace burro::server
