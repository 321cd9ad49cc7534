// The parameters, the look-ahead and the launch of sift_paths, for the three goals that share it.
#pragma once

#include <span>

#include "kernels/collatz/descent/lookahead.h"
#include "kernels/collatz/runners/runner.h"

namespace burro::collatz {

// Where the list of classes holds those of each count of odd steps. The most come first, since they take longest, and
// each count begins a new work-group.
struct ClassPlaces {
  ClassPlaces(std::span<const u64> counts, unsigned group_size);

  std::vector<u32> firsts;
  std::vector<u32> ends;
  u32 all = 0;
};

// The parameters that are the same for all pieces of one depth.
DescentParams descent_params(unsigned depth, const Lookahead& lookahead, unsigned blocks_per_item);

void set_starts(DescentParams& params, const BigInt& first, const BigInt& count);
void set_places(DescentParams& params, const ClassPlaces& places);

// Each class is sifted in so many stretches.
inline u32 stretches_of(const DescentParams& params) { return (params.most_blocks - 1) / params.blocks_per_item + 1; }

// Allocates the look-ahead, and has the runner fill it.
Buffer filled_lookahead(Runner& runner, const Lookahead& lookahead);

// The sift of a piece, and the kernel that walks what it leaves. The caller sets the parameters' bytes.
PieceLaunches sift_launches(const DescentParams& params, const Buffer& classes, const Buffer& lookahead,
                            std::vector<Argument> finish_arguments);

unsigned bits_of_descent_sift(const SearchSpec& spec, const Tuning& tuning);

// The logarithm to base 2 of the factor that a unit of height stands for.
double bits_per_height();

// The greatest height of a path that sets out from `height` and falls within so many steps.
int highest_before_fall(int height, unsigned steps);

}  // namespace burro::collatz
