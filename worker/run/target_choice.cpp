#include "worker/run/target_choice.h"

#include "kernels/opencl/choice.h"
#include "support/log.h"
#include "support/system.h"
#include "support/text.h"
#include "support/version.h"

namespace burro {

Target choose_target(std::string_view wanted) {
  if (lower_case(wanted) == "host") return {};
  return {.device = opencl::choose_device(opencl::discover(), wanted), .cache_folder = system::user_cache_folder()};
}

std::string target_name(const Target& target) { return target.device ? target.device->name : "host"; }

void log_target(const Target& target) {
  log::detail("Burro {}", program_version());
  if (!target.device) {
    log::info("Device: host (the plain C++ twin, on one core)");
    return;
  }
  log::detail("Platform: {}", target.device->platform_name);
  log::info("Device {}: {}", target.device->index, target.device->name);
  for (const std::string& line : opencl::describe(*target.device)) log::detail("  {}", line);
}

}  // namespace burro
