// Searches pieces of a Collatz range, with the kernels or with the twin. The caller cuts the range.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/collatz/partition.h"
#include "kernels/collatz/tuning.h"
#include "kernels/device/target.h"
#include "support/big_int.h"

namespace burro::collatz {

// A start that is still going after this many steps is unresolved.
inline constexpr std::uint32_t kStepLimit = 1 << 20;

// The caller keeps no more pieces pending than this.
inline constexpr std::size_t kMaxPendingPieces = 16;

// What stays the same for all pieces of a range.
struct SearchSpec {
  Goal goal = Goal::kDelay;
  BigInt stop;                      // every start is below it
  std::uint64_t longest_piece = 0;  // sizes the buffers
  // Tests lower it, to meet unresolved starts. For converge and glide it must exceed the steps that the sift can take.
  std::uint32_t step_limit = kStepLimit;
  // Only for `verify`: where its whole range begins, what it lists, and the classes that its tables should suit.
  BigInt start;
  std::uint32_t min_glide = 0;
  std::uint32_t min_rise = 0;
  Classes classes;

  bool operator==(const SearchSpec&) const = default;
};

// Consecutive starts or, for `verify`, the classes of consecutive ranks.
struct Piece {
  BigInt first;
  std::uint64_t count = 0;
  std::vector<std::uint64_t> cuts;  // verify: the offset at which each of its segments begins, but for the first

  [[nodiscard]] std::size_t segment_of(std::uint64_t offset) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(cuts, offset) - cuts.begin());
  }
  // The part of it from one offset to before another, with as many segments.
  [[nodiscard]] Piece between(std::uint64_t begin, std::uint64_t end) const;
};

// The best values among some earlier starts. They may lag behind the search, which only costs time.
struct Bars {
  std::optional<BigInt> range;
  std::optional<BigInt> segment;
};

struct Finding {
  std::uint64_t offset = 0;
  BigInt value;

  bool operator==(const Finding&) const = default;
};

// Of a path, until it falls below its start.
struct Fall {
  std::uint32_t glide = 0;
  BigInt peak;

  bool operator==(const Fall&) const = default;
};

// A start that `verify` lists, for its glide, for its peak, or as unresolved.
struct Listed {
  BigInt start;
  std::optional<Fall> fall;

  bool operator==(const Listed&) const = default;
};

// Offsets count from the piece's first start, and both lists are in their order.
struct Findings {
  // Exact values of some starts. They include each start that beats both Bars::range and the piece's earlier starts,
  // and the piece's best if it beats Bars::segment.
  std::vector<Finding> candidates;
  std::uint64_t total = 0;  // of the delays, or of the excesses
  std::vector<std::uint64_t> unresolved;
  // `verify` has only these two: the excess of each of the piece's segments, and its list, by rising start.
  std::vector<std::uint64_t> segment_totals;
  std::vector<Listed> listed;

  bool operator==(const Findings&) const = default;
};

// A piece under way. It is valid while its searcher lives. It may be dropped uncollected.
struct PendingPiece {
  std::function<bool()> is_ready;
  // Call it once the piece is ready. Nothing means "search it again in shorter pieces"; a short enough piece always has
  // an answer.
  std::function<std::optional<Findings>()> collect;
};

class Searcher {
 public:
  virtual ~Searcher() = default;

  [[nodiscard]] virtual std::uint64_t longest_piece() const = 0;
  // Whether a piece is likely to have an answer, so that it is worth a launch.
  [[nodiscard]] virtual bool has_room_for(const Piece& /*piece*/) const { return true; }
  virtual PendingPiece start(const Piece& piece, const Bars& bars) = 0;
};

std::unique_ptr<Searcher> make_searcher(const SearchSpec& spec, const Target& target, const Tuning& tuning);

// A piece that the twin has searched on the spot.
PendingPiece search_on_host(const SearchSpec& spec, const Piece& piece);

}  // namespace burro::collatz
