#include "server/boinc/uploads.h"

#include <fmt/ranges.h>

#include "server/boinc/quorum.h"
#include "server/project/referee.h"
#include "support/errors.h"
#include "support/log.h"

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

const ReturnedCopy* copy_with(const std::vector<ReturnedCopy>& copies, const Paths& uploads) {
  const auto found =
      std::ranges::find_if(copies, [&](const ReturnedCopy& copy) { return is_copy_with(copy, uploads); });
  return found == copies.end() ? nullptr : &*found;
}

// The feed keeps profiles up to date. This names a newcomer meanwhile.
void note_newcomer(Ledger& ledger, const Contribution& copy) {
  if (!ledger.volunteers().knows(copy.user)) ledger.volunteers().note_profile(copy.user, copy.profile);
}

// BOINC lets a host upload a file again after its validation, so the valid copies are compared once more.
Delivery delivery_of(Ledger& ledger, const IssuedJob& job, const ReturnedJob& returned, const Paths& uploads) {
  Delivery delivery{.outputs = job.read_checked(uploads), .serial = job.name.serial};
  for (const ReturnedCopy& copy : returned.copies) {
    if (!copy.is_valid) continue;
    require_claim(is_copy_with(copy, uploads) || job.read(copy.uploads) == delivery.outputs,
                  "one of its copies has changed since they were compared");
    note_newcomer(ledger, copy.contribution);
    delivery.contributions.push_back(copy.contribution);
  }
  for (const ReturnedCopy& copy : returned.outvoted) {
    note_newcomer(ledger, copy.contribution);
    delivery.outvoted.push_back(job.claim_of(copy));
  }
  return delivery;
}

// A copy that comes after its job was decided is held to what we stored, since the chosen copy may be false, or
// replaced by its host. Until the assimilator has stored that one, it is all that there is.
void judge_late_copy(Project& project, const IssuedJob& job, const ReturnedJob& returned, const ReturnedCopy& late) {
  const Claim claim = job.claim_of(late);
  const Referee::Reception reception = Referee{project}.weigh_late_copy(job.name.campaign, job.name.unit, claim);
  require_claim(reception != Referee::Reception::kOutvoted, "more volunteers agree on another result");
  const auto confirms = [&](const ReturnedCopy& copy) {
    return copy.is_valid && job.claim_of(copy).result == claim.result;
  };
  if (reception == Referee::Reception::kAgrees || std::ranges::any_of(returned.copies, confirms)) return;
  throw UndecidedResult{"it differs from the job's chosen copy; a further one will decide"};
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
  const ReturnedCopy* own = copy_with(returned.copies, uploads);
  // BOINC asks about the job's chosen copy again for each late one, and would blame the late one for a "no".
  if ((own != nullptr && own->is_valid) || copy_with(returned.outvoted, uploads) != nullptr) return;
  if (own != nullptr) note_newcomer(project.ledger(), own->contribution);
  try {
    std::ignore = job.read_checked(uploads);
  } catch (const RefutedResult& error) {
    if (own == nullptr) throw;
    Referee{project}.refute(own->contribution);
    throw WrongResult{
        fmt::format("{}; it came from user {}, host {}", error.what(), own->contribution.user, own->contribution.host)};
  }
  if (!job.campaign || own == nullptr) return;
  if (!returned.has_valid_result) return require_quorum(project.ledger(), job, returned, *own);
  if (job.unit) judge_late_copy(project, job, returned, *own);
}

void compare(Project& project, const Paths& uploads) {
  const IssuedJob job = job_of_upload(project, uploads);
  if (job.unit && copies_of(project, job).has_valid_result) return;  // validate() has judged the late one
  const auto middle = uploads.begin() + std::ssize(uploads) / 2;
  const Outputs first = job.read({uploads.begin(), middle});
  const Outputs second = job.read({middle, uploads.end()});
  if (first != second) throw WrongResult{"the copies differ" + job.parting_text(first, second)};
}

void assimilate(Project& project, const Paths& uploads) {
  const std::string name = uploads.at(0).filename().string();
  const std::optional<IssuedJob> job = IssuedJob::called(project, name);
  if (!job || !job->campaign) return log::warning("{}", stranger_warning(name));
  const ReturnedJob returned = copies_of(project, *job);
  try {
    Referee{project}.accept(job->name.campaign, job->name.unit, delivery_of(project.ledger(), *job, returned, uploads));
  } catch (const WrongResult& error) {
    const std::string problem = fmt::format("the result of {} is wrong: {}", job->name.text(), error.what());
    if (!job->unit) return log::warning("{}", problem);
    project.note_failed_job(job->name.campaign, job->name.unit, job->name.serial, problem, Project::Blame::kVolunteer);
  }
}

void assimilate_failure(Project& project, const std::string& job_name, unsigned error_mask) {
  constexpr unsigned kCancelled = 16;
  const std::optional<IssuedJob> job = IssuedJob::called(project, job_name);
  if (!job || !job->unit) return log::warning("{}", stranger_warning(job_name));
  project.note_failed_job(job->name.campaign, job->name.unit, job->name.serial,
                          fmt::format("{}: {}", job_name, reasons_in(error_mask)),
                          (error_mask & kCancelled) != 0 ? Project::Blame::kNobody : Project::Blame::kUnit);
}

}  // namespace burro::server
