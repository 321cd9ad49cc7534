// The programs of one device. Each is compiled once, or loaded from the cache on disk.
#pragma once

#include "kernels/device/program_cache.h"
#include "kernels/device/program_source.h"
#include "kernels/device/target.h"
#include "kernels/opencl/api.h"

namespace burro::opencl {

class Compiler {
 public:
  explicit Compiler(const Target& target);

  [[nodiscard]] const cl::Device& device() const { return device_; }
  // It is made at the first call.
  const cl::Context& context();

  const cl::Program& program(const ProgramSource& wanted);
  std::string binary(const ProgramSource& wanted);

 private:
  [[nodiscard]] std::string key_of(const ProgramSource& wanted) const;
  std::optional<cl::Program> load_cached(const ProgramSource& wanted);
  cl::Program compile_and_store(const ProgramSource& wanted);
  cl::Program compile(const std::string& source, const std::string& options);

  DeviceInfo info_;
  ProgramCache cache_;
  cl::Device device_;
  cl::Context context_;
  std::map<ProgramSource, cl::Program> programs_;
  bool has_compiled_ = false;
};

}  // namespace burro::opencl
