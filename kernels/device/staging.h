// A ring of host memory that the driver can copy to and from while the host sleeps. With ordinary memory, NVIDIA's
// "non-blocking" reads wait for the queue, and spin a core while they do.
#pragma once

#include "kernels/device/device.h"
#include "support/system.h"

namespace burro {

class StagingRing {
 public:
  struct Slot {
    std::span<std::byte> memory;
    Device::Event last_use;  // set by the user of the slot
  };

  StagingRing(Device& device, std::size_t slot_count, std::size_t slot_bytes)
      : pinned_{device.allocate_pinned(slot_count * slot_bytes)} {
    for (std::size_t i = 0; i < slot_count; ++i)
      slots_.push_back({.memory = {pinned_.get() + i * slot_bytes, slot_bytes}});
  }

  // The slot handed out longest ago, once the device has finished with it.
  Slot& next() {
    Slot& slot = slots_[handed_out_++ % slots_.size()];
    while (slot.last_use && !slot.last_use()) system::nap(std::chrono::milliseconds{1});
    return slot;
  }

 private:
  std::shared_ptr<std::byte> pinned_;
  std::vector<Slot> slots_;
  std::size_t handed_out_ = 0;
};

}  // namespace burro
