// A Device that is a CUDA context with one stream. A recording is a CUDA graph.
#include <bit>

#include "kernels/cuda/back_end.h"
#include "kernels/cuda/driver.h"
#include "kernels/cuda/ptx.h"
#include "kernels/device/profile.h"
#include "support/log.h"
#include "support/text.h"

namespace burro::cuda {
namespace {

struct BoundKernel {
  Handle function = nullptr;
  unsigned local_bytes = 0;
  std::vector<std::string> arguments;

  // The driver only reads them, but takes no const pointers.
  [[nodiscard]] std::vector<void*> parameters() {
    std::vector<void*> places;
    places.reserve(arguments.size());
    for (std::string& argument : arguments) places.push_back(argument.data());
    return places;
  }
};

BoundKernel& native(const Device::Kernel& kernel) { return *static_cast<BoundKernel*>(kernel.handle.get()); }
Handle address_in(const Device::Buffer& buffer, std::size_t offset) {
  return static_cast<std::byte*>(buffer.handle.get()) + offset;
}

std::optional<int> number_of(const DeviceInfo& info) try {
  if (info.nvidia_capability == 0) return std::nullopt;
  int count = 0;
  driver().init(0U);
  driver().count_devices(&count);
  for (int place = 0; place < count; ++place) {
    int number = 0;
    decltype(info.uuid) uuid{};
    driver().find_device(&number, place);
    driver().find_uuid(uuid.data(), number);
    if (uuid == info.uuid) return number;
  }
  throw UnfitDeviceError{"CUDA does not list this device"};
} catch (const DeviceError& error) {
  log::detail("Launches: one by one, since {}", error.what());
  return std::nullopt;
}

class CudaDevice final : public Device {
 public:
  CudaDevice(const Target& target, ProgramCompiler compiler)
      : info_{target.device.value()},
        compiler_{std::move(compiler)},
        context_{std::make_shared<Context>(number_of(info_).value())},
        profile_{target.profile ? std::optional{Profile{}} : std::nullopt} {}

  ~CudaDevice() override {
    try {
      wait();
      if (profile_) profile_->log();
    } catch (const std::exception& error) {  // other calls have reported a lost device
      log::detail("While closing the device: {}", error.what());
    }
  }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  Buffer allocate_with(const void* contents, std::size_t bytes, std::string_view purpose) override try {
    Handle address = nullptr;
    api().allocate(&address, bytes);
    Buffer buffer{context_->owning(address, driver().free, /*waits=*/true)};
    if (profile_) profile_->add_buffer(bytes);
    if (contents != nullptr) {
      send(buffer, 0, {static_cast<const std::byte*>(contents), bytes}, nullptr);
      wait();
    }
    return buffer;
  } catch (const ShortageError& error) {
    throw ShortageError{fmt::format("cannot allocate {} for {}: {}", format_bytes(bytes), purpose, error.what())};
  }

  std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) override {
    void* memory = nullptr;
    api().allocate_pinned(&memory, bytes);
    return std::static_pointer_cast<std::byte>(context_->owning(memory, driver().free_pinned, /*waits=*/true));
  }

  void evict(const Buffer& /*buffer*/) override {}  // CUDA keeps each buffer on the device

  Kernel build(const ProgramSource& source, std::string_view name, std::size_t wanted_group_size) override {
    constexpr int kLargestGroup = 0;
    constexpr int kMostLaunchLocalBytes = 8;
    Handle& module = modules_[source];
    if (module == nullptr) {
      const std::string ptx = ptx_for_cuda(compiler_(source), source.resident_groups);
      api().load_module(&module, ptx.c_str());
    }
    Kernel kernel{.handle = std::make_shared<BoundKernel>(), .name = std::string{name}};
    api().find_function(&native(kernel).function, module, kernel.name.c_str());
    int limit = 0;
    api().function_attribute(&limit, kLargestGroup, native(kernel).function);
    const auto largest = static_cast<std::size_t>(limit);
    kernel.group_size = wanted_group_size <= largest ? wanted_group_size : std::bit_floor(largest);
    native(kernel).local_bytes = static_cast<unsigned>(source.launch_local_bytes);
    if (source.launch_local_bytes != 0)
      api().set_function_attribute(native(kernel).function, kMostLaunchLocalBytes, native(kernel).local_bytes);
    return kernel;
  }

  void bind(const Kernel& kernel, unsigned position, const Buffer& buffer) override {
    Handle address = buffer.handle.get();
    bind(kernel, position, std::as_bytes(std::span{&address, 1}));
  }

