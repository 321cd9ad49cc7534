#include "server/boinc/uploads.h"

#include <fmt/ranges.h>

#include "server/boinc/job_name.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"
#include "worker/kinds.h"
#include "workunits/result.h"

namespace burro::server {
namespace {

struct IssuedJob {
  JobName name;
  UnitRow unit;
  std::vector<std::string> outputs;
};

IssuedJob job_called(Project& project, const std::string& text) {
  const std::optional<JobName> name = JobName::parse(text);
  const std::optional<CampaignRow> campaign = name ? project.ledger().campaign(name->campaign) : std::nullopt;
  const std::optional<UnitRow> unit = campaign ? project.ledger().unit(campaign->id, name->unit) : std::nullopt;
  require_claim(unit && name->serial <= unit->serial, excerpt(text) + " belongs to no job of a campaign");
  return {*name, *unit, project.campaign(name->campaign)->kind().outputs()};
}

ResultFiles files_of(const IssuedJob& job, const Paths& uploads) {
  require_claim(uploads.size() == job.outputs.size(),
                fmt::format("it has {} files, and needs {}", uploads.size(), job.outputs.size()));
  ResultFiles files;
  for (std::size_t i = 0; i < uploads.size(); ++i) {
    // A volunteer can withhold a file, but not its folder.
    if (!file_exists(std::filesystem::absolute(uploads[i]).parent_path())) {
      throw DiskError{"read", uploads[i], "its folder is missing"};
    }
    files[job.outputs[i]] = {uploads[i], job.unit.needs.output_bytes.at(i)};
  }
  return files;
}

Outputs contents_of(const ResultFiles& files) try {
  Outputs outputs;
  for (const auto& [name, file] : files) outputs[name] = file.read();
  return outputs;
} catch (const InputError& error) {
  throw WrongResult{error.what()};
}

Outputs checked_outputs(const IssuedJob& job, const Paths& uploads) try {
  const ResultFiles files = files_of(job, uploads);
  Outputs outputs = contents_of(files);
  const std::string& text = outputs.at(std::string{kResultName});
  const Json result = parse_result(text);
  require_claim(unit_digest(result.at("unit")) == job.unit.digest, "it answers another unit than the one issued");
  check_result(result, text, files);
  return outputs;
} catch (const InputError& error) {
  throw WrongResult{error.what()};
}

std::string reasons_in(unsigned error_mask) {
  constexpr std::array kReasons{"no host could take it",  "too many hosts failed", "its copies never agreed",
                                "it had too many copies", "it was cancelled",      "it had no valid result"};
  std::vector<std::string_view> reasons;
  for (std::size_t bit = 0; bit < kReasons.size(); ++bit) {
    if ((error_mask >> bit & 1U) != 0) reasons.emplace_back(kReasons.at(bit));
  }
  return reasons.empty() ? "it failed" : fmt::format("{}", fmt::join(reasons, ", and "));
}

}  // namespace

void validate(Project& project, const Paths& uploads) {
  checked_outputs(job_called(project, uploads.at(0).filename().string()), uploads);
}

void compare(Project& project, const Paths& uploads) {
  const IssuedJob job = job_called(project, uploads.at(0).filename().string());
  const auto middle = uploads.begin() + std::ssize(uploads) / 2;
  require_claim(
      contents_of(files_of(job, {uploads.begin(), middle})) == contents_of(files_of(job, {middle, uploads.end()})),
      "the copies differ");
}

void assimilate(Project& project, const Paths& uploads) try {
  const IssuedJob job = job_called(project, uploads.at(0).filename().string());
  try {
    project.accept(job.name.campaign, job.name.unit, job.name.serial, checked_outputs(job, uploads));
  } catch (const WrongResult& error) {
    project.note_failed_job(job.name.campaign, job.name.unit, job.name.serial,
                            fmt::format("the result of {} is wrong: {}", job.name.text(), error.what()));
  }
} catch (const WrongResult& error) {
  log::warning("{}", error.what());
}

void assimilate_failure(Project& project, const std::string& job_name, unsigned error_mask) try {
  const JobName name = job_called(project, job_name).name;
  project.note_failed_job(name.campaign, name.unit, name.serial,
                          fmt::format("{}: {}", job_name, reasons_in(error_mask)));
} catch (const WrongResult& error) {
  log::warning("{}", error.what());
}

}  // namespace burro::server
