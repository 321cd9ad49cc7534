#include "kernels/device/choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "support/errors.h"
#include "support/installation.h"
#include "support/text.h"

namespace burro {
namespace {

// These run on the CPU far slower than a real CPU driver does, whatever type and size they claim.
bool is_emulator(const DeviceInfo& device) {
  return device.name.starts_with("llvmpipe") || device.name.starts_with("Oclgrind");
}

auto rank(const DeviceInfo& device) {
  const bool gpu = device.type == DeviceType::kGpu;
  return std::tuple{!is_emulator(device), gpu, gpu && !device.shares_host_memory,
                    std::uint64_t{device.lanes()} * device.clock_mhz};
}

std::vector<DeviceInfo> matches(const DeviceCatalog& catalog, std::string_view wanted) {
  for (const DeviceInfo& device : catalog.devices) {
    if (std::to_string(device.index) == wanted) return {device};
  }
  // "7" is a mistaken index, but "3060" is part of a name.
  if (wanted.size() <= 2 && wanted.find_first_not_of("-0123456789") == std::string_view::npos) return {};
  const std::string part = lower_case(wanted);
  std::vector<DeviceInfo> found;
  std::copy_if(catalog.devices.begin(), catalog.devices.end(), std::back_inserter(found), [&](const auto& device) {
    const char* alias = device.platform_name == kPoclName ? "pocl" : "";
    const std::string names = fmt::format("{}\n{}\n{}", device.name, device.platform_name, alias);
    return lower_case(names).find(part) != std::string::npos;
  });
  return found;
}

// Sentences to append to a message.
std::string platform_problems(const DeviceCatalog& catalog) {
  std::string text;
  for (const PlatformInfo& platform : catalog.platforms) {
    if (!platform.problem.empty()) text += fmt::format(". {} shows no device: {}", platform.name, platform.problem);
  }
  return text;
}

}  // namespace

std::string no_device_message(const DeviceCatalog& catalog) {
  std::string text = "found no usable OpenCL device" + platform_problems(catalog);
  for (const DeviceInfo& device : catalog.devices) text += fmt::format(". {}: {}", device.name, device.problem);
  if (catalog.lacks_library) text += fmt::format(", since {} is missing", system::conventions().opencl_library);
  if (platform_problems(catalog).empty()) {
    text += fmt::format(". To use a GPU, install its OpenCL driver ({})", system::conventions().where_drivers_are);
  }
  return text + ". `--device cpu` needs no driver.";
}

std::optional<DeviceInfo> best_device(const std::vector<DeviceInfo>& devices) {
  std::optional<DeviceInfo> best;
  for (const DeviceInfo& device : devices) {
    if (device.problem.empty() && (!best || rank(device) > rank(*best))) best = device;
  }
  return best;
}

DeviceInfo choose_device(const DeviceCatalog& catalog, std::string_view wanted) {
  if (wanted.empty() || catalog.devices.empty()) {
    if (const auto best = best_device(catalog.devices)) return *best;
    throw DeviceError{no_device_message(catalog)};
  }
  const std::vector<DeviceInfo> found = matches(catalog, wanted);
  if (found.empty()) {
    throw InputError{
        fmt::format("no device matches {}; `burro devices` lists them{}", excerpt(wanted), platform_problems(catalog))};
  }
  for (const DeviceInfo& device : found) {
    if (device.problem.empty()) return device;
  }
  throw DeviceError{fmt::format("cannot use {}: {}", found.front().name, found.front().problem)};
}

}  // namespace burro
