#include "server/boinc/quorum.h"

#include <random>

#include "server/boinc/uploads.h"
#include "support/sha256.h"

namespace burro::server {
namespace {

// As in BOINC, a host is proven by ten valid results in a row, and one result in that many is still checked. BOINC
// counts only the checked ones, and we count all, so the chance has a floor.
bool may_go_unchecked(const ReturnedCopy& copy) {
  constexpr std::int64_t kProof = 10;
  constexpr std::int64_t kLongestGap = 20;
  std::random_device random;
  return copy.is_new && copy.valid_in_a_row >= kProof && random() % std::min(copy.valid_in_a_row, kLongestGap) != 0;
}

// It is empty if the uploads cannot be read.
std::string fingerprint_of(const IssuedJob& job, const ReturnedCopy& copy) try {
  std::string digests;
  for (const auto& [name, bytes] : job.read(copy.uploads)) digests += sha256(bytes);
  return digests;
} catch (const WrongResult&) {
  return "";
}

bool passes(const IssuedJob& job, const ReturnedCopy& copy, Auditor& auditor) try {
  job.audit(job.read_checked(copy.uploads), auditor);
  return true;
} catch (const WrongResult&) {
  return false;
}

}  // namespace

void require_quorum(Project& project, const IssuedJob& job, const ReturnedJob& returned, const ReturnedCopy& own,
                    Auditor& auditor) {
  const Policy policy = job.campaign->policy();
  const std::set<std::int64_t> distrusted = project.ledger().volunteers().distrusted();
  const auto is_trusted = [&](const ReturnedCopy& copy) { return !distrusted.contains(copy.contribution.user); };
  const bool may_stand_alone = policy.is_adaptive && returned.copies.size() == 1 && may_go_unchecked(own);
  const std::uint64_t needed = may_stand_alone ? 1 : policy.copies;
  const bool is_boincs_rule = needed <= 2 && static_cast<std::int64_t>(needed) == returned.quorum;
  if (is_boincs_rule && std::all_of(returned.copies.begin(), returned.copies.end(), is_trusted)) return;

  std::map<std::string, std::set<std::int64_t>> voters;
  std::map<std::string, const ReturnedCopy*> examples;
  for (const ReturnedCopy& copy : returned.copies) {
    if (!is_trusted(copy)) continue;
    const std::string fingerprint = fingerprint_of(job, copy);
    voters[fingerprint].insert(copy.contribution.user);
    examples[fingerprint] = &copy;
  }
  const std::size_t agreeing = voters[fingerprint_of(job, own)].size();
  if (agreeing >= needed) return;
  for (const auto& [fingerprint, users] : voters) {
    require_claim(users.size() < needed || !passes(job, *examples.at(fingerprint), auditor),
                  "enough trusted volunteers agree on another result");
  }
  throw UndecidedResult{fmt::format("it has {} of the {} trusted volunteers that it needs", agreeing, needed)};
}

}  // namespace burro::server
