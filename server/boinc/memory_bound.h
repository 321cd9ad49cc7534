// The host's memory that a job claims. BOINC sends it to no host with less, and a client sets that much aside until it
// has measured the task. docs/queues.md has the measurements.
#pragma once

#include <algorithm>

#include "worker/run/unit.h"

namespace burro::server {

// A queue for any device needs the larger of the two figures.
inline std::uint64_t memory_bound(const Needs& needs, std::string_view queue) {
  constexpr std::uint64_t kProgram = 16 << 20;
  constexpr std::uint64_t kDriverAndItsCompiler = 384 << 20;
  const std::uint64_t on_cpu = needs.memory_bytes;
  const std::uint64_t on_gpu = kDriverAndItsCompiler + needs.memory_beside_gpu_bytes.value_or(needs.memory_bytes);
  return kProgram + (queue == kCpusOnly ? on_cpu : queue == kAnyDevice ? std::max(on_cpu, on_gpu) : on_gpu);
}

}  // namespace burro::server
