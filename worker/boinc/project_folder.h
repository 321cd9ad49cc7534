// A project's folder in the client's data folder: DATA/projects/NAME.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace burro::boinc {

// Makes the OpenCL drivers keep their caches and temporary files in the project's folder, which is one of the few
// places that the client's sandbox leaves writable. Call it before OpenCL starts. Returns the folder for our own cache.
std::filesystem::path keep_caches_in(const std::filesystem::path& project_folder);

// Nothing if the client is not attached to the project, or we may not read its account file.
std::optional<std::string> project_url(const std::filesystem::path& project_folder);

// The lines for cc_config.xml that keep an app off one GPU.
std::string gpu_exclusion(const std::filesystem::path& project_folder, const std::string& app_name,
                          const std::string& coprocessor_type, int device_number);

}  // namespace burro::boinc
