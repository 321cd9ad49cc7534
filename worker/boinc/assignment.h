// Which device a BOINC task must use, from what the client assigned.
#pragma once

#include <optional>
#include <string>

#include "kernels/device/catalog.h"

namespace burro::boinc {

// As the client numbers things; -1 where it gives no number.
struct Assignment {
  std::string gpu_type;    // "NVIDIA", "ATI", "intel_gpu", or another vendor's own name
  int opencl_index = -1;   // among the GPUs of one platform; for another vendor, among its GPUs
  int device_number = -1;  // among the GPUs of one vendor, through all platforms
  unsigned cores = 1;

  [[nodiscard]] bool is_gpu() const { return !gpu_type.empty() || device_number >= 0; }
};

std::string describe(const Assignment& assignment);

// What the client takes for a coprocessor.
bool is_coprocessor(const DeviceInfo& device);

// The name of a coprocessor's type in app_info.xml and cc_config.xml.
std::string coprocessor_type(const DeviceInfo& device);

// The assigned GPU, usable or not. Never another: throws a DeviceError if it is not there.
DeviceInfo assigned_gpu(const DeviceCatalog& catalog, const Assignment& assignment);

}  // namespace burro::boinc
