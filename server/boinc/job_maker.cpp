#include "server/boinc/job_maker.h"

#include <bit>
#include <regex>

#include "server/boinc/staging_record.h"
#include "server/boinc/sticky_files.h"
#include "server/boinc/templates.h"
#include "server/boinc/tools.h"
#include "support/gzip.h"
#include "support/log.h"
#include "support/sha256.h"
#include "workunits/unit_file.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

// BOINC's cobblestones are 200 for a day at 1 GFLOP/s. The reference core counts as 12 GFLOP/s.
constexpr double kCreditPerCoreSecond = 100.0 / 3600;

// A unit that has had a job before is among those that hold its campaign back. The scheduler prefers the higher number.
int boinc_priority_of(const UnitRow& unit) { return unit.serial > 1 ? 1 : 0; }

// The host's memory that a job claims. BOINC sends it to no host with less, and a client sets that much aside until it
// has measured the task. docs/queues.md has the measurements.
// A queue for any device needs the larger of the two figures.
std::uint64_t memory_bound(const Needs& needs, std::string_view queue) {
  constexpr std::uint64_t kProgram = 16 << 20;
  constexpr std::uint64_t kDriverAndItsCompiler = 384 << 20;
  const std::uint64_t on_cpu = needs.memory_bytes;
  const std::uint64_t on_gpu = kDriverAndItsCompiler + needs.memory_beside_gpu_bytes.value_or(needs.memory_bytes);
  return kProgram + (queue == kCpusOnly ? on_cpu : queue == kAnyDevice ? std::max(on_cpu, on_gpu) : on_gpu);
}

std::string job_of(const Campaign& campaign, const UnitRow& unit) {
  return JobName::of(campaign.row().name, unit).text();
}

// BOINC may remember jobs that a ledger from a backup does not, and refuses a name that it has.
void choose_unused_serials(BoincDatabase& database, const Campaign& campaign, std::vector<UnitRow>& units) {
  for (UnitRow& unit : units) ++unit.serial;
  for (bool has_clash = true; has_clash;) {
    std::vector<std::string> names;
    for (const UnitRow& unit : units) names.push_back(job_of(campaign, unit));
    const std::set<std::string> used = database.names_in_use(names);
    for (UnitRow& unit : units) unit.serial += used.contains(job_of(campaign, unit)) ? 1 : 0;
    has_clash = !used.empty();
  }
}

// Drops the units whose state another process has changed.
void advance_units(Ledger& ledger, std::vector<UnitRow>& units, UnitState next) {
  std::vector<UnitRow> advanced;
  ledger.transact([&] {
    for (UnitRow& unit : units) {
      std::optional<UnitRow> stored = ledger.unit(unit.campaign, unit.number);
      if (!stored || stored->state != unit.state) continue;
      stored->state = unit.state = next;
      stored->serial = unit.serial;
      stored->out_since = 0;
      ledger.save(*stored);
      advanced.push_back(std::move(unit));
    }
  });
  units = std::move(advanced);
}

std::string installed_template(const Project& project, const Campaign& campaign, std::string_view suffix) {
  const fs::path path = project.root() / "templates" / fmt::format("{}_{}", campaign.kind().app_name(), suffix);
  if (!file_exists(path)) throw InputError{fmt::format("{} is missing; run `burro-project install`", path.string())};
  return read_file(path, kMaxUnitBytes);
}

std::string input_template(const Project& project, const Campaign& campaign, const UnitRow& unit) {
  // Every task needs disk for the program's copy in the slot.
  constexpr std::uint64_t kDiskOfAnyTask = 200 << 20;
  const Policy policy = campaign.policy();
  std::uint64_t disk = kDiskOfAnyTask + 3 * unit.needs.checkpoint_bytes;
  for (const std::uint64_t bytes : unit.needs.output_bytes) disk += 2 * bytes;
  std::vector<TemplateValues> files;
  for (const std::string& file : unit.files) {
    files.push_back(
        {{"NUMBER", std::to_string(files.size() + 1)}, {"NAME", file}, {"KEEPING", "<sticky/>\n    <no_delete/>"}});
    disk += fs::file_size(campaign.folder().data() / file);
  }
  if (const std::optional<StartingState> state = StartingState::of(unit)) {
    files.push_back({{"NUMBER", std::to_string(files.size() + 1)}, {"NAME", state->file_name()}, {"KEEPING", ""}});
    disk += unit.needs.output_bytes.back();
  }
  // The client aborts a task at MOST_FLOPS, judged by a GPU's peak speed, which small jobs never come near.
  return filled(installed_template(project, campaign, "in"),
                {{"FLOPS", fmt::format("{:.4g}", unit.needs.flops)},
                 {"MOST_FLOPS", fmt::format("{:.4g}", 1000 * unit.needs.flops + 1e16)},
                 {"MEMORY", std::to_string(memory_bound(unit.needs, unit.queue))},
                 {"DISK", std::to_string(disk)},
                 {"DEADLINE", fmt::format("{:.0f}", policy.deadline.count())},
                 {"COPIES", std::to_string(policy.is_adaptive ? 1 : policy.copies)}},
                files);
}

