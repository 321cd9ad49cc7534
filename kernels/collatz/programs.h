// The OpenCL programs of a search: which sources each one joins, and with which defines.
#pragma once

#include "kernels/collatz/searcher.h"
#include "kernels/device/program_source.h"

namespace burro::collatz {

// The values of LIMBS in the two programs.
unsigned limbs_for_sift(const SearchSpec& spec, const Tuning& tuning);
unsigned limbs_for_whole_paths(const SearchSpec& spec, const Tuning& tuning);

// The sift walks only the low bits of a value.
ProgramSource sift_program(const SearchSpec& spec, const Tuning& tuning);
// The other kernels walk whole paths.
ProgramSource whole_path_program(const SearchSpec& spec, const Tuning& tuning);

}  // namespace burro::collatz
