// A unit of any goal, and the making of its jobs.
#pragma once

#include "worker/jobs/collatz/tally.h"
#include "worker/run/unit.h"
#include "workunits/verify_unit.h"

namespace burro::collatz {

class SearchUnit : public Unit {
 public:
  [[nodiscard]] const Kind& kind() const final;
  [[nodiscard]] Json lineage(Json canonical) const final;
  [[nodiscard]] std::unique_ptr<Job> make_job(const Target& target) const final;
  [[nodiscard]] std::optional<Json> answer_in(const checkpoint::State& state) const final;

  [[nodiscard]] virtual SearchSpec spec() const = 0;
  [[nodiscard]] virtual Tuning tuning_for(const Target& target) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Tally> make_tally() const = 0;
  // What a device must search as the twin does before it is used. The twin takes some milliseconds.
  [[nodiscard]] virtual std::vector<Piece> trial_pieces(const Searcher& searcher) const = 0;
};

std::unique_ptr<SearchUnit> unit_of(const CollatzUnit& unit);
std::unique_ptr<SearchUnit> unit_of(const VerifyUnit& unit);

// Runs the job to its end.
Json answer_of(Job& job);

// Makes jobs for single segments, one after another. Those of like size share a searcher, since opening and
// testing a GPU takes far longer than a segment's search.
class SegmentSearches {
 public:
  explicit SegmentSearches(Target target) : target_{std::move(target)} {}

  [[nodiscard]] const Target& target() const { return target_; }
  // The job before must have been destroyed.
  std::unique_ptr<Job> job_for(const CollatzUnit& segment);
  std::unique_ptr<Job> job_for(const VerifyUnit& segment);

 private:
  std::unique_ptr<Job> job_for(const SearchUnit& segment, const SearchSpec& spec);

  Target target_;
  SearchSpec spec_;
  std::shared_ptr<Searcher> searcher_;
};

}  // namespace burro::collatz
