// A Device that is an OpenCL context with one in-order queue.
#include <algorithm>
#include <bit>
#include <set>

#include "kernels/device/profile.h"
#include "kernels/opencl/back_end.h"
#include "kernels/opencl/compiler.h"
#include "support/text.h"

namespace burro::opencl {
namespace {

cl::Buffer& native(const Device::Buffer& buffer) { return *static_cast<cl::Buffer*>(buffer.handle.get()); }
cl::Kernel& native(const Device::Kernel& kernel) { return *static_cast<cl::Kernel*>(kernel.handle.get()); }

class OpenClDevice final : public Device {
 public:
  explicit OpenClDevice(const Target& target)
      : info_{target.device.value()},
        profile_{target.profile ? std::optional{Profile{}} : std::nullopt},
        compiler_{target},
        queue_{compiler_.context(), compiler_.device(),
               profile_ ? cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE} : 0} {
    // NVIDIA's OpenCL gives each kernel this limit, whatever it reports for the device.
    if (info_.nvidia_capability != 0) info_.max_group_size = std::min<std::size_t>(info_.max_group_size, 256);
  }

  ~OpenClDevice() override {
    try {
      queue_.finish();
      if (profile_) profile_->log();
    } catch (const cl::Error& error) {
      log::warning("while closing the device, {}", describe(error));
    }
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  Buffer allocate_with(const void* contents, std::size_t bytes, std::string_view purpose) override {
    return {
        std::make_shared<cl::Buffer>(create(contents != nullptr ? CL_MEM_COPY_HOST_PTR : 0, contents, bytes, purpose))};
  }

  std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) override {
    const cl::Buffer pinned = create(CL_MEM_ALLOC_HOST_PTR, nullptr, bytes, "transfers");
    void* mapped =
        guarded([&] { return queue_.enqueueMapBuffer(pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes); });
    // Copies into it may be under way. If the device is lost, there is nothing left to wait for.
    return {static_cast<std::byte*>(mapped), [queue = queue_, pinned](std::byte* memory) {
              clEnqueueUnmapMemObject(queue(), pinned(), memory, 0, nullptr, nullptr);
              clFinish(queue());
            }};
  }

  void evict(const Buffer& buffer) override {
    guarded([&] { queue_.enqueueMigrateMemObjects({native(buffer)}, CL_MIGRATE_MEM_OBJECT_HOST); });
  }

  Kernel build(const ProgramSource& source, std::string_view name, std::size_t wanted_group_size) override try {
    Kernel kernel{.name = std::string{name}};
    kernel.handle = std::make_shared<cl::Kernel>(compiler_.program(source), kernel.name.c_str());
    const std::size_t limit = native(kernel).getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(compiler_.device());
    kernel.group_size = std::bit_floor(std::min({wanted_group_size, limit, info_.largest_group()}));
    // Most kernels have the same limits, and only a profile repeats them.
    const std::string limits = fmt::format("work-group limit {}, using {}", limit, kernel.group_size);
    if (logged_limits_.insert(profile_ ? kernel.name + limits : limits).second)
      log::detail("Kernel {}: {}", name, limits);
    return kernel;
  } catch (const cl::Error& error) {
    throw_as_ours(error);
  }

  void bind(const Kernel& kernel, unsigned position, const Buffer& buffer) override {
    guarded([&] { native(kernel).setArg(position, native(buffer)); });
  }

  void bind(const Kernel& kernel, unsigned position, std::span<const std::byte> value) override {
    guarded([&] { native(kernel).setArg(position, value.size(), value.data()); });
  }

  void enqueue(const Kernel& kernel, std::size_t groups) override try {
    cl::Event launch;
    queue_.enqueueNDRangeKernel(native(kernel), cl::NullRange, groups * kernel.group_size, kernel.group_size, nullptr,
                                profile_ ? &launch : nullptr);
    if (!profile_) return;
    profile_->add_launch(kernel.name, [launch]() -> std::optional<double> {
      if (!has_finished(launch)) return std::nullopt;
      return launch.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
             launch.getProfilingInfo<CL_PROFILING_COMMAND_START>();
    });
  } catch (const cl::Error& error) {
    throw_as_ours(error, fmt::format("cannot launch {}: ", kernel.name));
  }

  void send(const Buffer& buffer, std::size_t offset, std::span<const std::byte> bytes, Event* done) override {
    queue_copy(done, [&](cl::Event* event) {
      queue_.enqueueWriteBuffer(native(buffer), CL_FALSE, offset, bytes.size(), bytes.data(), nullptr, event);
    });
  }

  void fetch(const Buffer& buffer, std::span<std::byte> bytes, Event& done) override {
    queue_copy(&done, [&](cl::Event* event) {
      queue_.enqueueReadBuffer(native(buffer), CL_FALSE, 0, bytes.size(), bytes.data(), nullptr, event);
    });
  }

  void read(const Buffer& buffer, std::size_t offset, std::span<std::byte> bytes) override {
    guarded([&] { queue_.enqueueReadBuffer(native(buffer), CL_TRUE, offset, bytes.size(), bytes.data()); });
  }

  void wait() override {
    guarded([&] { queue_.finish(); });
  }

 private:
  cl::Buffer create(cl_mem_flags flags, const void* contents, std::size_t bytes, std::string_view purpose) try {
    if (profile_) profile_->add_buffer(bytes);
    // OpenCL only reads the contents, but takes no const pointer.
    return {compiler_.context(), CL_MEM_READ_WRITE | flags, bytes, const_cast<void*>(contents)};
  } catch (const cl::Error& error) {
    throw_as_ours(error, fmt::format("cannot allocate {} for {}: ", format_bytes(bytes), purpose));
  }

  void queue_copy(Event* done, const std::function<void(cl::Event*)>& copy) {
    guarded([&] {
      if (done == nullptr) return copy(nullptr);
      cl::Event event;
      copy(&event);
      *done = [event] { return guarded([&] { return has_finished(event); }); };
      queue_.flush();
    });
  }

  DeviceInfo info_;
  std::optional<Profile> profile_;
  Compiler compiler_;
  cl::CommandQueue queue_;
  std::set<std::string> logged_limits_;
};

}  // namespace

std::unique_ptr<Device> open(const Target& target) {
  return guarded([&] { return std::make_unique<OpenClDevice>(target); });
}

ProgramCompiler compiler_for(const Target& target) {
  return [compiler = guarded([&] { return std::make_shared<Compiler>(target); })](const ProgramSource& source) {
    return guarded([&] { return compiler->binary(source); });
  };
}

}  // namespace burro::opencl
