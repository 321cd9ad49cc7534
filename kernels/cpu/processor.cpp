#include "kernels/cpu/processor.h"

#include <fmt/ranges.h>
#if defined(__x86_64__) && !defined(_WIN32)  // there it clashes with the system's headers
#include <cpuid.h>
#endif

#include <algorithm>
#include <array>
#include <boost/algorithm/string/split.hpp>
#include <charconv>

#include "support/errors.h"
#include "support/system.h"
#include "support/text.h"

namespace burro::cpu {

std::string_view name_of(InstructionSet set) {
  constexpr std::array kNames{"sse2", "avx2", "avx512", "neon"};
  return kNames.at(static_cast<std::size_t>(set));
}

std::vector<InstructionSet> supported_sets() {
#ifdef __x86_64__
  // kernels/CMakeLists.txt compiles each set with just these features.
  std::vector sets{InstructionSet::kSse2};
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) return sets;
  sets.push_back(InstructionSet::kAvx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw")) {
    sets.push_back(InstructionSet::kAvx512);
  }
  return sets;
#else
  return {InstructionSet::kNeon};
#endif
}

bool has_vnni() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512vnni");
#else
  return false;
#endif
}

bool has_amx() {
#if defined(__x86_64__) && !defined(_WIN32)
  constexpr unsigned kBitOfBytes = 1U << 25;
  unsigned unused = 0;
  unsigned features = 0;
  return __get_cpuid_count(7, 0, &unused, &unused, &unused, &features) != 0 && (features & kBitOfBytes) != 0 &&
         system::claim_tile_registers();
#else
  return false;
#endif
}

std::string Processor::name() const {
  return fmt::format("cpu ({}, {} thread{})", name_of(set), threads, threads == 1 ? "" : "s");
}

Processor parse_processor(std::string_view text) {
  const std::vector<InstructionSet> sets = supported_sets();
  std::vector<std::string_view> names;
  for (const InstructionSet set : sets) names.push_back(name_of(set));
  std::vector<std::string> words;
  boost::split(words, text, [](char letter) { return letter == ':'; });
  Processor processor{.threads = std::min(system::usable_cores(), kMostThreads)};
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    if (const auto named = std::find(names.begin(), names.end(), *word); named != names.end()) {
      processor.set = sets[named - names.begin()];
      continue;
    }
    const char* end = word->data() + word->size();
    processor.threads = 0;
    if (std::from_chars(word->data(), end, processor.threads).ptr != end || processor.threads == 0 ||
        processor.threads > kMostThreads) {
      throw InputError{fmt::format(
          "{} after \"cpu:\" is neither 1 to {} threads nor an instruction set of this processor, which has {}",
          excerpt(*word), kMostThreads, fmt::join(names, ", "))};
    }
  }
  return processor;
}

}  // namespace burro::cpu
