// What runs the kernels of a search: an OpenCL device, or the CPU engine. Both run the same sources. The searchers plan
// each piece before, and judge its hits afterwards.
#pragma once

#include <span>

#include "kernels/collatz/searcher.h"
#include "kernels/collatz/tables.h"

namespace burro::collatz {

// Turns what the kernels reported into exact findings, or asks for shorter pieces.
using Judge = std::function<std::optional<Findings>(u64 total, std::span<const Hit> hits)>;

// It is made for one goal, and only that goal's two methods may be called. A piece needs the sieve of its depth.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual void add_sieve(unsigned depth, std::vector<Residue> classes) = 0;
  virtual PendingPiece run(const DelayParams& params, Judge judge) = 0;

  virtual void add_sieve(const DescentSieve& sieve) = 0;
  virtual PendingPiece run(const DescentParams& params, Judge judge) = 0;
};

std::unique_ptr<Runner> make_device_runner(const SearchSpec& spec, const Target& target, const Tuning& tuning);
std::unique_ptr<Runner> make_cpu_runner(const SearchSpec& spec, const cpu::Processor& processor, const Tuning& tuning);

inline u64 longest_piece_for(const SearchSpec& spec, const Tuning& tuning) {
  return std::min(spec.longest_piece, u64{1} << tuning.piece_bits);
}

}  // namespace burro::collatz
