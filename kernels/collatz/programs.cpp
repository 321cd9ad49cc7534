#include "kernels/collatz/programs.h"

#include <algorithm>
#include <array>

#include "kernels/collatz/cl/layout.h"
#include "kernels/collatz/method.h"

namespace burro::collatz {
namespace {

ProgramSource program_of(std::vector<std::string_view> files, unsigned limbs, const Tuning& tuning) {
  files.insert(files.begin(),
               {"collatz/cl/layout.h", "collatz/cl/limbs.cl", "collatz/cl/jump.cl", "collatz/cl/outbox.cl"});
  return {.files = std::move(files),
          .defines = {{"LIMBS", limbs},
                      {"LOCAL_JUMPS", tuning.local_jumps},
                      {"INLINE_PTX", tuning.inline_ptx},
                      {"MAX_GROUP_SIZE", tuning.group_size}}};
}

}  // namespace

unsigned limbs_for_sift(const SearchSpec& spec, const Tuning& tuning) {
  return (method_of(spec.goal).sift.bits(spec, tuning) + 31) / 32;
}

// A few widths serve all ranges, so that few programs are ever compiled.
unsigned limbs_for_whole_paths(const SearchSpec& spec, const Tuning& tuning) {
  constexpr std::array<unsigned, 7> kWidths{3, 4, 6, 9, 13, 18, kMaxLimbs};
  const unsigned bits = method_of(spec.goal).whole_paths.bits(spec, tuning);
  return *std::lower_bound(kWidths.begin(), kWidths.end() - 1, (bits + 31) / 32);
}

ProgramSource sift_program(const SearchSpec& spec, const Tuning& tuning) {
  ProgramSource program = program_of(method_of(spec.goal).sift.files, limbs_for_sift(spec, tuning), tuning);
  program.defines.insert({{"FIRST_JUMPS", tuning.first_jumps},
                          {"SECOND_JUMPS", tuning.second_jumps},
                          {"ROUND", tuning.round},
                          {"LANES", tuning.lanes},
                          {"WORDS", tuning.words},
                          {"WATCHED_STAGES", watched_stages(spec, tuning)},
                          {"UNROLL", tuning.unroll},
                          {"BLOCKS_PER_ITEM", tuning.blocks_per_item}});
  return program;
}

ProgramSource whole_path_program(const SearchSpec& spec, const Tuning& tuning) {
  return program_of(method_of(spec.goal).whole_paths.files, limbs_for_whole_paths(spec, tuning), tuning);
}

}  // namespace burro::collatz
