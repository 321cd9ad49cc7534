// The tally of an interval: its records, and the best start and the total of each segment.
#pragma once

#include "worker/jobs/collatz/tally.h"
#include "workunits/collatz_unit.h"

namespace burro::collatz {

class RecordTally final : public Tally {
 public:
  struct Segment {
    std::optional<Finding> best;
    BigInt total;
  };

  // Offsets count from the unit's start.
  struct Contents {
    std::uint64_t searched = 0;
    std::vector<Segment> segments;  // those begun
    std::vector<Finding> records;
    std::vector<std::uint64_t> unresolved;
  };

  explicit RecordTally(CollatzUnit unit);

  [[nodiscard]] std::uint64_t length() const override { return unit_.count; }
  [[nodiscard]] std::uint64_t searched() const override { return found_.searched; }
  [[nodiscard]] std::string position() const override { return (unit_.start + searched()).str(); }

  // A piece lies in one segment.
  [[nodiscard]] std::uint64_t farthest_end(std::uint64_t offset) const override;
  [[nodiscard]] std::uint64_t rounded(std::uint64_t offset, std::uint64_t length) const override;
  [[nodiscard]] Piece piece(std::uint64_t offset, std::uint64_t length) const override {
    return {unit_.start + offset, length};
  }
  [[nodiscard]] Bars bars(std::uint64_t offset) const override;
  void add(std::uint64_t count, const Findings& findings) override;

  void note_checked() override;
  [[nodiscard]] std::unique_ptr<Tally> as_last_checked() const override;

  // CBOR: {"searched": n, "segments": [[best or null, total], ...], "records": [...], "unresolved": [offset, ...]}.
  // A finding is [offset, value]; values and totals are big-endian byte strings. Segments not begun are left out.
  [[nodiscard]] std::string save() const override;
  void restore(std::string_view state) override;
  // Reads a state without checking it against a unit. Nothing if the bytes are no such state.
  static std::optional<Contents> decode(std::string_view state);

  [[nodiscard]] Json answer() const override;

 private:
  // Enough to go back to an earlier state, since lists only grow and only the last segment changes.
  struct Mark {
    std::uint64_t searched = 0;
    std::size_t segments = 0;
    std::size_t records = 0;
    std::size_t unresolved = 0;
    Segment last_segment;
  };

  [[nodiscard]] std::uint32_t segment_of(std::uint64_t offset) const;
  [[nodiscard]] Json spell(const std::optional<Finding>& finding) const;
  [[nodiscard]] bool is_consistent() const;

  CollatzUnit unit_;
  Contents found_;
  Mark checked_;
};

}  // namespace burro::collatz
