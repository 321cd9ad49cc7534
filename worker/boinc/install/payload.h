// The program and its libraries, as they lie in a project's folder. cmake/Libraries.cmake explains the layout.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/installation.h"

namespace burro::install {

inline std::string program_name() { return system::conventions().program_name; }

struct File {
  std::filesystem::path name;  // within the project's folder
  std::string bytes;
  bool is_program = false;
};

// The libraries that the program needs, and then the program.
std::vector<File> read_payload(const std::filesystem::path& program);

// Writes the file into the current folder, readable by all. A running task keeps the file that it had.
void put_in_place(const File& file);

}  // namespace burro::install
