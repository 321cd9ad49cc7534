// Where things are. All is found from the running test program, so a tree that was copied with its build still works.
#pragma once

#include <filesystem>
#include <string_view>

namespace burro::test {

// A program or library of this build, such as "burro".
std::filesystem::path built_file(std::string_view name);

// A file of the project, such as "workunits/examples/collatz.json".
std::filesystem::path source_file(std::string_view name);

// Stands in for the user's cache folder, and is shared by all tests so that each kernel is compiled once.
std::filesystem::path shared_cache_folder();

}  // namespace burro::test
