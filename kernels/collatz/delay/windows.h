// Where the starts of a piece land after the steps of each stage of sift_delays.
#pragma once

#include "kernels/collatz/cl/layout.h"
#include "kernels/collatz/searcher.h"

namespace burro::collatz {

Windows plan_windows(const Piece& piece, unsigned depth, const Tuning& tuning);

// No piece of up to `count` starts has more entries in its windows.
std::uint64_t most_window_entries(std::uint64_t count, const Tuning& tuning);

}  // namespace burro::collatz
