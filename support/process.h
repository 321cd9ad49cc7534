// Runs another program, without a shell. process_posix.cpp and process_win32.cpp each define it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace burro::system {

struct Invocation {
  std::vector<std::string> words;  // the first is the program's path
  std::filesystem::path folder = ".";
  std::filesystem::path input = "/dev/null";  // on POSIX only
  bool drops_stderr = false;
};

struct Ending {
  bool succeeded = false;
  std::string output;  // of both streams, unless stderr is dropped
};

// Throws a DiskError if it cannot be started.
Ending run_program(const Invocation& invocation);

// The shared libraries that a program would load.
std::vector<std::filesystem::path> libraries_of(const std::filesystem::path& program);

}  // namespace burro::system
