// All that is known of a range's first starts. It is the same however they were cut into pieces.
#pragma once

#include <string>
#include <string_view>

#include "kernels/collatz/searcher.h"
#include "workunits/collatz_unit.h"

namespace burro::collatz {

class Tally {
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

  // Enough to go back to an earlier state, since lists only grow and only the last segment changes.
  struct Mark {
    std::uint64_t searched = 0;
    std::size_t segments = 0;
    std::size_t records = 0;
    std::size_t unresolved = 0;
    Segment last_segment;
  };

  explicit Tally(CollatzUnit unit);

  [[nodiscard]] const CollatzUnit& unit() const { return unit_; }
  [[nodiscard]] std::uint64_t searched() const { return found_.searched; }

  // Both take the offset of a start that has not been searched yet.
  [[nodiscard]] std::uint64_t segment_end(std::uint64_t offset) const;
  [[nodiscard]] Bars bars(std::uint64_t offset) const;

  // The findings of the next `count` starts, which lie in one segment.
  void add(std::uint64_t count, const Findings& findings);

  [[nodiscard]] Mark mark() const;
  [[nodiscard]] Tally as_it_was(const Mark& mark) const;

  // CBOR: {"searched": n, "segments": [[best or null, total], ...], "records": [...], "unresolved": [offset, ...]}.
  // A finding is [offset, value]; values and totals are big-endian byte strings. Segments not begun are left out.
  [[nodiscard]] std::string save() const;
  // Throws an InputError if the bytes are no state of this unit.
  void restore(std::string_view state);
  // Reads a state without checking it against a unit. Nothing if the bytes are no saved tally.
  static std::optional<Contents> decode(std::string_view state);

  [[nodiscard]] Json answer() const;

 private:
  [[nodiscard]] std::uint32_t segment_of(std::uint64_t offset) const;
  [[nodiscard]] Json spell(const std::optional<Finding>& finding) const;

  [[nodiscard]] bool is_consistent() const;

  CollatzUnit unit_;
  Contents found_;
};

}  // namespace burro::collatz