  void bind(const Kernel& kernel, unsigned position, std::span<const std::byte> value) override {
    std::vector<std::string>& arguments = native(kernel).arguments;
    if (arguments.size() <= position) arguments.resize(position + 1);
    arguments[position].assign(reinterpret_cast<const char*>(value.data()), value.size());
  }

  void enqueue(const Kernel& kernel, std::size_t groups) override {
    const std::shared_ptr<void> start = profile_ ? recorded_event() : nullptr;
    api().launch(native(kernel).function, static_cast<unsigned>(groups), 1U, 1U,
                 static_cast<unsigned>(kernel.group_size), 1U, 1U, native(kernel).local_bytes, stream_,
                 native(kernel).parameters().data(), Handle{});
    if (!profile_) return;
    profile_->add_launch(kernel.name, [this, start, end = recorded_event()]() -> std::optional<double> {
      float milliseconds = 0;
      if (api().time_between.result_of(&milliseconds, start.get(), end.get()) != kSuccess) return std::nullopt;
      return 1e6 * milliseconds;
    });
  }

  void send(const Buffer& buffer, std::size_t offset, std::span<const std::byte> bytes, Event* done) override {
    api().send(address_in(buffer, offset), bytes.data(), bytes.size(), stream_);
    if (done != nullptr) *done = mark();
  }

  void fetch(const Buffer& buffer, std::span<std::byte> bytes, Event& done) override {
    api().fetch(bytes.data(), address_in(buffer, 0), bytes.size(), stream_);
    done = mark();
  }

  [[nodiscard]] bool replays() const override { return !profile_; }

  std::function<void()> record(const std::vector<RecordedLaunch>& launches) override {
    Handle made = nullptr;
    api().create_graph(&made, 0U);
    const std::shared_ptr<void> graph = context_->owning(made, driver().destroy_graph, /*waits=*/false);
    std::vector<Handle> nodes;
    for (const auto& [kernel, groups, after] : launches) {
      std::vector<void*> parameters = native(kernel).parameters();
      const KernelNode node{.function = native(kernel).function,
                            .groups = {static_cast<unsigned>(groups), 1, 1},
                            .group_size = {static_cast<unsigned>(kernel.group_size), 1, 1},
                            .local_bytes = native(kernel).local_bytes,
                            .parameters = parameters.data()};
      std::vector<Handle> earlier;
      earlier.reserve(after.size());
      for (const std::size_t number : after) earlier.push_back(nodes.at(number));
      api().add_kernel_node(&nodes.emplace_back(), graph.get(), earlier.data(), earlier.size(), &node);
    }
    api().instantiate_graph(&made, graph.get(), std::uint64_t{0});
    return [this, ready = context_->owning(made, driver().destroy_executable_graph, /*waits=*/true)] {
      api().launch_graph(ready.get(), stream_);
    };
  }

  void read(const Buffer& buffer, std::size_t offset, std::span<std::byte> bytes) override {
    wait();  // which sleeps, where a copy to ordinary memory would spin
    api().fetch(bytes.data(), address_in(buffer, offset), bytes.size(), stream_);
    wait();
  }

  void wait() override { api().wait_for_stream(stream_); }

 private:
  [[nodiscard]] const Driver& api() const { return context_->api(); }

  std::shared_ptr<void> recorded_event() {
    constexpr unsigned kIsNotTimed = 2;
    Handle made = nullptr;
    api().create_event(&made, profile_ ? 0 : kIsNotTimed);
    std::shared_ptr<void> event = context_->owning(made, driver().destroy_event, /*waits=*/false);
    api().record_event(made, stream_);
    return event;
  }

  // Tells when all commands so far have ended.
  Event mark() {
    return [context = context_, event = recorded_event()] {
      const int result = context->api().query_event.result_of(event.get());
      if (result != kNotReady) driver().query_event.check(result);
      return result == kSuccess;
    };
  }

  DeviceInfo info_;
  ProgramCompiler compiler_;
  std::shared_ptr<Context> context_;
  Handle stream_ = context_->stream();
  std::optional<Profile> profile_;
  std::map<ProgramSource, Handle> modules_;
};

}  // namespace

bool can_reach(const DeviceInfo& device) { return number_of(device).has_value(); }

std::unique_ptr<Device> open(const Target& target, ProgramCompiler compiler) {
  log::detail("Launches: CUDA graphs");
  return std::make_unique<CudaDevice>(target, std::move(compiler));
}

}  // namespace burro::cuda
