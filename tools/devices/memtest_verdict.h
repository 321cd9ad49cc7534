// What `burro memtest` says of a test of a device's memory.
#pragma once

#include "kernels/memory/memtest.h"
#include "workunits/json.h"

namespace burro::memory {

struct MemtestOptions {
  std::uint64_t limit = 0;
  bool overcommit = false;
};

std::string memtest_text(const MemoryTest& test, const DeviceInfo& device, const MemtestOptions& options);
Json memtest_json(const MemoryTest& test, const DeviceInfo& device);

}  // namespace burro::memory
