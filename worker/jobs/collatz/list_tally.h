// The tally of `verify`: the listed starts, and the excess of each segment.
//
// An offset is a slice. Slices divide a segment as segments divide a part, and as parts divide the range.
#pragma once

#include "worker/jobs/collatz/tally.h"
#include "workunits/verify_unit.h"

namespace burro::collatz {

class ListTally final : public Tally {
 public:
  struct Contents {
    std::uint64_t searched = 0;
    std::vector<std::uint64_t> totals;  // of the segments begun
    std::vector<Listed> listed;
  };

  explicit ListTally(VerifyUnit unit);

  [[nodiscard]] std::uint64_t length() const override { return slices_per_segment_ * unit_.segments; }
  [[nodiscard]] std::uint64_t searched() const override { return found_.searched; }
  [[nodiscard]] double starts_per_offset() const override { return unit_.starts() / static_cast<double>(length()); }
  [[nodiscard]] std::string position() const override;

  [[nodiscard]] std::uint64_t farthest_end(std::uint64_t offset) const override;
  [[nodiscard]] Piece piece(std::uint64_t offset, std::uint64_t length) const override;
  void add(std::uint64_t length, const Findings& findings) override;

  void note_checked() override;
  [[nodiscard]] std::unique_ptr<Tally> as_last_checked() const override;

  // CBOR: {"slices": n, "totals": [excess, ...], "listed": [[start, glide, peak], ...]}, by rising start. Starts and
  // peaks are big-endian byte strings, and an unresolved start is [start]. Segments not begun are left out.
  [[nodiscard]] std::string save() const override;
  void restore(std::string_view state) override;
  // Reads a state without checking it against a unit. Nothing if the bytes are no such state.
  static std::optional<Contents> decode(std::string_view state);

  [[nodiscard]] Json answer() const override;

 private:
  // Enough to go back to an earlier state, since lists only grow and only the last total changes.
  struct Mark {
    std::uint64_t searched = 0;
    std::size_t listed = 0;
    std::uint64_t last_total = 0;
  };

  [[nodiscard]] std::uint64_t rank_at(std::uint64_t offset) const;
  [[nodiscard]] std::size_t segments_begun(std::uint64_t searched) const;
  [[nodiscard]] std::vector<Listed> by_rising_start() const;
  [[nodiscard]] bool is_consistent() const;

  VerifyUnit unit_;
  std::uint64_t slices_per_segment_;  // it gives a checkpoint its meaning, so its formula cannot change
  Contents found_;                    // the list is in the order of the pieces
  Mark checked_;
};

}  // namespace burro::collatz
