// What `burro install` needs of the operating system. A port supplies one file beside installation_posix.cpp.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace burro::system {

std::filesystem::path program_path();

// The shared libraries of this process, by the names under which it found them.
std::vector<std::filesystem::path> loaded_libraries();

std::string owner_name(const std::filesystem::path& path);

// For good, with that user's groups. Only root can. Returns whether we now run as the owner.
bool become_owner_of(const std::filesystem::path& path);

// What a command of our own prints, whatever its exit status. It passes through the shell.
std::string output_of(const char* command);

}  // namespace burro::system
