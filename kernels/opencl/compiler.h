// The programs of one device. Each is compiled once, or loaded from the cache on disk.
#pragma once

#include "kernels/device/program_cache.h"
#include "kernels/device/program_source.h"
#include "kernels/device/target.h"
#include "kernels/opencl/api.h"

namespace burro::opencl {

class Compiler {
 public:
  Compiler(const Target& target, cl::Device device, cl::Context context);

  const cl::Program& program(const ProgramSource& wanted);

 private:
  [[nodiscard]] std::optional<cl::Program> load_cached(const std::string& key, const std::string& options) const;
  [[nodiscard]] cl::Program compile(const std::string& source, const std::string& options) const;

  DeviceInfo info_;
  ProgramCache cache_;
  cl::Device device_;
  cl::Context context_;
  std::map<ProgramSource, cl::Program> programs_;
  bool has_compiled_ = false;
};

}  // namespace burro::opencl
