#include "cli/burro/commands.h"
#include "kernels/device/choice.h"
#include "worker/run/target_choice.h"

namespace burro::cli {
namespace {

Json device_json(const DeviceInfo& device) {
  return {{"index", device.index},
          {"platform", device.platform},
          {"name", device.name},
          {"vendor", device.vendor},
          {"type", name_of(device.type)},
          {"driver_version", device.driver_version},
          {"opencl_version", device.opencl_version},
          {"address_bits", device.address_bits},
          {"clock_mhz", device.clock_mhz},
          {"compute_units", device.compute_units},
          {"lanes", device.lanes()},
          {"global_memory_bytes", device.global_memory},
          {"largest_buffer_bytes", device.largest_buffer},
          {"local_memory_bytes", device.local_memory},
          {"constant_buffer_bytes", device.constant_buffer},
          {"alignment_bits", device.alignment_bits},
          {"max_work_group_size", device.max_group_size},
          {"max_work_item_sizes", device.max_item_sizes},
          {"problem", problem_or_null(device.problem)}};
}

void print_json(const DeviceCatalog& catalog, const std::optional<DeviceInfo>& chosen) {
  Json answer{{"platforms", Json::array()}, {"devices", Json::array()}};
  for (const PlatformInfo& platform : catalog.platforms) {
    answer["platforms"].push_back({{"name", platform.name},
                                   {"vendor", platform.vendor},
                                   {"version", platform.version},
                                   {"problem", problem_or_null(platform.problem)}});
  }
  for (const DeviceInfo& device : catalog.devices) answer["devices"].push_back(device_json(device));
  const cpu::Processor processor = cpu::parse_processor("cpu");
  answer["cpu"] = {{"instruction_set", name_of(processor.set)}, {"threads", processor.threads}};
  answer["chosen"] = chosen ? Json(chosen->index) : Json{};
  print_answer(answer);
}

void print_platform(const DeviceCatalog& catalog, std::size_t index) {
  const PlatformInfo& platform = catalog.platforms[index];
  print_text("Platform: {} ({})\n", platform.name, platform.vendor);
  bool has_devices = false;
  for (const DeviceInfo& device : catalog.devices) {
    if (device.platform != index) continue;
    has_devices = true;
    print_text("  Device {}: {}\n", device.index, device.name);
    for (const std::string& line : describe_device(device)) print_text("    {}\n", line);
    if (!device.problem.empty()) print_text("    Not usable: {}\n", device.problem);
  }
  if (!has_devices) print_text("  {}\n", platform.problem.empty() ? "No devices" : "Broken: " + platform.problem);
  print_text("\n");
}

void devices_command(const SharedOptions& shared) {
  const DeviceCatalog catalog = discover_devices();
  const std::optional<DeviceInfo> chosen =
      shared.device.empty() ? best_device(catalog.devices) : choose_target(shared.device).device;
  if (shared.json) {
    print_json(catalog, chosen);
  } else {
    for (std::size_t index = 0; index < catalog.platforms.size(); ++index) print_platform(catalog, index);
    print_text("Always there: {}, and host (the plain C++ twin)\n", cpu::parse_processor("cpu").name());
    if (chosen) print_text("Chosen: device {}, {}\n", chosen->index, chosen->name);
  }
  if (!chosen && shared.device.empty()) throw DeviceError{no_device_message(catalog)};
}

}  // namespace

void add_devices(CommandLine& line) {
  CLI::App& command =
      line.add_command("devices", "List the OpenCL devices, and the one chosen", "Example:\n  burro devices");
  line.add_device_option(command);
  command.callback([&line] { devices_command(line.shared); });
}

}  // namespace burro::cli
