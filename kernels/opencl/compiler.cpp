#include "kernels/opencl/compiler.h"

#include <sstream>

#include "support/system.h"

namespace burro::opencl {
namespace {

// cl::Program::build() asks for the build log at once, and if that fails too, its error hides that of the build.
cl_int build_program(const cl::Program& program, const std::string& options) {
  return clBuildProgram(program(), 0, nullptr, options.c_str(), nullptr, nullptr);
}

std::string binary_of(const cl::Program& program) {
  const std::vector<unsigned char> binary = program.getInfo<CL_PROGRAM_BINARIES>().at(0);
  return {binary.begin(), binary.end()};
}

// PoCL fills a binary from the files of its own cache. While another process writes the same program there, the bitcode
// may be missing, and loading such a binary would abort every later start.
bool lacks_bitcode(std::string_view binary) {
  return binary.starts_with("poclbin") && binary.find("BC\xC0\xDE") == std::string_view::npos;
}

}  // namespace

Compiler::Compiler(const Target& target)
    : info_{target.device.value()}, cache_{target.cache_folder}, device_{static_cast<cl_device_id>(info_.id), true} {}

const cl::Context& Compiler::context() {
  if (context_() == nullptr) context_ = cl::Context{device_};
  return context_;
}

const cl::Program& Compiler::program(const ProgramSource& wanted) {
  if (const auto known = programs_.find(wanted); known != programs_.end()) return known->second;
  const std::optional<cl::Program> cached = load_cached(wanted);
  const cl::Program built = cached ? *cached : compile_and_store(wanted);
  return programs_[wanted] = built;
}

std::string Compiler::binary(const ProgramSource& wanted) {
  const std::optional<std::string> cached = cache_.load(key_of(wanted));
  return cached ? *cached : binary_of(compile_and_store(wanted));
}

std::string Compiler::key_of(const ProgramSource& wanted) const {
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}", info_.platform_name, info_.name, info_.opencl_version,
                     info_.driver_version, wanted.options(), wanted.text());
}

cl::Program Compiler::compile_and_store(const ProgramSource& wanted) {
  // A net has a dozen programs or more. They get one line in the log, and a terminal shows which is under way.
  if (!std::exchange(has_compiled_, true)) log::info("Compiling kernels for this device");
  if (system::terminal_columns()) log::show_status(wanted.files.back());
  cl::Program built = compile(wanted.text(), wanted.options());
  log::show_status("");
  if (const std::string binary = cache_.enabled() ? binary_of(built) : ""; !binary.empty())
    cache_.store(key_of(wanted), binary);
  return built;
}

std::optional<cl::Program> Compiler::load_cached(const ProgramSource& wanted) try {
  const auto binary = cache_.load(key_of(wanted));
  if (!binary || lacks_bitcode(*binary)) return std::nullopt;
  const cl::Program::Binaries binaries{{binary->begin(), binary->end()}};
  cl::Program program{context(), {device_}, binaries};
  if (const cl_int status = build_program(program, wanted.options()); status != CL_SUCCESS) {
    throw cl::Error{status, "clBuildProgram"};
  }
  return program;
} catch (const cl::Error& error) {
  log::warning("rebuilding a cached program: {}", describe(error));
  return std::nullopt;
}

cl::Program Compiler::compile(const std::string& source, const std::string& options) {
  constexpr std::size_t kLongestLog = 4000;
  cl::Program program{context(), source};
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
