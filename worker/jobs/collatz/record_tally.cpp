#include "worker/jobs/collatz/record_tally.h"

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>

#include "worker/jobs/collatz/packing.h"
#include "worker/jobs/collatz/spelling.h"

namespace burro::collatz {
namespace {

Json pack_finding(const Finding& finding) { return Json::array({finding.offset, pack_value(finding.value)}); }

Finding unpack_finding(const Json& packed) { return {natural_in(packed.at(0)), unpack_value(packed.at(1))}; }

}  // namespace

std::optional<RecordTally::Contents> RecordTally::decode(std::string_view state) try {
  const Json saved = unpack_state(state);
  Contents found{.searched = natural_in(saved.at("searched"))};
  for (const Json& offset : list_in(saved.at("unresolved"))) found.unresolved.push_back(natural_in(offset));
  for (const Json& record : list_in(saved.at("records"))) found.records.push_back(unpack_finding(record));
  for (const Json& packed : list_in(saved.at("segments"))) {
    Segment& segment = found.segments.emplace_back(Segment{.total = unpack_value(packed.at(1))});
    if (!packed.at(0).is_null()) segment.best = unpack_finding(packed.at(0));
  }
  return found;
} catch (const Json::exception&) {
  return std::nullopt;
}

RecordTally::RecordTally(CollatzUnit unit) : unit_{std::move(unit)} {}

std::uint32_t RecordTally::segment_of(std::uint64_t offset) const {
  // The last i with floor(i * count / segments) <= offset.
  return static_cast<std::uint32_t>((BigInt{offset + 1} * unit_.segments - 1) / unit_.count);
}

std::uint64_t RecordTally::farthest_end(std::uint64_t offset) const {
  return unit_.segment_offset(segment_of(offset) + 1);
}

// Pieces that meet at round numbers consist of whole blocks of their sieves.
std::uint64_t RecordTally::rounded(std::uint64_t offset, std::uint64_t length) const {
  return length - (low_64_bits(unit_.start) + offset + length) % std::bit_floor(length / 16 + 1);
}

Bars RecordTally::bars(std::uint64_t offset) const {
  Bars bars;
  if (!found_.records.empty()) bars.range = found_.records.back().value;
  const std::uint32_t index = segment_of(offset);
  if (index < found_.segments.size() && found_.segments[index].best) bars.segment = found_.segments[index].best->value;
  return bars;
}

void RecordTally::add(std::uint64_t count, const Findings& findings) {
  found_.segments.resize(segment_of(found_.searched) + 1);
  Segment& segment = found_.segments.back();
  segment.total += findings.total;
  for (const Finding& candidate : findings.candidates) {
    const Finding finding{found_.searched + candidate.offset, candidate.value};
    if (!segment.best || finding.value > segment.best->value) segment.best = finding;
    if (found_.records.empty() || finding.value > found_.records.back().value) found_.records.push_back(finding);
  }
  for (const std::uint64_t offset : findings.unresolved) found_.unresolved.push_back(found_.searched + offset);
  found_.searched += count;
}

void RecordTally::note_checked() {
  checked_ = {found_.searched, found_.segments.size(), found_.records.size(), found_.unresolved.size(),
              found_.segments.empty() ? Segment{} : found_.segments.back()};
}

std::unique_ptr<Tally> RecordTally::as_last_checked() const {
  auto earlier = std::make_unique<RecordTally>(*this);
  earlier->found_.searched = checked_.searched;
  earlier->found_.segments.resize(checked_.segments);
  earlier->found_.records.resize(checked_.records);
  earlier->found_.unresolved.resize(checked_.unresolved);
  if (checked_.segments > 0) earlier->found_.segments.back() = checked_.last_segment;
  return earlier;
}

std::string RecordTally::save() const {
  Json state{{"searched", found_.searched}, {"segments", Json::array()}, {"records", Json::array()}};
  state["unresolved"] = found_.unresolved;
  for (const Finding& record : found_.records) state["records"].push_back(pack_finding(record));
  for (Json& packed = state["segments"]; const Segment& segment : found_.segments) {
    packed.push_back(Json::array({segment.best ? pack_finding(*segment.best) : Json{}, pack_value(segment.total)}));
  }
  return pack_state(state);
}

void RecordTally::restore(std::string_view state) {
  std::optional<Contents> saved = decode(state);
  if (saved) found_ = std::move(*saved);
  if (!saved || !is_consistent()) refuse_state();
}

// Every offset is one that has been searched, each best lies in its segment, and the lists rise.
bool RecordTally::is_consistent() const {
  const auto& [searched, segments, records, unresolved] = found_;
  if (searched > unit_.count || segments.size() != (searched == 0 ? 0 : segment_of(searched - 1) + 1)) return false;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const std::optional<Finding>& best = segments[i].best;
    if (best && (best->offset >= searched || segment_of(best->offset) != i)) return false;
  }
  const auto falls = [](const Finding& a, const Finding& b) { return a.offset >= b.offset || a.value >= b.value; };
  return std::ranges::adjacent_find(records, falls) == records.end() &&
         std::ranges::adjacent_find(unresolved, std::greater_equal{}) == unresolved.end() &&
         (records.empty() || records.back().offset < searched) && (unresolved.empty() || unresolved.back() < searched);
}

Json RecordTally::spell(const std::optional<Finding>& finding) const {
  return finding ? spelled(unit_.goal, unit_.start + finding->offset, finding->value) : Json{};
}

Json RecordTally::answer() const {
  const bool has_totals = has_total(unit_.goal);
  Json answer{{"records", Json::array()}, {"segments", Json::array()}, {"unresolved", Json::array()}};
  for (const Finding& record : found_.records) answer["records"].push_back(spell(record));
  answer["best"] = found_.records.empty() ? Json{} : answer["records"].back();
  for (const std::uint64_t offset : found_.unresolved) answer["unresolved"].push_back((unit_.start + offset).str());
  BigInt total;
  for (const Segment& segment : found_.segments) {
    Json& entry = answer["segments"].emplace_back(Json{{"best", spell(segment.best)}});
    if (has_totals) entry[total_key(unit_.goal)] = segment.total.str();
    total += segment.total;
  }
  if (has_totals) answer[total_key(unit_.goal)] = total.str();
  return answer;
}

}  // namespace burro::collatz
