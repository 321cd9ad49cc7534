// An open device: its context, one in-order queue, and the programs and buffers made for it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "kernels/opencl/api.h"
#include "kernels/opencl/profile.h"
#include "kernels/opencl/program_cache.h"
#include "kernels/opencl/target.h"

namespace burro::opencl {

struct ProgramSource {
  std::vector<std::string_view> files;  // embedded sources, joined in this order
  std::map<std::string, std::int64_t> defines;
  std::map<std::string, std::string> names;  // defines that stand for words
  bool needs_opencl_3 = false;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string options() const;
  bool operator<(const ProgramSource& other) const {
    return std::tie(files, defines, names, needs_opencl_3) <
           std::tie(other.files, other.defines, other.names, other.needs_opencl_3);
  }
};

struct Kernel {
  cl::Kernel handle;
  std::string name;            // for messages and the profile
  std::size_t group_size = 1;  // within the limits of the device and of this kernel

  [[nodiscard]] std::size_t groups_for(std::size_t items) const { return (items + group_size - 1) / group_size; }
};

class Device {
 public:
  explicit Device(const Target& target);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] const cl::CommandQueue& queue() const { return queue_; }
  [[nodiscard]] bool has_extension(std::string_view name) const;

  [[nodiscard]] cl::Program build(const ProgramSource& wanted) const;
  [[nodiscard]] Kernel kernel(const cl::Program& program, const std::string& name, std::size_t wanted_group_size) const;

  cl::Buffer allocate(std::size_t bytes, std::string_view purpose, cl_mem_flags flags = CL_MEM_READ_WRITE,
                      const void* contents = nullptr);

  template <typename Element>
  cl::Buffer upload(const std::vector<Element>& elements, std::string_view purpose) {
    return allocate(elements.size() * sizeof(Element), purpose, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                    elements.data());
  }

  // Sets the kernel's first arguments, queues `groups` work-groups, and returns at once.
  template <typename... Arguments>
  void launch(Kernel& kernel, std::size_t groups, const Arguments&... arguments) {
    cl_uint position = 0;
    (kernel.handle.setArg(position++, arguments), ...);
    enqueue(kernel, groups);
  }

 private:
  [[nodiscard]] std::optional<cl::Program> load_cached(const std::string& key, const std::string& options) const;
  [[nodiscard]] cl::Program compile(const std::string& source, const std::string& options) const;
  void enqueue(const Kernel& kernel, std::size_t groups);

  DeviceInfo info_;
  ProgramCache cache_;
  std::optional<Profile> profile_;
  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  std::uint64_t allocated_ = 0;
  mutable std::set<std::string> logged_kernels_;
};

}  // namespace burro::opencl