// Output templates stay in `templates`, so sizes are rounded up to keep them few. The 1/64 allows for gzip's
// overhead.
std::string output_template(const Project& project, const Campaign& campaign, const UnitRow& unit) {
  TemplateValues values;
  for (const std::uint64_t bytes : unit.needs.output_bytes) {
    const std::string key = fmt::format("OUTPUT_{}", values.size());
    values[key] = std::to_string(std::bit_ceil(bytes + bytes / 64));
  }
  // BOINC signs an upload only if a bare newline follows this tag, and an operator may have saved the template with
  // CRLF.
  return std::regex_replace(filled(installed_template(project, campaign, "out"), values),
                            std::regex{R"(<file_info>\s*)"}, "<file_info>\n");
}

void create_work(Project& project, const Campaign& campaign, const fs::path& outbox,
                 const std::vector<UnitRow>& units) {
  const UnitRow& first = units.front();
  const fs::path staging = outbox / "files";
  fs::remove_all(staging);
  create_folder(staging);
  offer_sticky_files(project, campaign, first.files, staging);
  std::string sticky_files;
  for (const std::string& file : first.files) sticky_files += " " + sticky_name(campaign, file);
  // Each job has its own copy of a state, so that BOINC deletes it with the job.
  const std::optional<StartingState> state = StartingState::of(first);
  const std::string packed = state ? gzipped(campaign.bytes_of(*state), kHuffmanOnly) : "";
  const StagingRecord record{outbox};
  std::string lines;
  for (const UnitRow& unit : units) {
    const std::string job = job_of(campaign, unit);
    write_file(staging / (job + ".json"), unit.text);
    const std::string state_name = state ? fmt::format("{}_{}.gz", job, state->file_name()) : "";
    if (state) {
      record.add(job, state_name);
      write_file(staging / state_name, packed);
    }
    lines += fmt::format("--wu_name {0} --priority {1} {0}.json{2}{3}\n", job, boinc_priority_of(unit), sticky_files,
                         state ? " " + state_name : "");
  }
  run_tool(project.root(), {"stage_file_native", staging.string()});

  const std::string outputs = output_template(project, campaign, first);
  const fs::path outputs_path = fmt::format("templates/burro_{}_out", sha256(outputs).substr(0, 16));
  write_file(project.root() / outputs_path, outputs);
  write_file(outbox / "in", input_template(project, campaign, first));
  write_file(outbox / "jobs", lines);
  run_tool(project.root(),
           {"create_work", "--appname", campaign.kind().app_name(first.queue), "--stdin", "--wu_template",
            (outbox / "in").lexically_relative(project.root()).string(), "--result_template", outputs_path.string(),
            "--credit", fmt::format("{:.4g}", std::max(kCreditPerCoreSecond * first.needs.core_seconds, 0.01))},
           outbox / "jobs");
  if (state) {
    for (const UnitRow& unit : units) record.confirm(job_of(campaign, unit));
  }
  log::info("{}: made {} {} for {}", campaign.row().name, units.size(), units.size() == 1 ? "job" : "jobs",
            campaign.kind().app_name(first.queue));
}

}  // namespace

void make_jobs(Project& project, BoincDatabase& database, const Campaign& campaign, const fs::path& outbox,
               std::vector<UnitRow> units) {
  if (units.empty()) return;
  choose_unused_serials(database, campaign, units);
  advance_units(project.ledger(), units, UnitState::kIssuing);  // a job's name is on record before BOINC hears of it
  // One call of create_work gives all its jobs the same limits and credit.
  std::map<std::string, std::vector<UnitRow>> groups;
  for (UnitRow& unit : units) {
    unit.files = campaign.files_read_by(unit);
    const Needs& needs = unit.needs;
    const Json likeness{unit.queue,
                        unit.files,
                        StartingState::of(unit).value_or(StartingState{}).digest,
                        needs.flops,
                        needs.core_seconds,
                        memory_bound(needs, unit.queue),
                        needs.checkpoint_bytes,
                        needs.output_bytes};
    groups[likeness.dump()].push_back(unit);
  }
  for (auto& [likeness, group] : groups) {
    create_work(project, campaign, outbox, group);
    advance_units(project.ledger(), group, UnitState::kIssued);
  }
}

}  // namespace burro::server
