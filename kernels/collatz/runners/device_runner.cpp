// Runs a search's kernels on a device. A piece is one set of parameters sent, a few kernels, and one outbox read, all
// queued at once. Commands take effect in order, so pieces share the device's buffers, and only their host memory is
// their own.
#include <algorithm>

#include "kernels/collatz/programs.h"
#include "kernels/collatz/runners/runner.h"
#include "kernels/collatz/tables.h"
#include "kernels/device/staging.h"

namespace burro::collatz {
namespace {

class DeviceRunner final : public Runner {
 public:
  DeviceRunner(const SearchSpec& spec, const Target& target, const Tuning& tuning)
      : device_{open_device(target)},
        staging_{*device_, kMaxPendingPieces, sizeof(Outbox) + method_of(spec.goal).params_bytes} {
    const Method& method = method_of(spec.goal);
    own(Own::kParams) = device_->allocate(method.params_bytes, "the parameters of a piece");
    own(Own::kJumps) = device_->upload(jump_table(), "the jump table");
    own(Own::kOutbox) = device_->allocate(sizeof(Outbox), "hits");
    for (std::size_t i = 0; i < kRoleCount; ++i) {
      if (method.kernels[i].empty()) continue;
      const bool is_sift = i == index_of(Role::kSift);
      kernels_[i] = device_->build(is_sift ? sift_program(spec, tuning) : whole_path_program(spec, tuning),
                                   method.kernels[i], tuning.group_size);
    }
  }

  Buffer allocate(std::size_t bytes, std::string_view purpose, const void* contents) override {
    return device_->allocate_with(contents, bytes, purpose);
  }

  void reserve_queue(u32 places) override {
    own(Own::kQueue) = device_->allocate(places * sizeof(u64), "deferred starts");
  }

  [[nodiscard]] u32 queue_capacity(u32 wanted) const override { return wanted; }

  [[nodiscard]] u64 in_whole_groups(u64 items) const override {
    const Device::Kernel& sift = kernels_[index_of(Role::kSift)];
    return sift.groups_for(items) * sift.group_size;
  }

  void launch(const Launch& launch) override {
    const Device::Kernel& kernel = kernels_[index_of(launch.kernel)];
    for (unsigned position = 0; const Argument& argument : launch.arguments)
      std::visit([&](const auto& value) { device_->bind(kernel, position++, bound(value)); }, argument);
    const std::size_t groups = kernel.groups_for(launch.items);
    device_->enqueue(kernel, launch.order == Launch::Order::kStrided ? groups_to_walk(groups) : groups);
  }

  PendingPiece run(const PieceLaunches& piece, Judge judge) override {
    StagingRing::Slot& slot = staging_.next();
    auto* outbox = reinterpret_cast<Outbox*>(slot.memory.data());
    const std::span<std::byte> params = slot.memory.subspan(sizeof(Outbox));
    outbox->counters = {};
    std::ranges::copy(piece.params, params.begin());

    device_->send(own(Own::kParams), 0, params, nullptr);
    device_->send(own(Own::kOutbox), 0, bytes_of(outbox->counters), nullptr);
    for (const Launch& preparation : piece.preparations) launch(preparation);
    launch(piece.sift);
    launch(piece.finish);
    device_->fetch(own(Own::kOutbox), slot.memory.first(sizeof(Outbox)), slot.last_use);

    return {.is_ready = slot.last_use,
            .collect = [outbox, capacity = piece.finish.items, judge = std::move(judge)]() -> std::optional<Findings> {
              const Counters& counters = outbox->counters;
              if (counters.queued > capacity || counters.hit_count > kHitCapacity) return std::nullopt;
              return judge(counters, std::span{outbox->hits}.first(counters.hit_count));
            }};
  }

 private:
  Buffer& own(Own which) { return own_[static_cast<std::size_t>(which)]; }

  const Buffer& bound(Own which) { return own(which); }
  static const Buffer& bound(const Buffer& buffer) { return buffer; }
  template <typename Value>
  static std::span<const std::byte> bound(const Value& value) {
    return bytes_of(value);
  }

  // Enough groups to fill the device, and to give no work-item more than kWalksPerItem paths.
  [[nodiscard]] std::size_t groups_to_walk(std::size_t with_one_path_each) const {
    const std::size_t to_fill_device = std::size_t{8} * device_->info().standard_units();
    return std::max((with_one_path_each + kWalksPerItem - 1) / kWalksPerItem,
                    std::min(with_one_path_each, to_fill_device));
  }

  const std::unique_ptr<Device> device_;
  StagingRing staging_;
  std::array<Device::Kernel, kRoleCount> kernels_;
  std::array<Buffer, 4> own_;
};

}  // namespace

std::unique_ptr<Runner> make_device_runner(const SearchSpec& spec, const Target& target, const Tuning& tuning) {
  return std::make_unique<DeviceRunner>(spec, target, tuning);
}

}  // namespace burro::collatz
