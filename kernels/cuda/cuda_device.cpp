// A Device that is a CUDA context with one stream. A recording is a CUDA graph.
#include <bit>

#include "kernels/cuda/back_end.h"
#include "kernels/cuda/driver.h"
#include "support/log.h"
#include "support/text.h"

namespace burro::cuda {
namespace {

struct BoundKernel {
  Handle function = nullptr;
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
  CudaDevice(DeviceInfo info, ProgramCompiler compiler)
      : info_{std::move(info)},
        compiler_{std::move(compiler)},
        context_{std::make_shared<Context>(number_of(info_).value())} {}

  ~CudaDevice() override { static_cast<void>(api().wait_for_stream.result_of(stream_)); }

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }

  Buffer allocate_with(const void* contents, std::size_t bytes, std::string_view purpose) override try {
    Handle address = nullptr;
    api().allocate(&address, bytes);
    Buffer buffer{context_->owning(address, driver().free, /*waits=*/true)};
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
    Handle& module = modules_[source];
    if (module == nullptr) {
      const std::string ptx = without_offsets(compiler_(source));
      api().load_module(&module, ptx.c_str());
    }
    Kernel kernel{.handle = std::make_shared<BoundKernel>(), .name = std::string{name}};
    api().find_function(&native(kernel).function, module, kernel.name.c_str());
    int limit = 0;
    api().function_attribute(&limit, kLargestGroup, native(kernel).function);
    kernel.group_size = std::bit_floor(std::min(wanted_group_size, static_cast<std::size_t>(limit)));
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
    api().launch(native(kernel).function, static_cast<unsigned>(groups), 1U, 1U,
                 static_cast<unsigned>(kernel.group_size), 1U, 1U, 0U, stream_, native(kernel).parameters().data(),
                 Handle{});
  }

  void send(const Buffer& buffer, std::size_t offset, std::span<const std::byte> bytes, Event* done) override {
    api().send(address_in(buffer, offset), bytes.data(), bytes.size(), stream_);
    if (done != nullptr) *done = mark();
  }

  void fetch(const Buffer& buffer, std::span<std::byte> bytes, Event& done) override {
    api().fetch(bytes.data(), address_in(buffer, 0), bytes.size(), stream_);
    done = mark();
  }

  [[nodiscard]] bool replays() const override { return true; }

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

  // Tells when all commands so far have ended.
  Event mark() {
    constexpr unsigned kIsNotTimed = 2;
    Handle made = nullptr;
    api().create_event(&made, kIsNotTimed);
    const std::shared_ptr<void> event = context_->owning(made, driver().destroy_event, /*waits=*/false);
    api().record_event(made, stream_);
    return [context = context_, event] {
      const int result = context->api().query_event.result_of(event.get());
      if (result != kNotReady) driver().query_event.check(result);
      return result == kSuccess;
    };
  }

  DeviceInfo info_;
  ProgramCompiler compiler_;
  std::shared_ptr<Context> context_;
  Handle stream_ = context_->stream();
  std::map<ProgramSource, Handle> modules_;
};

}  // namespace

bool can_reach(const DeviceInfo& device) { return number_of(device).has_value(); }

std::unique_ptr<Device> open(const DeviceInfo& device, ProgramCompiler compiler) {
  log::detail("Launches: CUDA graphs");
  return std::make_unique<CudaDevice>(device, std::move(compiler));
}

// Registers 0 to 2 hold the offsets of the groups, and 3 to 5 those of the work-items.
std::string without_offsets(const std::string& ptx) {
  constexpr std::string_view kRegister = "%envreg";
  std::string text = ptx;
  for (std::size_t at = 0; (at = text.find(kRegister, at)) != std::string::npos;) {
    const std::size_t end = text.find_first_not_of("0123456789", at + kRegister.size());
    if (end != at + kRegister.size() + 1 || text[end - 1] > '5')
      throw UnfitDeviceError{"a kernel reads " + text.substr(at, end - at) + ", which only OpenCL sets"};
    text.replace(at, end - at, "0");
  }
  return text;
}

}  // namespace burro::cuda
