// One descriptor for each goal, of how it is searched: its searcher, its twin, its kernels and their tuning.
#pragma once

#include <string_view>
#include <vector>

#include "kernels/collatz/cpu/kernels.h"
#include "kernels/collatz/searcher.h"

namespace burro::collatz {

// What a goal's kernels do: list its classes, fill its tables, settle most starts, and walk the rest.
enum class Role : std::uint8_t { kList, kFill, kSift, kFinish };
inline constexpr std::size_t kRoleCount = 4;
constexpr std::size_t index_of(Role role) { return static_cast<std::size_t>(role); }

struct Method {
  std::unique_ptr<Searcher> (*make_searcher)(const SearchSpec& spec, const Target& target, const Tuning& tuning);
  Findings (*search_plainly)(const SearchSpec& spec, const Piece& piece);
  Tuning (*tuning)(const Target& target, std::uint64_t count, std::uint32_t segments);

  // The sift is a program of its own, since it walks only the low bits of a value.
  struct Program {
    std::vector<std::string_view> files;  // after those that all share
    unsigned (*bits)(const SearchSpec& spec, const Tuning& tuning);
  };
  Program sift;
  Program whole_paths;
  Sifts::Builds Sifts::*cpu_sift;

  std::array<std::string_view, kRoleCount> kernels;  // by role; empty if it has none
  std::size_t params_bytes;
  unsigned watched_stages = 0;  // at least; see cl/descent/sift.cl
};

const Method& method_of(Goal goal);

// Each is defined beside its goal's searcher.
Method delay_method();
Method converge_method();
Method glide_method();
Method verify_method();

// `verify` watches peaks in the first stage too, if its bar is so low that many starts would otherwise pass that by.
unsigned watched_stages(const SearchSpec& spec, const Tuning& tuning);

// Enough for nearly all paths of the range, until they reach 1.
unsigned bits_of_whole_path(const SearchSpec& spec, const Tuning& tuning);

}  // namespace burro::collatz
