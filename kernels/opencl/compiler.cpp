#include "kernels/opencl/compiler.h"

#include <sstream>

#include "support/system.h"

namespace burro::opencl {
namespace {

// cl::Program::build() asks for the build log at once, and if that fails too, its error hides that of the build.
cl_int build_program(const cl::Program& program, const std::string& options) {
  return clBuildProgram(program(), 0, nullptr, options.c_str(), nullptr, nullptr);
}

}  // namespace

Compiler::Compiler(const Target& target, cl::Device device, cl::Context context)
    : info_{target.device.value()},
      cache_{target.cache_folder},
      device_{std::move(device)},
      context_{std::move(context)} {}

const cl::Program& Compiler::program(const ProgramSource& wanted) {
  if (const auto known = programs_.find(wanted); known != programs_.end()) return known->second;
  const std::string source = wanted.text();
  const std::string options = wanted.options();
  const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}\n{}", info_.platform_name, info_.name, info_.opencl_version,
                                      info_.driver_version, options, source);
  if (auto cached = load_cached(key, options)) return programs_[wanted] = *cached;

  // A net has a dozen programs or more. They get one line in the log, and a terminal shows which is under way.
  if (!std::exchange(has_compiled_, true)) log::info("Compiling kernels for this device");
  if (system::terminal_columns()) log::show_status(wanted.files.back());
  const cl::Program built = compile(source, options);
  log::show_status("");
  if (cache_.enabled()) {
    const std::vector<unsigned char> binary = built.getInfo<CL_PROGRAM_BINARIES>().at(0);
    if (!binary.empty()) cache_.store(key, std::string{binary.begin(), binary.end()});
  }
  return programs_[wanted] = built;
}

std::optional<cl::Program> Compiler::load_cached(const std::string& key, const std::string& options) const try {
  const auto binary = cache_.load(key);
  if (!binary) return std::nullopt;
  const cl::Program::Binaries binaries{{binary->begin(), binary->end()}};
  cl::Program program{context_, {device_}, binaries};
  if (const cl_int status = build_program(program, options); status != CL_SUCCESS) {
    throw cl::Error{status, "clBuildProgram"};
  }
  return program;
} catch (const cl::Error& error) {
  log::warning("rebuilding a cached program: {}", describe(error));
  return std::nullopt;
}

cl::Program Compiler::compile(const std::string& source, const std::string& options) const {
  constexpr std::size_t kLongestLog = 4000;
  cl::Program program{context_, source};
  const cl_int status = build_program(program, options);
  if (status == CL_SUCCESS) return program;
  std::string build_log;
  try {
    build_log = program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_);
  } catch (const cl::Error& error) {
    build_log = "There is no build log: " + describe(error);
  }
  std::istringstream lines{build_log.substr(0, kLongestLog)};
  for (std::string line; std::getline(lines, line);) log::detail("  {}", line);
  const std::string message = describe(cl::Error{status, "clBuildProgram"});
  if (const std::optional<std::string> problem = driver_cache_problem())
    throw MachineError{message + ", and " + *problem};
  // An assembler that refuses inline code may call the compiler's output an invalid binary.
  if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY) throw UnfitDeviceError{message};
  throw DeviceError{message};
}

}  // namespace burro::opencl
