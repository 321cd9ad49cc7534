#pragma once

#include <cstdint>

namespace burro {

// Makes this thread read and write subnormal numbers as zeros. Debian's BOINC library does that to any program that
// loads it. So every build does it, and all read a subnormal in a data file or a unit alike.
inline void flush_subnormals() {
#ifdef __x86_64__
  constexpr unsigned kFlushInputsAndResults = 0x8040;
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | kFlushInputsAndResults);
#else
  constexpr std::uint64_t kFlushInputsAndResults = 1 << 24;
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  asm volatile("msr fpcr, %0" : : "r"(control | kFlushInputsAndResults));
#endif
}

}  // namespace burro
