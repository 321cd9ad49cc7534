#include "worker/jobs/collatz/job.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "support/errors.h"
#include "support/system.h"
#include "worker/jobs/collatz/cross_check.h"
#include "worker/run/target_choice.h"

namespace burro::collatz {
namespace {

constexpr std::uint64_t kFirstPiece = 256;

// Among the next c starts, about c / searched beat the best so far. Running ahead of the searched starts by no more
// than this factor keeps the searcher's list of them short.
constexpr std::uint64_t kLead = 16;

constexpr std::uint64_t kStartsPerRepeated = 128;

}  // namespace

SearchJob::SearchJob(std::unique_ptr<Tally> tally, std::shared_ptr<Searcher> searcher, const Target& target)
    : tally_{std::move(tally)},
      searcher_{std::move(searcher)},
      target_{target},
      pacer_{target},
      length_limit_{searcher_->longest_piece()} {}

CheckedState SearchJob::last_checked() const {
  const std::unique_ptr<Tally> checked = tally_->as_last_checked();
  return {checkpoint::state_from(checked->save()),
          static_cast<double>(checked->searched()) / static_cast<double>(checked->length())};
}

void SearchJob::restore(checkpoint::State state) {
  tally_->restore(*state);
  tally_->note_checked();
}

void SearchJob::advance(Seconds slice) {
  pacer_.note_slice_begun();
  const Stopwatch stopwatch;
  while (!is_finished()) {
    feed_searcher();
    if (!pending_.front().piece.is_ready()) {
      system::nap(pacer_.next_nap(static_cast<double>(pending_starts_)));
    }
    collect_finished_pieces();
    if (stopwatch.elapsed() >= slice) break;
  }
  pacer_.note_slice_ended();
}

// Gives 0 if the next piece should wait.
std::uint64_t SearchJob::next_piece_length() const {
  const std::uint64_t offset = tally_->searched() + pending_starts_;
  if (offset == tally_->length() || !has_room() || !pacer_.wants_more(static_cast<double>(pending_starts_))) {
    return 0;
  }
  const auto paced = static_cast<std::uint64_t>(std::min(pacer_.launch_size(), static_cast<double>(length_limit_)));
  const std::uint64_t lead = kFirstPiece + kLead * tally_->searched();
  const std::uint64_t longest = std::min({std::max(paced, kFirstPiece), length_limit_, lead});
  const std::uint64_t rest = tally_->farthest_end(offset) - offset;

  // Even shares leave no stub at the segment's end.
  const std::uint64_t shares = (rest + longest - 1) / longest;
  std::uint64_t length = (rest + shares - 1) / shares;
  if (length < rest) length = tally_->rounded(offset, length);
  return pending_starts_ + length <= lead ? length : 0;
}

bool SearchJob::has_room() const {
  std::size_t pieces = kPiecesOfARepeat;
  for (const Launched& launched : pending_) pieces += launched.is_repeated ? kPiecesOfARepeat : 1;
  return pieces <= kMaxPendingPieces;
}

// The last piece is always repeated, so a device that has gone wrong and stays so cannot reach a result.
bool SearchJob::should_repeat(std::uint64_t offset, std::uint64_t length) const {
  if (target_.double_check) return true;
  const bool is_due = repeated_starts_ + length <= launched_starts_ / kStartsPerRepeated;
  return !target_.is_twin() && (is_due || offset + length == tally_->length());
}

void SearchJob::feed_searcher() {
  if (pending_.empty()) pacer_.note_queue_empty();
  while (std::uint64_t length = next_piece_length()) {
    const std::uint64_t offset = tally_->searched() + pending_starts_;
    Piece piece = tally_->piece(offset, length);
    while (length > 1 && !searcher_->has_room_for(piece)) piece = tally_->piece(offset, length -= (length + 3) / 4);
    const Bars bars = tally_->bars(offset);
    if (should_repeat(offset, length)) {
      pending_.push_back({length, true, start_twice(*searcher_, piece, bars, target_name(target_))});
      repeated_starts_ += length;
    } else {
      pending_.push_back({length, false, searcher_->start(piece, bars)});
    }
    launched_starts_ += length;
    pending_starts_ += length;
  }
}

void SearchJob::collect_finished_pieces() {
  std::uint64_t collected = 0;
  while (!pending_.empty() && pending_.front().piece.is_ready()) {
    const std::uint64_t count = pending_.front().count;
    const std::optional<Findings> findings = pending_.front().piece.collect();
    ++beats_;
    if (!findings) {
      if (count == 1) throw DeviceError{"the device gives no answer even for a single start"};
      length_limit_ = count / 2;
      pending_.clear();
      pending_starts_ = 0;
      return;
    }
    tally_->add(count, *findings);
    if (pending_.front().is_repeated) tally_->note_checked();
    pending_.pop_front();
    pending_starts_ -= count;
    collected += count;
    length_limit_ = std::min(searcher_->longest_piece(), length_limit_ + length_limit_ / 4 + 1);
  }
  pacer_.note_finished(static_cast<double>(collected), pending_.empty());
}

Progress SearchJob::progress() const {
  return {.done = static_cast<double>(tally_->searched()) * tally_->starts_per_offset(),
          .total = static_cast<double>(tally_->length()) * tally_->starts_per_offset(),
          .noun = "numbers",
          .beats = beats_};
}

Json SearchJob::answer() const { return tally_->answer(); }

}  // namespace burro::collatz
