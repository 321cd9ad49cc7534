#include "worker/boinc/assignment.h"

#include <fmt/core.h>

#include <map>

#include "support/errors.h"
#include "support/text.h"

namespace burro::boinc {
namespace {

// The client has names of its own for three vendors.
std::optional<std::string> known_type(const DeviceInfo& device) {
  const auto has = [&](const char* part) { return device.vendor.find(part) != std::string::npos; };
  if (has("NVIDIA")) return "NVIDIA";
  if (has("ATI") || has("AMD") || has("Advanced Micro Devices")) return "ATI";
  if (lower_case(device.vendor).find("intel") != std::string::npos) return "intel_gpu";
  return std::nullopt;
}

struct Numbered {
  const DeviceInfo* device;
  int opencl_index;
  int device_number;
};

// The GPUs of one type, or of all if it is empty, numbered as the client numbers them.
std::vector<Numbered> numbered_gpus(const DeviceCatalog& catalog, const std::string& gpu_type) {
  std::vector<Numbered> gpus;
  std::map<std::size_t, int> seen_on_platform;
  for (const DeviceInfo& device : catalog.devices) {
    if (!is_coprocessor(device)) continue;
    const int on_platform = seen_on_platform[device.platform]++;
    if (!gpu_type.empty() && known_type(device).value_or(device.vendor) != trimmed(gpu_type)) continue;
    const int of_type = static_cast<int>(gpus.size());
    gpus.push_back({&device, known_type(device) ? on_platform : of_type, of_type});
  }
  return gpus;
}

}  // namespace

std::string describe(const Assignment& assignment) {
  if (!assignment.is_gpu()) return fmt::format("{} CPU core{}", assignment.cores, assignment.cores == 1 ? "" : "s");
  return fmt::format("GPU type {}, OpenCL index {}, device number {}",
                     assignment.gpu_type.empty() ? "unknown" : assignment.gpu_type, assignment.opencl_index,
                     assignment.device_number);
}

bool is_coprocessor(const DeviceInfo& device) { return device.type != DeviceType::kCpu; }

std::string coprocessor_type(const DeviceInfo& device) { return known_type(device).value_or(device.name); }

DeviceInfo assigned_gpu(const DeviceCatalog& catalog, const Assignment& assignment) {
  std::vector<Numbered> gpus = numbered_gpus(catalog, assignment.gpu_type);
  const auto has_other_number = [&](const Numbered& gpu) { return gpu.device_number != assignment.device_number; };
  if (assignment.opencl_index < 0 || assignment.gpu_type.empty()) {
    std::erase_if(gpus, has_other_number);
  } else {
    std::erase_if(gpus, [&](const Numbered& gpu) { return gpu.opencl_index != assignment.opencl_index; });
  }
  // With two drivers of one vendor an index occurs twice, and the device number tells them apart. It cannot decide
  // alone, because for NVIDIA it follows CUDA's order.
  if (gpus.size() > 1) std::erase_if(gpus, has_other_number);
  if (gpus.empty()) throw DeviceError{fmt::format("OpenCL does not show the assigned GPU ({})", describe(assignment))};
  return *gpus.front().device;
}

}  // namespace burro::boinc
