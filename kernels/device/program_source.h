// What a device is asked to compile: some of the kernel files that are embedded in the program, and their defines.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "kernels/device/embedded_source.h"

namespace burro {

struct ProgramSource {
  std::vector<std::string_view> files;  // joined in this order
  std::map<std::string, std::int64_t> defines;
  std::map<std::string, std::string> names;  // defines that stand for words
  bool needs_opencl_3 = false;
  // Only the CUDA back end heeds these two. Told how many work-groups a compute unit is to hold, NVIDIA's assembler
  // uses the registers that this leaves. Otherwise it aims at 32, and has hardly two loads of a loop in flight.
  unsigned resident_groups = 0;
  std::size_t launch_local_bytes = 0;  // local memory that a launch brings

  [[nodiscard]] std::string text() const {
    std::string joined;
    for (const std::string_view file : files) joined += fmt::format("#line 1 \"{}\"\n{}", file, embedded_source(file));
    return joined;
  }

  [[nodiscard]] std::string options() const {
    // Without -w, some drivers print their warnings into the volunteer's log.
    std::string all = needs_opencl_3 ? "-cl-std=CL3.0 -cl-uniform-work-group-size -w" : "-cl-std=CL1.2 -w";
    for (const auto& [name, value] : defines) all += fmt::format(" -D{}={}", name, value);
    for (const auto& [name, word] : names) all += fmt::format(" -D{}={}", name, word);
    return all;
  }

  auto operator<=>(const ProgramSource&) const = default;
};

// Gives a driver's binary of a program.
using ProgramCompiler = std::function<std::string(const ProgramSource&)>;

}  // namespace burro
