#include "worker/jobs/collatz/cross_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.h"
#include "support/system.h"

namespace burro::collatz {
namespace {

// Keeps the candidates that every right search must name, if it has no segment's bar: the records, and the best.
Findings essence_of(Findings findings, const std::optional<BigInt>& range_bar) {
  std::vector<Finding> rising;
  for (const Finding& candidate : findings.candidates) {
    if (rising.empty() || candidate.value > rising.back().value) rising.push_back(candidate);
  }
  findings.candidates.clear();
  for (const Finding& finding : rising) {
    if (finding.value > range_bar || &finding == &rising.back()) findings.candidates.push_back(finding);
  }
  return findings;
}

Findings joined(Findings first, std::uint64_t first_count, const Findings& second) {
  first.total += second.total;
  for (const Finding& finding : second.candidates)
    first.candidates.push_back({first_count + finding.offset, finding.value});
  for (const std::uint64_t offset : second.unresolved) first.unresolved.push_back(first_count + offset);
  for (std::size_t i = 0; i < second.segment_totals.size(); ++i) first.segment_totals.at(i) += second.segment_totals[i];
  first.listed.insert(first.listed.end(), second.listed.begin(), second.listed.end());
  std::ranges::sort(first.listed, {}, &Listed::start);
  return first;
}

std::string starts_of(const Piece& piece, const Findings& findings) {
  return fmt::format("the {} {} from {}", piece.count, findings.segment_totals.empty() ? "starts" : "classes",
                     piece.first.str());
}

}  // namespace

void test_searcher(Searcher& searcher, const SearchSpec& spec, Piece piece, const std::string& device_name) {
  for (; piece.count > 0; piece = piece.between(piece.count - piece.count / 2, piece.count)) {
    const Findings expected = search_on_host(spec, piece).collect().value();
    // With the middle record as the bar, the device has some records to find, and few starts to report.
    Bars bars;
    if (!expected.candidates.empty()) bars.range = expected.candidates[expected.candidates.size() / 2].value;
    const PendingPiece pending = searcher.start(piece, bars);
    while (!pending.is_ready()) system::nap(std::chrono::microseconds{200});
    const std::optional<Findings> found = pending.collect();
    if (!found) continue;
    if (essence_of(*found, bars.range) == essence_of(expected, bars.range)) return;
    throw WrongAnswerError{fmt::format("{} gave a wrong answer for {}", device_name, starts_of(piece, expected))};
  }
}

PendingPiece start_twice(Searcher& searcher, const Piece& piece, const Bars& bars, const std::string& device_name) {
  // Without the segment's bar each search must find its best start, so there is always something to compare.
  const Bars range_only{.range = bars.range};
  const std::uint64_t half = piece.count / 2;
  const PendingPiece whole = searcher.start(piece, range_only);
  const PendingPiece first = searcher.start(piece.between(0, half), range_only);
  const PendingPiece second = searcher.start(piece.between(half, piece.count), range_only);
  return {
      .is_ready = [=] { return whole.is_ready() && first.is_ready() && second.is_ready(); },
      .collect = [=]() -> std::optional<Findings> {
        std::optional<Findings> findings = whole.collect();
        const std::optional<Findings> of_first = first.collect();
        const std::optional<Findings> of_second = second.collect();
        if (!findings || !of_first || !of_second) return std::nullopt;
        if (essence_of(*findings, bars.range) != essence_of(joined(*of_first, half, *of_second), bars.range)) {
          throw WrongAnswerError{fmt::format("{} gave two answers for {}", device_name, starts_of(piece, *findings))};
        }
        return findings;
      }};
}

}  // namespace burro::collatz
