// Checks of a searcher against the twin, and against itself. A failed one throws a WrongAnswerError.
#pragma once

#include <string>

#include "kernels/collatz/searcher.h"
#include "workunits/collatz_unit.h"

namespace burro::collatz {

// Searches the unit's last starts, as many as the twin can in some milliseconds, and compares.
void test_searcher(Searcher& searcher, const SearchSpec& spec, const CollatzUnit& unit, const std::string& device_name);

// Searches the piece, and then again in two halves, which have other parameters, tables and launches.
inline constexpr std::size_t kPiecesOfARepeat = 3;
PendingPiece start_twice(Searcher& searcher, const Piece& piece, const Bars& bars, const std::string& device_name);

}  // namespace burro::collatz
