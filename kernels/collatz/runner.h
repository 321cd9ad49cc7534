// What runs the kernels of a search: an OpenCL device, or the CPU engine. Both run the same sources. The searchers plan
// each piece before, and judge its hits afterwards.
#pragma once

#include <span>

#include "kernels/collatz/cl/layout.h"
#include "kernels/collatz/searcher.h"

namespace burro::collatz {

// Turns what the kernels reported into exact findings, or asks for shorter pieces.
using Judge = std::function<std::optional<Findings>(u64 total_delay, std::span<const Hit> hits)>;

// The sizes of the tables of converge_sieve.cl.
struct DescentSieve {
  u32 depth = 0;
  std::vector<u32> cursors;  // where the residues with each count of odd steps begin
  u32 count = 0;             // of all residues
  u32 fewest_odd_steps = 0;
  u32 lookahead_steps = 0;
  u32 lookahead_words = 0;  // in each table

  [[nodiscard]] std::size_t all_words() const { return std::size_t{lookahead_words} * (depth + 1 - fewest_odd_steps); }
};

// It is made for one goal, and only that goal's two methods may be called. A piece needs the sieve of its depth.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual void add_sieve(unsigned depth, std::vector<Residue> classes) = 0;
  virtual PendingPiece run(const DelayParams& params, Judge judge) = 0;

  virtual void add_sieve(const DescentSieve& sieve) = 0;
  virtual PendingPiece run(const ConvergeParams& params, Judge judge) = 0;
};

std::unique_ptr<Runner> make_device_runner(const SearchSpec& spec, const Target& target, const Tuning& tuning);
std::unique_ptr<Runner> make_cpu_runner(const SearchSpec& spec, const cpu::Processor& processor, const Tuning& tuning);

// With the starts between the origin and the piece, offsets stay below 2^piece_bits.
inline u64 longest_piece_for(const SearchSpec& spec, const Tuning& tuning) {
  return std::min(spec.longest_piece, (u64{1} << tuning.piece_bits) - (u64{1} << tuning.max_depth));
}

}  // namespace burro::collatz
