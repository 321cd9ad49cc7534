// From the PTX that NVIDIA's OpenCL compiles to the PTX that CUDA runs.
#pragma once

#include <string>

namespace burro::cuda {

// `resident_groups` is the program's. A kernel that requires no size of work-group then takes up to 128 items.
std::string ptx_for_cuda(std::string ptx, unsigned resident_groups);

}  // namespace burro::cuda
