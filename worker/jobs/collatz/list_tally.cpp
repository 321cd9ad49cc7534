#include "worker/jobs/collatz/list_tally.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "kernels/collatz/twin.h"
#include "worker/jobs/collatz/packing.h"
#include "worker/jobs/collatz/spelling.h"

namespace burro::collatz {
namespace {

// A slice stands for about 2^16 starts, which is the work of a class or so.
std::uint64_t slices_per_segment_of(const VerifyUnit& unit) {
  constexpr std::uint64_t kMostSlices = std::uint64_t{1} << 59;
  const BigInt slices = unit.count / (unit.parts * unit.segments) >> 16;
  return low_64_bits(std::clamp(slices, BigInt{1}, BigInt{kMostSlices / unit.segments}));
}

}  // namespace

ListTally::ListTally(VerifyUnit unit) : unit_{std::move(unit)}, slices_per_segment_{slices_per_segment_of(unit_)} {}

std::string ListTally::position() const {
  return fmt::format("segment {} of {}", std::max<std::size_t>(found_.totals.size(), 1), unit_.segments);
}

std::uint64_t ListTally::rank_at(std::uint64_t offset) const {
  return unit_.partition().rank_at((unit_.part - 1) * length() + offset, unit_.parts * length());
}

std::size_t ListTally::segments_begun(std::uint64_t searched) const {
  return (searched + slices_per_segment_ - 1) / slices_per_segment_;
}

std::uint64_t ListTally::farthest_end(std::uint64_t offset) const {
  return std::min<std::uint64_t>(offset / slices_per_segment_ + kMaxSegmentsOfPiece, unit_.segments) *
         slices_per_segment_;
}

Piece ListTally::piece(std::uint64_t offset, std::uint64_t length) const {
  const std::uint64_t first = rank_at(offset);
  Piece piece{first, rank_at(offset + length) - first};
  for (std::size_t i = segments_begun(offset + 1); i < segments_begun(offset + length); ++i)
    piece.cuts.push_back(rank_at(i * slices_per_segment_) - first);
  return piece;
}

void ListTally::add(std::uint64_t length, const Findings& findings) {
  std::size_t segment = found_.searched / slices_per_segment_;
  found_.searched += length;
  found_.totals.resize(segments_begun(found_.searched));
  for (const std::uint64_t total : findings.segment_totals) found_.totals.at(segment++) += total;
  found_.listed.insert(found_.listed.end(), findings.listed.begin(), findings.listed.end());
}

void ListTally::note_checked() {
  checked_ = {found_.searched, found_.listed.size(), found_.totals.empty() ? 0 : found_.totals.back()};
}

std::unique_ptr<Tally> ListTally::as_last_checked() const {
  auto earlier = std::make_unique<ListTally>(*this);
  earlier->found_.searched = checked_.searched;
  earlier->found_.listed.resize(checked_.listed);
  earlier->found_.totals.resize(segments_begun(checked_.searched));
  if (checked_.searched > 0) earlier->found_.totals.back() = checked_.last_total;
  return earlier;
}

std::vector<Listed> ListTally::by_rising_start() const {
  std::vector<Listed> listed = found_.listed;
  std::ranges::sort(listed, {}, &Listed::start);
  return listed;
}

std::string ListTally::save() const {
  Json listed = Json::array();
  for (const auto& [start, fall] : by_rising_start()) {
    listed.push_back(fall ? Json::array({pack_value(start), fall->glide, pack_value(fall->peak)})
                          : Json::array({pack_value(start)}));
  }
  return pack_state({{"slices", found_.searched}, {"totals", found_.totals}, {"listed", listed}});
}

std::optional<ListTally::Contents> ListTally::decode(std::string_view state) try {
  const Json saved = unpack_state(state);
  Contents found{.searched = natural_in(saved.at("slices"))};
  for (const Json& total : list_in(saved.at("totals"))) found.totals.push_back(natural_in(total));
  for (const Json& packed : list_in(saved.at("listed"))) {
    Listed& listed = found.listed.emplace_back(Listed{unpack_value(packed.at(0))});
    if (packed.size() == 1) continue;
    if (natural_in(packed.at(1)) > kStepLimit) return std::nullopt;
    listed.fall = Fall{packed.at(1).get<std::uint32_t>(), unpack_value(packed.at(2))};
  }
  return found;
} catch (const Json::exception&) {
  return std::nullopt;
}

void ListTally::restore(std::string_view state) {
  std::optional<Contents> saved = decode(state);
  if (saved) found_ = std::move(*saved);
  if (!saved || !is_consistent()) refuse_state();
}

// The list rises, and each of its starts has been searched.
bool ListTally::is_consistent() const {
  const auto& [searched, totals, listed] = found_;
  if (searched > length() || totals.size() != segments_begun(searched)) return false;
  const Classes classes{rank_at(0), rank_at(searched) - rank_at(0)};
  const auto belongs = [&](const BigInt& start) {
    return start >= unit_.start && start < unit_.start + unit_.count && classes.holds(unit_.partition().rank_of(start));
  };
  return std::ranges::all_of(listed, belongs, &Listed::start) &&
         std::ranges::adjacent_find(listed, std::greater_equal{}, &Listed::start) == listed.end();
}

Json ListTally::answer() const {
  Json answer{
      {"glides", Json::array()}, {"peaks", Json::array()}, {"segments", Json::array()}, {"unresolved", Json::array()}};
  for (const auto& [start, fall] : by_rising_start()) {
    if (!fall) {
      answer["unresolved"].push_back(start.str());
      continue;
    }
    if (fall->glide >= unit_.min_glide) answer["glides"].push_back(spelled(Goal::kGlide, start, fall->glide));
    if (rises_by(unit_.min_rise, start, *fall)) answer["peaks"].push_back(spelled(Goal::kConverge, start, fall->peak));
  }
  BigInt sum;
  for (const std::uint64_t total : found_.totals) {
    answer["segments"].push_back({{"total_excess", std::to_string(total)}});
    sum += total;
  }
  answer["total_excess"] = sum.str();
  return answer;
}

}  // namespace burro::collatz
