// Launches the training kernels on a Device. A KernelChooser says which, once DeviceTrials has tried them.
#pragma once

#include "kernels/device/staging.h"
#include "kernels/nn/device/kernel_chooser.h"

namespace burro::nn {

class DeviceEngine final : public Engine {
 public:
  // `columns` are those of a batch.
  DeviceEngine(const Target& target, uint columns, Tuning tuning);

  BufferId allocate(std::uint64_t bytes, std::string_view purpose) override;
  void release_from(BufferId first) override { buffers_.resize(first); }
  Launcher prepare(const Op& op) override { return launcher(chooser_.calls_for(op)); }
  std::function<void()> record(std::span<const Op> ops) override;
  std::function<void(const PassInfos&)> record_run(std::span<const Op> ops) override;
  void begin_pass(const PassInfo& pass) override;
  void write(BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override;
  void read(BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) override;
  PendingStatus fetch_status() override;

  // These three launch what they are given, tried or not.
  std::function<void()> record_untried(std::span<const Op> ops);
  Launcher launcher(const KernelCalls& calls);
  Launcher prepare_product(const Op& op, const Tiling& tiling) {
    return launcher(product_calls(op, tiling, device_->info(), lanes_));
  }

  [[nodiscard]] Device& device() { return *device_; }
  [[nodiscard]] DeviceTrials& trials() { return trials_; }
  [[nodiscard]] KernelChooser& chooser() { return chooser_; }
  [[nodiscard]] uint lanes() const { return lanes_; }
  [[nodiscard]] BufferId next_buffer() const { return buffers_.size(); }

 private:
  struct BoundCall {
    Device::Kernel kernel;
    uint group_share = 0;  // of the lanes or tiles
    uint shares = 0;
  };

  BoundCall bound(const KernelCall& call);
  std::vector<Device::RecordedLaunch> recorded_launches(std::span<const Op> ops);
  Launcher launcher_of_one(const KernelCall& call);

  std::unique_ptr<Device> device_;
  uint lanes_;
  DeviceTrials trials_{*this};
  KernelChooser chooser_;
  std::size_t transfer_bytes_;
  StagingRing transfers_;
  std::optional<StagingRing> statuses_;
  std::vector<Device::Buffer> buffers_;
  std::optional<Device::Kernel> begin_pass_;
};

}  // namespace burro::nn
