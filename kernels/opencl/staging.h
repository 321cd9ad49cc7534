// A ring of host memory that the driver can copy to and from while the host sleeps. With ordinary memory, NVIDIA's
// "non-blocking" reads wait for the queue, and spin a core while they do.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/opencl/device.h"
#include "support/system.h"

namespace burro::opencl {

class StagingRing {
 public:
  struct Slot {
    std::byte* memory = nullptr;
    cl::Event last_use;  // set by the user of the slot
  };

  StagingRing(Device& device, std::size_t slot_count, std::size_t slot_bytes) : queue_{device.queue()} {
    const std::size_t bytes = slot_count * slot_bytes;
    pinned_ = device.allocate(bytes, "transfers", CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
    auto* memory =
        static_cast<std::byte*>(queue_.enqueueMapBuffer(pinned_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes));
    for (std::size_t i = 0; i < slot_count; ++i) slots_.push_back({.memory = memory + i * slot_bytes});
  }

  StagingRing(const StagingRing&) = delete;
  StagingRing& operator=(const StagingRing&) = delete;

  ~StagingRing() {
    // Copies into the slots may be under way. If the device is lost, there is nothing left to wait for.
    clEnqueueUnmapMemObject(queue_(), pinned_(), slots_.front().memory, 0, nullptr, nullptr);
    clFinish(queue_());
  }

  // The slot handed out longest ago, once the device has finished with it.
  Slot& next() {
    Slot& slot = slots_[handed_out_++ % slots_.size()];
    while (slot.last_use() != nullptr && !has_finished(slot.last_use)) {
      system::nap(std::chrono::milliseconds{1});
    }
    return slot;
  }

 private:
  cl::CommandQueue queue_;
  cl::Buffer pinned_;
  std::vector<Slot> slots_;
  std::size_t handed_out_ = 0;
};

}  // namespace burro::opencl
