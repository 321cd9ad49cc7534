// How much of a device's memory can really be used.
#pragma once

#include <string>

#include "kernels/memory/arena.h"

namespace burro::memory {

// One attempt to fill so many bytes.
struct Filling {
  enum class End : std::uint8_t { kReached, kRefused, kHostIsShort, kFailed };

  std::uint64_t aim = 0;
  std::uint64_t tested = 0;  // written and read back
  std::uint64_t largest_buffer = 0;
  double bytes_per_second = 0;
  End end = End::kReached;
  std::string problem;  // the driver's words, if it refused or failed
};

struct MemoryTest {
  std::uint64_t left_for_desktop = 0;
  Filling ordinary;
  // Past the claimed size: left to the driver, and with buffers sent to the host by us.
  std::optional<Filling> overcommitted;
  std::optional<Filling> migrated;
  Faults faults;
  Seconds time{};
};

// Uses no more than `limit` bytes if that is not 0, and leaves the host half of the memory that it had free.
MemoryTest test_memory(const Target& target, std::uint64_t limit, bool overcommit);

}  // namespace burro::memory
