// This machine's processor, as Burro's own CPU engine uses it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace burro::cpu {

enum class InstructionSet : std::uint8_t { kSse2, kAvx2, kAvx512, kNeon };

std::string_view name_of(InstructionSet set);
// The sets that both the processor and the operating system support, the fastest last.
std::vector<InstructionSet> supported_sets();
// Whether its AVX-512 can multiply and add bytes in one instruction.
bool has_vnni();
// Whether it has AMX for bytes, and the system lets this process use it.
bool has_amx();

struct Processor {
  InstructionSet set = supported_sets().back();
  unsigned threads = 1;

  // "cpu (avx2, 8 threads)"
  [[nodiscard]] std::string name() const;
};

inline constexpr unsigned kMostThreads = 1024;

// Reads "cpu", "cpu:4", "cpu:sse2" or "cpu:sse2:4", in lower case. What is left out is the most that the machine has.
// Throws an InputError.
Processor parse_processor(std::string_view text);

// A file named *_simd.cpp is compiled once for each instruction set, and defines this for BURRO_INSTRUCTION_SET. Such a
// file must call no inline function of external linkage: the linker might keep its copy for the whole program.
template <typename Kernels, InstructionSet Set>
const Kernels& built_for();

template <typename Kernels>
const Kernels& kernels_for([[maybe_unused]] InstructionSet set) {
#ifdef __x86_64__
  if (set == InstructionSet::kAvx512) return built_for<Kernels, InstructionSet::kAvx512>();
  if (set == InstructionSet::kAvx2) return built_for<Kernels, InstructionSet::kAvx2>();
  return built_for<Kernels, InstructionSet::kSse2>();
#else
  return built_for<Kernels, InstructionSet::kNeon>();
#endif
}

}  // namespace burro::cpu
