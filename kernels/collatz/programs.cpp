#include "kernels/collatz/programs.h"

#include <algorithm>
#include <array>

#include "kernels/collatz/cl/layout.h"
#include "kernels/collatz/tables.h"

namespace burro::collatz {
namespace {

// Delay's sift keeps the low bits that its jumps and a window's place need or, if that is less, whole values.
unsigned sifted_bits(const SearchSpec& spec, const Tuning& tuning) {
  if (spec.goal != Goal::kDelay) return tuning.second_jumps * kJumpSteps;
  constexpr unsigned kHeadroom = 16;  // few paths rise further, and the sieve's steps cannot
  static_assert(power_of_three(kMaxDelayDepth) < u64{1} << (kMaxDelayDepth + kHeadroom));
  return std::clamp(bit_length(spec.stop) + kHeadroom, 96U, tuning.second_jumps * kJumpSteps + 64);
}

ProgramSource program_of(std::vector<std::string_view> files, unsigned limbs, const Tuning& tuning) {
  files.insert(files.begin(),
               {"collatz/cl/layout.h", "collatz/cl/limbs.cl", "collatz/cl/jump.cl", "collatz/cl/outbox.cl"});
  return {.files = std::move(files),
          .defines = {{"LIMBS", limbs}, {"LOCAL_JUMPS", tuning.local_jumps}, {"INLINE_PTX", tuning.inline_ptx}}};
}

}  // namespace

unsigned limbs_for_sift(const SearchSpec& spec, const Tuning& tuning) { return (sifted_bits(spec, tuning) + 31) / 32; }

// A few widths serve all ranges, so that few programs are ever compiled.
unsigned limbs_for_whole_paths(const SearchSpec& spec, const Tuning& tuning) {
  constexpr std::array<unsigned, 7> kWidths{3, 4, 6, 9, 13, 18, kMaxLimbs};
  constexpr unsigned kSpareBits = kJumpSteps;
  const unsigned bits = bit_length(spec.stop) * tuning.growth_percent / 100 + kSpareBits;
  return *std::lower_bound(kWidths.begin(), kWidths.end() - 1, (bits + 31) / 32);
}

ProgramSource sift_program(const SearchSpec& spec, const Tuning& tuning) {
  const unsigned limbs = limbs_for_sift(spec, tuning);
  ProgramSource program =
      spec.goal == Goal::kDelay
          ? program_of({"collatz/cl/delay_score.cl", "collatz/cl/delay_walk.cl", "collatz/cl/delay_sift.cl"}, limbs,
                       tuning)
          : program_of({"collatz/cl/descent_cursor.cl", "collatz/cl/descent_sift.cl"}, limbs, tuning);
  program.defines.insert({{"FIRST_JUMPS", tuning.first_jumps},
                          {"SECOND_JUMPS", tuning.second_jumps},
                          {"ROUND", tuning.round},
                          {"LANES", tuning.lanes},
                          {"WATCHES_PEAKS", spec.goal == Goal::kConverge ? 1 : 0},
                          {"UNROLL", tuning.unroll},
                          {"BLOCKS_PER_ITEM", tuning.blocks_per_item},
                          {"MAX_GROUP_SIZE", tuning.group_size}});
  return program;
}

ProgramSource whole_path_program(const SearchSpec& spec, const Tuning& tuning) {
  const unsigned limbs = limbs_for_whole_paths(spec, tuning);
  if (spec.goal == Goal::kDelay)
    return program_of({"collatz/cl/delay_score.cl", "collatz/cl/delay_finish.cl"}, limbs, tuning);
  const bool is_glide = spec.goal == Goal::kGlide;
  return program_of(
      {"collatz/cl/descent_sieve.cl", is_glide ? "collatz/cl/glide_finish.cl" : "collatz/cl/converge_finish.cl"}, limbs,
      tuning);
}

}  // namespace burro::collatz
