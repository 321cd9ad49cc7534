// A side file is JSON that lies in a run's folder to help people and tools. It is no part of the result.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "workunits/json.h"

namespace burro {

// The texts, by the files' names. An empty text says that no such file belongs in the folder.
using SideFiles = std::map<std::string, std::string>;

std::string side_file_text(Json object);

// Hands the file's object to `read`. Any fault becomes an InputError that names the file.
void read_side_file(const std::filesystem::path& path, const std::function<void(const Json&)>& read);

// Whether there is such a file, and Burro wrote it.
bool is_side_file(const std::filesystem::path& path);

// Writes and removes side files. A file that Burro did not write stays as it is.
void update_side_files(const std::filesystem::path& folder, const SideFiles& files);

}  // namespace burro
