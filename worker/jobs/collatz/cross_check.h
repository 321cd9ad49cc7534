// Checks of a searcher against the twin, and against itself. A failed one throws a WrongAnswerError.
#pragma once

#include <string>

#include "kernels/collatz/searcher.h"

namespace burro::collatz {

// Searches the piece, or as much of its end as has an answer, and compares with the twin.
void test_searcher(Searcher& searcher, const SearchSpec& spec, Piece piece, const std::string& device_name);

// Searches the piece, and then again in two halves, which have other parameters, tables and launches.
inline constexpr std::size_t kPiecesOfARepeat = 3;
PendingPiece start_twice(Searcher& searcher, const Piece& piece, const Bars& bars, const std::string& device_name);

}  // namespace burro::collatz
