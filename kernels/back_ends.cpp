// Which back end finds and opens devices. No other file names one.
#include "kernels/opencl/back_end.h"

namespace burro {

DeviceCatalog discover_devices() { return opencl::discover(); }

std::unique_ptr<Device> open_device(const Target& target) { return opencl::open(target); }

}  // namespace burro
