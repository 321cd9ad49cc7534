#include "server/boinc/quorum.h"

#include <random>

#include "server/boinc/uploads.h"

namespace burro::server {
namespace {

std::optional<Json> checked_result(const IssuedJob& job, const ReturnedCopy& copy) try {
  return parse_result(job.read_checked(copy.uploads).at(std::string{kResultName}));
} catch (const WrongResult&) {
  return std::nullopt;
}

// As in BOINC, a host is proven by ten valid results in a row. With adaptive replication, one result in that many is
// still checked. BOINC counts only the checked ones, and we count all, so the chance has a floor.
bool may_stand_alone(const IssuedJob& job, const ReturnedCopy& copy) {
  constexpr std::int64_t kProof = 10;
  constexpr std::int64_t kLongestGap = 20;
  if (copy.valid_in_a_row < kProof) return false;
  const Policy policy = job.campaign->policy();
  const bool is_spared =
      policy.is_adaptive && copy.is_new && std::random_device{}() % std::min(copy.valid_in_a_row, kLongestGap) != 0;
  if (policy.copies > 1 && !is_spared) return false;
  const std::optional<Json> result = checked_result(job, copy);
  return result && !job.campaign->holds_record(*result);
}

}  // namespace

void require_quorum(Ledger& ledger, const IssuedJob& job, const ReturnedJob& returned, const ReturnedCopy& own) {
  const Volunteers volunteers = ledger.volunteers();
  const std::size_t copies = std::max<std::size_t>(job.campaign->policy().copies, 2);
  const auto vouches = [&](const ReturnedCopy& copy) { return volunteers.vouch_for({copy.contribution}); };
  const bool is_boincs_rule = copies == 2 && returned.quorum == 2;
  if (is_boincs_rule && std::all_of(returned.copies.begin(), returned.copies.end(), vouches)) return;

  std::map<std::string, std::vector<Contribution>> voters;  // by result
  std::map<std::string, const ReturnedCopy*> examples;
  std::vector<const ReturnedCopy*> heard;
  for (const ReturnedCopy& copy : returned.copies) {
    if (volunteers.with_id(copy.contribution.user).is_distrusted) continue;
    const Claim claim = job.claim_of(copy);
    voters[claim.result].push_back(claim.from);
    examples[claim.result] = heard.emplace_back(&copy);
  }
  const std::vector<Claim> earlier =
      job.unit ? ledger.claims().on(job.unit->campaign, job.unit->digest) : std::vector<Claim>{};
  for (const Claim& claim : earlier) voters[claim.result].push_back(claim.from);
  const bool is_alone = heard.size() == 1 && voters.size() == 1 && may_stand_alone(job, *heard.front());
  const std::size_t needed = is_alone ? 1 : copies;

  const Claim own_claim = job.claim_of(own);
  const std::size_t agreeing = volunteers.votes_of(voters[own_claim.result]);
  if (agreeing >= needed) return;
  for (const auto& [result, example] : examples) {
    if (volunteers.votes_of(voters[result]) < needed || !checked_result(job, *example)) continue;
    if (job.unit) ledger.claims().add(job.unit->campaign, job.unit->digest, own_claim);
    throw WrongResult{"enough trusted volunteers agree on another result" +
                      job.parting_text(job.read(own.uploads), job.read(example->uploads))};
  }
  throw UndecidedResult{fmt::format("it has {} of the {} volunteers that it needs", agreeing, needed)};
}

}  // namespace burro::server
