// Runs the training kernels on an OpenCL device.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "kernels/nn/engine.h"
#include "kernels/nn/programs.h"
#include "kernels/nn/tiled_kernels.h"
#include "kernels/nn/tuning.h"
#include "kernels/opencl/device.h"
#include "kernels/opencl/staging.h"

namespace burro::nn {

// Its methods throw DeviceErrors. Its constructor may throw a cl::Error.
class DeviceEngine final : public Engine {
 public:
  // `columns` are those of a batch.
  DeviceEngine(const Target& target, uint columns, Tuning tuning);

  BufferId allocate(std::uint64_t bytes, std::string_view purpose) override;
  void release_from(BufferId first) override { buffers_.resize(first); }
  // A product gets the first of the tuning's tilings that proves sound. Another op gets its tiled form, if that does.
  Launcher prepare(const Op& op) override;
  void write(BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override;
  void read(BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) override;
  PendingStatus fetch_status() override;

  // Whether the tiling builds, and gives the twin's bits for a known product. The log says why not.
  bool is_sound(const Tiling& tiling, uint direction);
  Launcher prepare_product(const Op& op, const Tiling& tiling);

  [[nodiscard]] opencl::Device& device() { return device_; }
  // The fastest that has not been given up.
  [[nodiscard]] IntegerPath integer_path() const { return integer_paths_.front(); }

 private:
  const cl::Program& program(const opencl::ProgramSource& wanted);
  // Tests the device's operations in vectors of this width, once.
  Fma fma_for(uint lanes);
  Tiling sound_tiling(const Product& product);
  Tiling sound_integer_tiling(const Product& product);
  Launcher prepare_lanes(const Op& op);
  Launcher prepare_tiled(const Op& op);
  Launcher prepare_other(const Op& op);
  Launcher launcher(const Op& op, opencl::Kernel kernel, uint count, uint group_share);
  [[nodiscard]] std::optional<TiledKernel> tiled_form(const Op& op);
  // Runs the trial once for each name and variant. It tells whether the answer was right, and its buffers are freed.
  bool passes(const std::string& name, const std::string& variant, const std::function<bool()>& trial);

  opencl::Device device_;
  uint lanes_;
  Tuning tuning_;
  std::vector<IntegerPath> integer_paths_;  // the last is the portable one
  std::set<IntegerPath> used_paths_;
  std::size_t transfer_bytes_;
  opencl::StagingRing transfers_;
  std::optional<opencl::StagingRing> statuses_;
  std::size_t status_bytes_ = 0;
  std::vector<cl::Buffer> buffers_;
  std::map<opencl::ProgramSource, cl::Program> programs_;
  std::map<uint, Fma> fma_;
  std::map<std::pair<std::string, std::string>, std::string> flaws_;  // by name and variant; empty if sound
};

}  // namespace burro::nn
