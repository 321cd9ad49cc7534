#include "worker/run/target_choice.h"

#include "kernels/device/choice.h"
#include "support/log.h"
#include "support/system.h"
#include "support/text.h"
#include "support/version.h"

namespace burro {

Target choose_target(std::string_view wanted) {
  const std::string name = lower_case(wanted);
  if (name == "host") return {};
  if (name == "cpu" || name.starts_with("cpu:")) return {.cpu = cpu::parse_processor(name)};
  const DeviceCatalog catalog = discover_devices();
  if (wanted.empty() && !best_device(catalog.devices)) {
    log::info("Using the CPU, because Burro {}", no_device_message(catalog));
    return choose_target("cpu");
  }
  return {.device = choose_device(catalog, wanted), .cache_folder = system::user_cache_folder()};
}

std::string target_name(const Target& target) {
  return target.device ? target.device->name : target.cpu ? target.cpu->name() : "host";
}

void log_target(const Target& target) {
  log::detail("Burro {}", program_version());
  if (!target.device) {
    log::info("Device: {}", target.cpu ? target.cpu->name() : "host (the plain C++ twin, on one core)");
    return;
  }
  log::detail("Platform: {}", target.device->platform_name);
  log::info("Device {}: {}", target.device->index, target.device->name);
  for (const std::string& line : describe_device(*target.device)) log::detail("  {}", line);
}

}  // namespace burro
