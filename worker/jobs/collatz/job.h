// A Collatz search as a Job: cuts the range into pieces, keeps the searcher fed, and tallies the pieces in order.
#pragma once

#include <deque>

#include "kernels/device/pacer.h"
#include "worker/jobs/collatz/search_unit.h"
#include "worker/run/job.h"

namespace burro::collatz {

class SearchJob final : public Job {
 public:
  SearchJob(std::unique_ptr<Tally> tally, std::shared_ptr<Searcher> searcher, const Target& target);

  void advance(Seconds slice) override;
  [[nodiscard]] bool is_finished() const override { return tally_->searched() == tally_->length(); }
  [[nodiscard]] Progress progress() const override;
  [[nodiscard]] checkpoint::State save() const override { return checkpoint::state_from(tally_->save()); }
  [[nodiscard]] CheckedState last_checked() const override;
  void restore(checkpoint::State state) override;
  [[nodiscard]] std::string position() const override { return tally_->position(); }
  [[nodiscard]] Json answer() const override;

 private:
  struct Launched {
    std::uint64_t count;
    bool is_repeated;
    PendingPiece piece;
  };

  [[nodiscard]] std::uint64_t next_piece_length() const;
  [[nodiscard]] bool has_room() const;
  [[nodiscard]] bool should_repeat(std::uint64_t offset, std::uint64_t length) const;
  void feed_searcher();
  void collect_finished_pieces();

  std::unique_ptr<Tally> tally_;
  std::shared_ptr<Searcher> searcher_;
  Target target_;
  Pacer pacer_;
  std::uint64_t launched_starts_ = 0;
  std::uint64_t repeated_starts_ = 0;
  std::uint64_t beats_ = 0;
  std::deque<Launched> pending_;  // they follow the searched starts without a gap
  std::uint64_t pending_starts_ = 0;
  std::uint64_t length_limit_;  // falls when a piece proves too long, then recovers
};

}  // namespace burro::collatz
