// The OpenCL programs of a search: which sources each one joins, and with which defines.
#pragma once

#include "kernels/collatz/searcher.h"
#include "kernels/opencl/device.h"

namespace burro::collatz {

// The sift walks only the low bits of a value.
opencl::ProgramRecipe sift_program(const Task& task, const Tuning& tuning);
// The other kernels walk whole paths.
opencl::ProgramRecipe whole_path_program(const Task& task, const Tuning& tuning);

}  // namespace burro::collatz
