#include "kernels/opencl/device.h"

#include <algorithm>
#include <bit>
#include <sstream>

#include "kernels/opencl/embedded_source.h"
#include "support/log.h"
#include "support/system.h"
#include "support/text.h"

namespace burro::opencl {
namespace {

// cl::Program::build() asks for the build log at once, and if that fails too, its error hides that of the build.
cl_int build_program(const cl::Program& program, const std::string& options) {
  return clBuildProgram(program(), 0, nullptr, options.c_str(), nullptr, nullptr);
}

}  // namespace

std::string ProgramSource::text() const {
  std::string joined;
  for (const std::string_view file : files) joined += fmt::format("#line 1 \"{}\"\n{}", file, embedded_source(file));
  return joined;
}

std::string ProgramSource::options() const {
  // Without -w, some drivers print their warnings into the volunteer's log.
  std::string text = needs_opencl_3 ? "-cl-std=CL3.0 -cl-uniform-work-group-size -w" : "-cl-std=CL1.2 -w";
  for (const auto& [name, value] : defines) text += fmt::format(" -D{}={}", name, value);
  for (const auto& [name, word] : names) text += fmt::format(" -D{}={}", name, word);
  return text;
}

Device::Device(const Target& target)
    : info_{target.device.value()},
      cache_{target.cache_folder},
      profile_{target.profile ? std::optional{Profile{}} : std::nullopt},
      device_{info_.id, true},
      context_{device_},
      queue_{context_, device_, profile_ ? cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE} : 0} {}

Device::~Device() {
  try {
    queue_.finish();
    if (!profile_) return;
    profile_->log();
    log::info("Profile: {} allocated", format_bytes(allocated_));
  } catch (const cl::Error& error) {
    log::warning("while closing the device, {}", describe(error));
  } catch (const DeviceError& error) {
    log::warning("while closing the device, {}", error.what());
  }
}

bool Device::has_extension(std::string_view name) const {
  return (" " + device_.getInfo<CL_DEVICE_EXTENSIONS>() + " ").find(fmt::format(" {} ", name)) != std::string::npos;
}

cl::Program Device::build(const ProgramSource& wanted) const {
  const std::string source = wanted.text();
  const std::string options = wanted.options();
  const std::string key = fmt::format("{}\n{}\n{}\n{}\n{}\n{}", info_.platform_name, info_.name, info_.opencl_version,
                                      info_.driver_version, options, source);
  if (auto cached = load_cached(key, options)) return *cached;

  // A net has a dozen programs or more. They get one line in the log, and a terminal shows which is under way.
  if (logged_kernels_.insert("Compiling").second) log::info("Compiling kernels for this device");
  if (system::terminal_columns()) log::show_status(wanted.files.back());
  cl::Program program = compile(source, options);
  log::show_status("");
  if (cache_.enabled()) {
    const std::vector<unsigned char> binary = program.getInfo<CL_PROGRAM_BINARIES>().at(0);
    if (!binary.empty()) cache_.store(key, std::string{binary.begin(), binary.end()});
  }
  return program;
}

std::optional<cl::Program> Device::load_cached(const std::string& key, const std::string& options) const try {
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

cl::Program Device::compile(const std::string& source, const std::string& options) const {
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

Kernel Device::kernel(const cl::Program& program, const std::string& name, std::size_t wanted_group_size) const {
  const cl::Kernel handle{program, name.c_str()};
  const std::size_t limit = handle.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device_);
  const std::size_t size =
      std::bit_floor(std::min({wanted_group_size, limit, info_.max_group_size, info_.max_item_sizes.at(0)}));
  // Most kernels have the same limits, and only a profile repeats them.
  const std::string limits = fmt::format("work-group limit {}, using {}", limit, size);
  if (logged_kernels_.insert(profile_ ? name + limits : limits).second) log::detail("Kernel {}: {}", name, limits);
  return {.handle = handle, .name = name, .group_size = size};
}

cl::Buffer Device::allocate(std::size_t bytes, std::string_view purpose, cl_mem_flags flags, const void* contents) try {
  allocated_ += bytes;
  // OpenCL only reads the contents, but takes no const pointer.
  return {context_, flags, bytes, const_cast<void*>(contents)};
} catch (const cl::Error& error) {
  throw_as_ours(error, fmt::format("cannot allocate {} for {}: ", format_bytes(bytes), purpose));
}

void Device::enqueue(const Kernel& kernel, std::size_t groups) try {
  cl::Event* event = profile_ ? profile_->watch(kernel.name) : nullptr;
  queue_.enqueueNDRangeKernel(kernel.handle, cl::NullRange, groups * kernel.group_size, kernel.group_size, nullptr,
                              event);
} catch (const cl::Error& error) {
  throw_as_ours(error, fmt::format("cannot launch {}: ", kernel.name));
}

}  // namespace burro::opencl
