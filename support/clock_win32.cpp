// This compiler's steady_clock reads the time of day, which jumps and ticks only every 16 ms. The linker sends its
// callers here instead; see CMakeLists.txt.
#include <windows.h>

#include "support/clock.h"

namespace burro {

Clock::time_point performance_counter() asm("__wrap__ZNSt6chrono3_V212steady_clock3nowEv");

Clock::time_point performance_counter() {
  LARGE_INTEGER ticks, per_second;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&per_second);
  const std::chrono::seconds whole{ticks.QuadPart / per_second.QuadPart};
  const std::chrono::nanoseconds rest{ticks.QuadPart % per_second.QuadPart * 1'000'000'000 / per_second.QuadPart};
  return Clock::time_point{whole + rest};
}

}  // namespace burro
