#include "server/boinc/uploads.h"

#include <fmt/ranges.h>

#include "server/boinc/quorum.h"
#include "server/boinc/settings.h"
#include "support/errors.h"
#include "support/log.h"
#include "support/sha256.h"

namespace burro::server {
namespace {

std::string stranger_warning(const std::string& name) { return excerpt(name) + " belongs to no job of a campaign"; }

// The server names an upload, so a name that we do not know is no fault of the volunteer.
IssuedJob job_of_upload(Project& project, const Paths& uploads) {
  const std::string name = uploads.at(0).filename().string();
  std::optional<IssuedJob> job = IssuedJob::called(project, name);
  if (!job) throw MachineError{stranger_warning(name)};
  return std::move(*job);
}

ReturnedJob copies_of(const Project& project, const IssuedJob& job) {
  std::optional<BoincDatabase> database = BoincDatabase::of(project.root());
  return database ? database->returned_job(job.name) : ReturnedJob{};
}

bool is_copy_with(const ReturnedCopy& copy, const Paths& uploads) {
  return !copy.uploads.empty() && copy.uploads.front().filename() == uploads.front().filename();
}

// A leg's state may have been deleted since, but the result has its digest.
bool is_stored_result(const IssuedJob& job, const Outputs& outputs) {
  return job.unit && job.unit->state == UnitState::kDone &&
         job.campaign->results().has(job.unit->digest, kResultName) &&
         std::all_of(outputs.begin(), outputs.end(), [&](const auto& output) {
           ResultStore& store = job.campaign->results();
           return !store.has(job.unit->digest, output.first) ||
                  store.read(job.unit->digest, output.first) == output.second;
         });
}

// It is empty if the kind cannot tell, or a copy is no result.
std::string parting_text(const IssuedJob& job, const Outputs& one, const Outputs& other) try {
  const auto find = job.campaign ? job.campaign->kind().checker.first_difference : nullptr;
  const std::string name{kResultName};
  return find != nullptr ? ": they part " + find(parse_result(one.at(name)), parse_result(other.at(name))) : "";
} catch (const InputError&) {
  return "";
} catch (const Json::exception&) {
  return "";
}

// BOINC lets a host upload a file again after its validation, so the valid copies are compared once more.
Delivery delivery_of(Project& project, const IssuedJob& job, const ReturnedJob& returned, const Paths& uploads) {
  Delivery delivery{job.read_checked(uploads), {.finished = seconds_since_1970()}, job.name.serial};
  for (const ReturnedCopy& copy : returned.copies) {
    if (!copy.is_valid) continue;
    require_claim(is_copy_with(copy, uploads) || job.read(copy.uploads) == delivery.outputs,
                  "one of its copies has changed since they were compared");
    delivery.provenance.contributions.push_back(copy.contribution);
  }
  // The validator has audited it, unless that was before an upgrade or a restore.
  const std::string digest = sha256(delivery.outputs.at(std::string{kResultName}));
  delivery.provenance.needs_audit =
      job.is_audited() && project.ledger().verdict(job.campaign->row().id, job.name.unit, digest) != "";
  return delivery;
}

void audit_uploads(Project& project, BoincDatabase& database, Auditor& auditor) {
  for (const JobName& name : database.jobs_awaiting_validator()) {
    const std::optional<IssuedJob> job = IssuedJob::called(project, name.text());
    if (!job || !job->is_audited()) continue;
    const ReturnedJob returned = database.returned_job(name);
    if (returned.has_valid_result) continue;
    for (const ReturnedCopy& copy : returned.copies) {
      if (project.ledger().volunteers().are_all_distrusted({copy.contribution})) continue;
      try {
        // Reading costs much less than checking, and the validator may be far behind.
        if (auditor.has_verdict_on(*job->campaign, name.unit, job->read(copy.uploads).at(std::string{kResultName})))
          continue;
        job->audit(job->read_checked(copy.uploads), auditor);
      } catch (const WrongResult& error) {
        log::detail("{}: {}", name.text(), error.what());  // the validator will find the same
      }
    }
  }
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
  const IssuedJob job = job_of_upload(project, uploads);
  const ReturnedJob returned = copies_of(project, job);
  const auto own = std::find_if(returned.copies.begin(), returned.copies.end(),
                                [&](const ReturnedCopy& copy) { return is_copy_with(copy, uploads); });
  // BOINC asks about the valid copy again for each late one, and would blame the late one for a "no".
  if (own != returned.copies.end() && own->is_valid) return;
  try {
    const Outputs outputs = job.read_checked(uploads);
    if (returned.has_valid_result) return;  // a late copy need only pass compare()
    const AuditSettings settings = job.is_audited() ? audit_settings_of(project.root()) : AuditSettings{};
    Auditor auditor{project, settings.device, settings.share};
    // The quorum comes first, so that a distrusted user cannot keep the audits busy.
    if (job.campaign && own != returned.copies.end()) require_quorum(project, job, returned, *own, auditor);
    job.audit(outputs, auditor);
  } catch (const WrongResult& error) {
    if (own == returned.copies.end()) throw;
    project.ledger().volunteers().note_refuted(own->contribution.user, own->contribution.user_name);
    throw WrongResult{fmt::format("{}; it came from {}", error.what(), contributors_text({own->contribution}))};
  }
}

void compare(Project& project, const Paths& uploads) {
  const IssuedJob job = job_of_upload(project, uploads);
  const auto middle = uploads.begin() + std::ssize(uploads) / 2;
  const Outputs first = job.read({uploads.begin(), middle});
  // A late copy comes first. It is held to what we stored, since the valid copy's host may have replaced its upload.
  if (is_stored_result(job, first) && copies_of(project, job).has_valid_result) return;
  const Outputs second = job.read({middle, uploads.end()});
  if (first != second) throw WrongResult{"the copies differ" + parting_text(job, first, second)};
}

void assimilate(Project& project, const Paths& uploads) {
  const std::string name = uploads.at(0).filename().string();
  const std::optional<IssuedJob> job = IssuedJob::called(project, name);
  if (!job || !job->campaign) return log::warning("{}", stranger_warning(name));
  const ReturnedJob returned = copies_of(project, *job);
  try {
    project.accept(job->name.campaign, job->name.unit, delivery_of(project, *job, returned, uploads));
    for (const Contribution& one : returned.outvoted)
      project.ledger().volunteers().note_refuted(one.user, one.user_name);
  } catch (const WrongResult& error) {
    const std::string problem = fmt::format("the result of {} is wrong: {}", job->name.text(), error.what());
    if (!job->unit) return log::warning("{}", problem);
    project.note_failed_job(job->name.campaign, job->name.unit, job->name.serial, problem, Project::Blame::kVolunteer);
  }
}

void assimilate_failure(Project& project, const std::string& job_name, unsigned error_mask) {
  const std::optional<IssuedJob> job = IssuedJob::called(project, job_name);
  if (!job || !job->unit) return log::warning("{}", stranger_warning(job_name));
  project.note_failed_job(job->name.campaign, job->name.unit, job->name.serial,
                          fmt::format("{}: {}", job_name, reasons_in(error_mask)), Project::Blame::kUnit);
}

void audit_waiting_results(Project& project, const std::string& device, double share) {
  Auditor auditor{project, device, share};
  for (std::int64_t before = -1; std::exchange(before, auditor.audits()) != auditor.audits();) {
    auditor.audit_stored_results();
    if (std::optional<BoincDatabase> database = BoincDatabase::of(project.root()))
      audit_uploads(project, *database, auditor);
  }
}

}  // namespace burro::server
