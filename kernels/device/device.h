// An open device, whatever its back end: it allocates, builds, launches and waits. Commands take effect in their order.
// Every method throws a DeviceError if the device fails, and a ShortageError if less might succeed.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "kernels/device/program_source.h"
#include "kernels/device/target.h"

namespace burro {

class Device {
 public:
  // Copies of a handle share what the back end made. It is freed with the last, once its queued commands are done.
  struct Buffer {
    std::shared_ptr<void> handle;
  };

  struct Kernel {
    std::shared_ptr<void> handle;
    std::string name;            // for messages and the profile
    std::size_t group_size = 1;  // within the limits of the device and of this kernel

    [[nodiscard]] std::size_t groups_for(std::size_t items) const { return (items + group_size - 1) / group_size; }
  };

  // Tells whether a command has finished. It never blocks, and throws if the command failed.
  using Event = std::function<bool()>;

  // A launch in a recording. It may run as soon as those that are listed have ended, which are earlier ones.
  struct RecordedLaunch {
    Kernel kernel;  // with all its arguments bound
    std::size_t groups = 0;
    std::vector<std::size_t> after;
  };

  // Waits for all commands.
  virtual ~Device() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;

  // A driver may allocate at first use, so a later command may be the one to meet a shortage.
  virtual Buffer allocate_with(const void* contents_or_null, std::size_t bytes, std::string_view purpose) = 0;
  // Host memory for send() and fetch(). Freeing it waits for all commands.
  virtual std::shared_ptr<std::byte> allocate_pinned(std::size_t bytes) = 0;
  // Moves a buffer to the host's memory until its next use.
  virtual void evict(const Buffer& buffer) = 0;

  // Each program is compiled once, or loaded from the target's cache. Throws an UnfitDeviceError if it does not
  // compile.
  virtual Kernel build(const ProgramSource& source, std::string_view name, std::size_t wanted_group_size) = 0;
  // A kernel keeps its arguments from launch to launch, but does not keep a buffer alive.
  virtual void bind(const Kernel& kernel, unsigned position, const Buffer& buffer) = 0;
  virtual void bind(const Kernel& kernel, unsigned position, std::span<const std::byte> value) = 0;

  // These three only queue a command, so `bytes` must outlast it. With `done`, the device starts on its queue at once.
  virtual void enqueue(const Kernel& kernel, std::size_t groups) = 0;
  virtual void send(const Buffer& buffer, std::size_t offset, std::span<const std::byte> bytes, Event* done) = 0;
  virtual void fetch(const Buffer& buffer, std::span<std::byte> bytes, Event& done) = 0;

  // The function queues all the launches, for the price of one. Only a device that `replays` has it.
  [[nodiscard]] virtual bool replays() const { return false; }
  virtual std::function<void()> record(const std::vector<RecordedLaunch>& /*launches*/) { return {}; }

  // These two wait for all commands.
  virtual void read(const Buffer& buffer, std::size_t offset, std::span<std::byte> bytes) = 0;
  virtual void wait() = 0;

  Buffer allocate(std::size_t bytes, std::string_view purpose) { return allocate_with(nullptr, bytes, purpose); }

  template <typename Element>
  Buffer upload(const std::vector<Element>& elements, std::string_view purpose) {
    return allocate_with(elements.data(), elements.size() * sizeof(Element), purpose);
  }

  // Binds the kernel's first arguments, which are buffers or plain values.
  template <typename... Arguments>
  void bind_all(const Kernel& kernel, const Arguments&... arguments) {
    unsigned position = 0;
    (bind(kernel, position++, as_argument(arguments)), ...);
  }

  template <typename... Arguments>
  void launch(const Kernel& kernel, std::size_t groups, const Arguments&... arguments) {
    bind_all(kernel, arguments...);
    enqueue(kernel, groups);
  }

 private:
  static const Buffer& as_argument(const Buffer& buffer) { return buffer; }
  template <typename Value>
  static std::span<const std::byte> as_argument(const Value& value) {
    static_assert(std::is_trivially_copyable_v<Value>);
    return std::as_bytes(std::span{&value, 1});
  }
};

// The target must have a device.
std::unique_ptr<Device> open_device(const Target& target);
// The same device through a back end that replays, if it has one. That back end takes only kernels that ask
// for no sizes of the launch, and whose parameters are values and buffers.
std::unique_ptr<Device> open_replaying_device(const Target& target);
bool has_replaying_back_end(const Target& target);

}  // namespace burro
