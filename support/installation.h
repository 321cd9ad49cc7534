// What `burro install` needs of the operating system. A port supplies one file beside installation_posix.cpp.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace burro::system {

std::filesystem::path program_path();

// What this build runs on: BOINC's name of the platform, and the least C library, as 236 for 2.36.
std::string boinc_platform();
int glibc_version();

std::string owner_name(const std::filesystem::path& path);

// For good, with that user's groups. Only root can. Returns whether we now run as the owner.
bool become_owner_of(const std::filesystem::path& path);

// What a command of our own prints, whatever its exit status. It passes through the shell.
std::string output_of(const char* command);

}  // namespace burro::system
