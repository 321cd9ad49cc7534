// What `burro install` needs of the operating system. A port supplies one file beside installation_posix.cpp.
#pragma once

#include <filesystem>
#include <string>

namespace burro::system {

std::filesystem::path program_path();

// What this build runs on: BOINC's name of the platform, and the least C library, as 236 for 2.36.
std::string boinc_platform();
int glibc_version();

std::string owner_name(const std::filesystem::path& path);

// Switches for good to the path's owner and their groups, which only root can do. Returns whether we now run as the
// owner.
bool become_owner_of(const std::filesystem::path& path);

}  // namespace burro::system
