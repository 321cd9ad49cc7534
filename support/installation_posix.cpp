#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "support/errors.h"
#include "support/installation.h"

namespace burro::system {
namespace {

struct stat status_of(const std::filesystem::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) throw DiskError{"look at", path, std::generic_category().message(errno)};
  return status;
}

}  // namespace

const Conventions& conventions() {
  static constexpr Conventions kLinux{
      .program_name = "burro",
      .projects_folder = "/var/lib/boinc-client/projects/",
      .how_to_restart_client = "sudo systemctl restart boinc-client",
      .how_to_reach_gpus = "Let {0} reach the GPUs, usually with: sudo usermod -aG video,render {0}",
      .opencl_library = "libOpenCL.so.1",
      .cuda_library = "libcuda.so.1",
      .where_drivers_are = "on Debian: nvidia-opencl-icd, intel-opencl-icd or, for AMD, mesa-opencl-icd"};
  return kLinux;
}

std::filesystem::path program_path() { return std::filesystem::canonical("/proc/self/exe"); }

std::string boinc_platform() {
  utsname system{};
  uname(&system);
  const std::string machine = system.machine;
  return machine + (machine == "x86_64" ? "-pc-linux-gnu" : "-unknown-linux-gnu");
}

int glibc_version() { return 100 * __GLIBC__ + __GLIBC_MINOR__; }

std::string owner_name(const std::filesystem::path& path) {
  const uid_t owner = status_of(path).st_uid;
  const passwd* user = getpwuid(owner);
  return user != nullptr ? user->pw_name : std::to_string(owner);
}

bool become_owner_of(const std::filesystem::path& path) {
  const struct stat status = status_of(path);
  if (geteuid() != 0) return geteuid() == status.st_uid;
  const passwd* user = getpwuid(status.st_uid);
  // Some containers forbid changing the groups. Root then keeps its own.
  static_cast<void>(user != nullptr ? initgroups(user->pw_name, user->pw_gid) : setgroups(0, nullptr));
  return setgid(status.st_gid) == 0 && setuid(status.st_uid) == 0;
}

}  // namespace burro::system
