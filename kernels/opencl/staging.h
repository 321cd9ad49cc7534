// A ring of host memory that the driver can copy to and from while the host sleeps. With ordinary memory, NVIDIA's
// "non-blocking" reads wait for the queue, and spin a core while they do.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/opencl/device.h"

namespace burro::opencl {

class StagingRing {
 public:
  struct Slot {
    std::byte* memory = nullptr;
    cl::Event last_use;  // set by the user of the slot
  };

  StagingRing(Device& device, std::size_t slot_count, std::size_t slot_bytes);
  StagingRing(const StagingRing&) = delete;
  StagingRing& operator=(const StagingRing&) = delete;
  ~StagingRing();

  // The slot handed out longest ago, once the device has finished with it.
  Slot& next();

 private:
  cl::CommandQueue queue_;
  cl::Buffer pinned_;
  std::vector<Slot> slots_;
  std::size_t handed_out_ = 0;
};

}  // namespace burro::opencl
