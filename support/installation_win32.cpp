#include <windows.h>

#include "support/installation.h"

namespace burro::system {

const Conventions& conventions() {
  static constexpr Conventions kWindows{
      .program_name = "burro.exe",
      .projects_folder = R"(C:\ProgramData\BOINC\projects\)",
      .how_to_restart_client =
          R"(in the BOINC Manager choose File, "Exit BOINC", let it stop the tasks, and start it again)",
      .how_to_reach_gpus = "Update the GPU's driver, since the installed program does not find the GPU",
      .opencl_library = "OpenCL.dll",
      .cuda_library = "nvcuda.dll",
      .where_drivers_are = "it comes with the graphics driver from NVIDIA, AMD or Intel"};
  return kWindows;
}

std::filesystem::path program_path() {
  std::wstring name(1 << 15, L'\0');
  name.resize(GetModuleFileNameW(nullptr, name.data(), static_cast<DWORD>(name.size())));
  return name;
}

// Files take their folder's permissions, so their owner does not matter.
std::string owner_name(const std::filesystem::path& /*path*/) { return "BOINC"; }
bool become_owner_of(const std::filesystem::path& /*path*/) { return true; }

}  // namespace burro::system
