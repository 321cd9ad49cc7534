#include "worker/jobs/collatz/tally.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "worker/jobs/collatz/spelling.h"

namespace burro::collatz {
namespace {

Json pack(const BigInt& value) {
  std::vector<std::uint8_t> bytes;
  export_bits(value, std::back_inserter(bytes), 8);
  return Json::binary(std::move(bytes));
}

Json pack(const Finding& finding) { return Json::array({finding.offset, pack(finding.value)}); }

BigInt unpack_value(const Json& packed) {
  BigInt value;
  const std::vector<std::uint8_t>& bytes = packed.get_binary();
  if (!bytes.empty()) import_bits(value, bytes.begin(), bytes.end(), 8);
  return value;
}

Finding unpack_finding(const Json& packed) { return {natural_in(packed.at(0)), unpack_value(packed.at(1))}; }

// The number in the head of a CBOR item, which is removed; none if it is cut short or states no length.
std::optional<std::uint64_t> take_cbor_head(std::string_view& bytes) {
  const unsigned tag = bytes.front() & 31;
  const std::size_t width = tag < 24 ? 0 : std::size_t{1} << (tag - 24);
  if (tag > 27 || width >= bytes.size()) return std::nullopt;
  std::uint64_t number = width == 0 ? tag : 0;
  for (const unsigned char byte : bytes.substr(1, width)) number = number << 8 | byte;
  bytes.remove_prefix(1 + width);
  return number;
}

// The library's reader recurses into lists, and into strings of unstated length. Our states nest four deep.
bool is_shallow_cbor(std::string_view bytes) {
  constexpr std::size_t kDeepest = 8;
  enum Type : std::uint8_t { kBytes = 2, kText = 3, kList = 4, kMap = 5 };
  std::vector<std::uint64_t> items_left{1};
  while (!items_left.empty()) {
    if (items_left.back()-- == 0) {
      items_left.pop_back();
      continue;
    }
    if (bytes.empty() || items_left.size() > kDeepest) return false;
    const unsigned type = static_cast<unsigned char>(bytes.front()) >> 5;
    const std::optional<std::uint64_t> number = take_cbor_head(bytes);
    if (!number || (type >= kBytes && type <= kMap && *number > bytes.size())) return false;
    if (type == kBytes || type == kText) bytes.remove_prefix(*number);
    if (type == kList || type == kMap) items_left.push_back(type == kMap ? 2 * *number : *number);
  }
  return true;
}

}  // namespace

std::optional<Tally::Contents> Tally::decode(std::string_view state) try {
  if (!is_shallow_cbor(state)) return std::nullopt;
  const Json saved = Json::from_cbor(state);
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

Tally::Tally(CollatzUnit unit) : unit_{std::move(unit)} {}

std::uint32_t Tally::segment_of(std::uint64_t offset) const {
  // The last i with floor(i * count / segments) <= offset.
  return static_cast<std::uint32_t>((BigInt{offset + 1} * unit_.segments - 1) / unit_.count);
}

std::uint64_t Tally::segment_end(std::uint64_t offset) const { return unit_.segment_offset(segment_of(offset) + 1); }

Bars Tally::bars(std::uint64_t offset) const {
  Bars bars;
  if (!found_.records.empty()) bars.range = found_.records.back().value;
  const std::uint32_t index = segment_of(offset);
  if (index < found_.segments.size() && found_.segments[index].best) bars.segment = found_.segments[index].best->value;
  return bars;
}

void Tally::add(std::uint64_t count, const Findings& findings) {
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

Tally::Mark Tally::mark() const {
  return {found_.searched, found_.segments.size(), found_.records.size(), found_.unresolved.size(),
          found_.segments.empty() ? Segment{} : found_.segments.back()};
}

Tally Tally::as_it_was(const Mark& mark) const {
  Tally earlier = *this;
  earlier.found_.searched = mark.searched;
  earlier.found_.segments.resize(mark.segments);
  earlier.found_.records.resize(mark.records);
  earlier.found_.unresolved.resize(mark.unresolved);
  if (mark.segments > 0) earlier.found_.segments.back() = mark.last_segment;
  return earlier;
}

std::string Tally::save() const {
  Json state{{"searched", found_.searched}, {"segments", Json::array()}, {"records", Json::array()}};
  state["unresolved"] = found_.unresolved;
  for (const Finding& record : found_.records) state["records"].push_back(pack(record));
  for (Json& packed = state["segments"]; const Segment& segment : found_.segments) {
    packed.push_back(Json::array({segment.best ? pack(*segment.best) : Json{}, pack(segment.total)}));
  }
  std::string bytes;
  Json::to_cbor(state, bytes);
  return bytes;
}

void Tally::restore(std::string_view state) {
  std::optional<Contents> saved = decode(state);
  if (saved) found_ = std::move(*saved);
  if (!saved || !is_consistent()) {
    throw InputError{"the checkpoint does not hold a state of this unit; add --fresh to start again"};
  }
}

// Every offset is one that has been searched, each best lies in its segment, and the lists rise.
bool Tally::is_consistent() const {
  const auto& [searched, segments, records, unresolved] = found_;
  if (searched > unit_.count || segments.size() != (searched == 0 ? 0 : segment_of(searched - 1) + 1)) return false;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const std::optional<Finding>& best = segments[i].best;
    if (best && (best->offset >= searched || segment_of(best->offset) != i)) return false;
  }
  const auto falls = [](const Finding& a, const Finding& b) { return a.offset >= b.offset || a.value >= b.value; };
  return std::adjacent_find(records.begin(), records.end(), falls) == records.end() &&
         std::adjacent_find(unresolved.begin(), unresolved.end(), std::greater_equal{}) == unresolved.end() &&
         (records.empty() || records.back().offset < searched) && (unresolved.empty() || unresolved.back() < searched);
}

Json Tally::spell(const std::optional<Finding>& finding) const {
  return finding ? spelled(unit_.goal, unit_.start + finding->offset, finding->value) : Json{};
}

Json Tally::answer() const {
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
