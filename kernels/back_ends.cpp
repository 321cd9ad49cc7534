// Which back end finds and opens devices. No other file names one.
#include "kernels/cuda/back_end.h"
#include "kernels/opencl/back_end.h"

namespace burro {

DeviceCatalog discover_devices() { return opencl::discover(); }

std::unique_ptr<Device> open_device(const Target& target) { return opencl::open(target); }

bool has_replaying_back_end(const Target& target) {
  return target.replays && target.device && cuda::can_reach(*target.device);
}

std::unique_ptr<Device> open_replaying_device(const Target& target) {
  return has_replaying_back_end(target) ? cuda::open(target, opencl::compiler_for(target)) : open_device(target);
}

}  // namespace burro
