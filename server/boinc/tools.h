// A BOINC project's own programs and settings.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "worker/boinc/install/xml_file.h"

namespace burro::server {

// Throws an InputError unless BOINC's make_project has made this folder.
void require_boinc_project(const std::filesystem::path& root);

// Runs a program of the project's `bin`, and gives what it printed. Throws a DiskError with that if it fails.
std::string run_tool(const std::filesystem::path& root, std::vector<std::string> words,
                     const std::filesystem::path& input = "/dev/null");

// Writes the file only if its contents have changed.
void save_settings(const install::XmlFile& file);

}  // namespace burro::server
