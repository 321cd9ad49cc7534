#include "server/campaigns/range/parts.h"

#include <fmt/core.h>

#include <numeric>

#include "server/campaigns/range/candidates.h"
#include "support/errors.h"
#include "worker/jobs/collatz/spelling.h"
#include "workunits/collatz_yield.h"

namespace burro::server {
namespace {

constexpr std::array kKeysOfSizes{"parts", "unit_minutes", "device", "cpu_parts", "cpu_unit_minutes"};

// The description, with the sizes that the campaign has now in place of its own.
Json with_sizes_of(const Json& progress, Json description) {
  for (const char* key : kKeysOfSizes) description.erase(key);
  description.update({{"parts", progress.at("parts")}, {"cpu_parts", progress.at("cpu_parts")}});
  return description;
}

bool have_same_sizes(const Json& one, const Json& other) {
  return std::all_of(kKeysOfSizes.begin(), kKeysOfSizes.end(),
                     [&](const char* key) { return one.value(key, Json{}) == other.value(key, Json{}); });
}

Json candidates_among(const Json& listed) {
  Json candidates = Json::array();
  collatz::append_records(candidates, listed);
  return candidates;
}

}  // namespace

std::unique_ptr<Campaign> campaign_of_parts(Ledger& ledger, CampaignRow row, CampaignFolder folder) {
  return std::make_unique<PartsCampaign>(ledger, std::move(row), std::move(folder));
}

const PartsConfig& PartsCampaign::config() const {
  if (!config_) {
    config_ =
        PartsConfig::parse(row_.progress.empty() ? row_.description : with_sizes_of(row_.progress, row_.description));
  }
  return *config_;
}

void PartsCampaign::adopt(Json description, const std::filesystem::path& /*base*/) {
  const bool is_new = row_.progress.empty();
  const bool keeps_sizes = !is_new && have_same_sizes(description, row_.description);
  const PartsConfig next = PartsConfig::parse(keeps_sizes ? with_sizes_of(row_.progress, description) : description);
  if (is_new) {
    row_.progress = {{"parts", next.parts}, {"made", 0}};
  } else if (next.range.start != config().range.start || next.range.stop != config().range.stop) {
    throw InputError{
        "the ends of a range with the goal verify cannot move, since they define every part; "
        "add another campaign for further starts"};
  }
  resize(next);
  row_.description = std::move(description);
  config_ = next;
  ledger_.save(row_);
  if (is_new) unmerge();
}

// The parts that are made must end where one of the new size begins.
void PartsCampaign::resize(const PartsConfig& next) {
  Json& progress = row_.progress;
  const std::uint64_t parts = progress.at("parts");
  const std::uint64_t common = std::gcd(made(), parts);
  if (next.parts % (parts / common) != 0) {
    throw InputError{fmt::format(R"({} of the {} parts have been made, so "parts" must be a multiple of {}, unlike {})",
                                 made(), parts, parts / common, next.parts)};
  }
  Thresholds highest = next.thresholds;
  if (made() > 0) {
    const Thresholds earlier = verification().thresholds;
    if (made() == parts) highest = earlier;
    highest = {std::max(highest.min_glide, earlier.min_glide), std::max(highest.min_rise, earlier.min_rise)};
  }
  progress.update({{"made", next.parts / (parts / common) * (made() / common)},
                   {"parts", next.parts},
                   {"cpu_parts", next.cpu_parts ? Json(*next.cpu_parts) : Json{}},
                   {"min_glide", highest.min_glide},
                   {"min_rise", highest.min_rise}});
}

// Once no part is left, GPUs help with the CPUs' units, which would otherwise hold up the whole answer.
std::string PartsCampaign::queue_of(const UnitRow& unit) const {
  const bool is_left_over = !has_more_units() && has_units_for_cpus() && is_for_cpus(unit);
  return is_left_over ? std::string{kAnyDevice} : RangeCampaign::queue_of(unit);
}

UnitRow PartsCampaign::row_of_part(std::uint64_t part, std::uint64_t of) const {
  const VerifyUnit unit = config().unit(part, of);
  return row_for(unit, {{"part", part},
                        {"parts", of},
                        {"is_cut", of != config().parts},
                        {"min_glide", unit.min_glide},
                        {"min_rise", unit.min_rise},
                        {"segments", unit.segments}});
}

UnitRow PartsCampaign::next_unit(Size size) const {
  const std::uint64_t of = size == Size::kFull ? config().parts : *config().cpu_parts;
  return row_of_part(made() * (of / config().parts) + 1, of);
}

// A part is cut for CPUs as a whole, so that the next unit for a GPU is a whole part again.
std::int64_t PartsCampaign::add(const UnitRow& unit) {
  const std::uint64_t first = unit.label.at("part");
  const std::uint64_t of = unit.label.at("parts");
  const std::uint64_t cuts = of / config().parts;
  ledger_.save(unit);
  for (std::uint64_t part = first + 1; part < first + cuts; ++part) ledger_.save(row_of_part(part, of));
  row_.progress["made"] = made() + 1;
  if (!has_more_units()) {
    for (UnitRow& waiting : ledger_.waiting_units(row_.id, std::string{kCpusOnly}, Ledger::kAll)) {
      waiting.queue = queue_of(waiting);
      ledger_.save(waiting);
    }
  }
  return static_cast<std::int64_t>(cuts);
}

std::optional<Finds> PartsCampaign::finds_in(const Json& result) const {
  const VerifyUnit unit = VerifyUnit::parse(result.at("unit"));
  return Finds{unit.yield().glides(unit.min_glide), std::ssize(result.at(kGlides.list))};
}

Json PartsCampaign::summary_of(const Json& result) const {
  const Finds finds = finds_in(result).value();
  Json summary{{"total_excess", result.at("total_excess")},
               {"unresolved", result.at("unresolved")},
               {"found", finds.found},
               {"expected", finds.expected},
               {"peaks_found", result.at(kPeaks.list).size()}};
  for (const Listing* listing : kListings) summary[listing->list] = candidates_among(result.at(listing->list));
  return summary;
}

// A record is overshadowed by nothing, so its unit is told whenever it comes.
bool PartsCampaign::holds_record(const Json& result) const {
  const Verification verification = this->verification();
  for (const Listing* listing : kListings) {
    const Json& known = row_.progress.at(listing->list);
    for (const Json& entry : verification.standing(*listing, candidates_among(result.at(listing->list)))) {
      if (std::none_of(known.begin(), known.end(), [&](const Json& other) { return overshadows(other, entry); }))
        return true;
    }
  }
  return !result.at("unresolved").empty();
}

void PartsCampaign::take_candidates(const UnitRow& unit) {
  for (const Listing* listing : kListings) {
    Json found = unit.summary.at(listing->list);
    for (Json& entry : found) entry["unit"] = unit.number;
    add_candidates(row_.progress[listing->list], found);
  }
}

void PartsCampaign::note_done(const UnitRow& unit) {
  take_candidates(unit);
  ledger_.save(row_);
}

void PartsCampaign::merge(const UnitRow& unit) {
  Json& progress = row_.progress;
  progress["total_excess"] = (big_in(progress, "total_excess") + big_in(unit.summary, "total_excess")).str();
  progress["found"] = progress.at("found").get<std::int64_t>() + unit.summary.at("found").get<std::int64_t>();
  progress["expected"] = progress.at("expected").get<double>() + unit.summary.at("expected").get<double>();
}

void PartsCampaign::unmerge() {
  row_.progress.update({{"merged", 0},
                        {"total_excess", "0"},
                        {"found", 0},
                        {"expected", 0.0},
                        {"unresolved", Json::array()},
                        {kGlides.list, Json::array()},
                        {kPeaks.list, Json::array()}});
  ledger_.for_each_unit(row_.id, [&](const UnitRow& unit) {
    if (unit.state == UnitState::kDone) take_candidates(unit);
  });
  ledger_.save(row_);
}

Verification PartsCampaign::verification() const {
  const Json& progress = row_.progress;
  Verification verification{.range = {config().range.start, config().range.stop},
                            .thresholds = {progress.at("min_glide"), progress.at("min_rise")},
                            .has_all_parts = !has_more_units() && merged() == ledger_.last_number(row_.id)};
  for (const Json& text : progress.at("unresolved")) {
    const BigInt start{text.get<std::string>()};
    verification.least_unresolved = std::min(start, verification.least_unresolved.value_or(start));
  }
  return verification;
}

}  // namespace burro::server
