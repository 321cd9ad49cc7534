#include "worker/jobs/collatz/search_unit.h"

#include <bit>
#include <nlohmann/json.hpp>

#include "worker/jobs/collatz/cross_check.h"
#include "worker/jobs/collatz/job.h"
#include "worker/jobs/collatz/kind.h"
#include "worker/run/target_choice.h"

namespace burro::collatz {
namespace {

std::unique_ptr<Searcher> tested_searcher(const SearchUnit& unit, const SearchSpec& spec, const Target& target) {
  std::unique_ptr<Searcher> searcher = make_searcher(spec, target, unit.tuning_for(target));
  if (target.is_twin()) return searcher;
  for (const Piece& piece : unit.trial_pieces(*searcher)) test_searcher(*searcher, spec, piece, target_name(target));
  return searcher;
}

}  // namespace

const Kind& SearchUnit::kind() const { return collatz::kind(); }

Json SearchUnit::lineage(Json canonical) const { return canonical; }

std::unique_ptr<Job> SearchUnit::make_job(const Target& target) const {
  return std::make_unique<SearchJob>(make_tally(), tested_searcher(*this, spec(), target), target);
}

std::optional<Json> SearchUnit::answer_in(const checkpoint::State& state) const {
  const std::unique_ptr<Tally> tally = make_tally();
  tally->restore(*state);
  return tally->searched() == tally->length() ? std::optional<Json>{tally->answer()} : std::nullopt;
}

Json answer_of(Job& job) {
  while (!job.is_finished()) job.advance(Seconds{1});
  return job.answer();
}

std::unique_ptr<Job> SegmentSearches::job_for(const CollatzUnit& segment) {
  const std::unique_ptr<SearchUnit> unit = unit_of(segment);
  SearchSpec spec = unit->spec();
  spec.stop = (BigInt{1} << bit_length(spec.stop)) - 1;
  spec.longest_piece = std::bit_ceil(spec.longest_piece);
  return job_for(*unit, spec);
}

std::unique_ptr<Job> SegmentSearches::job_for(const VerifyUnit& segment) {
  const std::unique_ptr<SearchUnit> unit = unit_of(segment);
  SearchSpec spec = unit->spec();
  spec.classes = {0, segment.partition().class_count()};
  return job_for(*unit, spec);
}

std::unique_ptr<Job> SegmentSearches::job_for(const SearchUnit& segment, const SearchSpec& spec) {
  if (!searcher_ || spec != spec_) {
    searcher_.reset();  // so that two never hold the device's memory at once
    searcher_ = tested_searcher(segment, spec, target_);
    spec_ = spec;
  }
  return std::make_unique<SearchJob>(segment.make_tally(), searcher_, target_);
}

}  // namespace burro::collatz
