// What `burro install` needs of the operating system. installation_posix.cpp and installation_win32.cpp each define
// it.
#pragma once

#include <filesystem>
#include <string>

namespace burro::system {

// The words that differ from one system to another.
struct Conventions {
  const char* program_name;
  const char* projects_folder;  // the client's usual one, with a separator at its end
  const char* how_to_restart_client;
  const char* how_to_reach_gpus;  // {} is the account of the tasks
  const char* opencl_library;
  const char* cuda_library;
  const char* where_drivers_are;
};
const Conventions& conventions();

std::filesystem::path program_path();

// For the server, on POSIX only: BOINC's name of this platform, and the least C library, as 236 for 2.36.
std::string boinc_platform();
int glibc_version();

std::string owner_name(const std::filesystem::path& path);

// Switches for good to the path's owner and their groups, which only root can do. Returns whether we now run as the
// owner.
bool become_owner_of(const std::filesystem::path& path);

}  // namespace burro::system
