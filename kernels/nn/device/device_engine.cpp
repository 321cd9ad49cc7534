#include "kernels/nn/device/device_engine.h"

#include <algorithm>

#include "kernels/nn/dependencies.h"

namespace burro::nn {
namespace {

constexpr std::size_t kTransferSlots = 8;
constexpr std::uint64_t kLongestTransfer = 1 << 20;

}  // namespace

DeviceEngine::DeviceEngine(const Target& target, uint columns, Tuning tuning)
    : device_{open_replaying_device(target)},
      lanes_{lanes_for(device_->info(), columns)},
      chooser_{target, device_->info(), lanes_, std::move(tuning), trials_},
      transfer_bytes_{std::min(kLongestTransfer >> target.shortages, device_->info().largest_buffer / kTransferSlots)},
      transfers_{*device_, kTransferSlots, transfer_bytes_} {
  if (!device_->info().has_ieee_floats) {
    throw UnfitDeviceError{device_->info().name +
                           " cannot train: its floats do not round to nearest, or lack infinity"};
  }
}

BufferId DeviceEngine::allocate(std::uint64_t bytes, std::string_view purpose) {
  if (buffers_.empty()) statuses_.emplace(*device_, kMaxPendingStatuses, bytes);
  buffers_.push_back(device_->allocate(bytes, purpose));
  return buffers_.size() - 1;
}

void DeviceEngine::write(BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size(); done += transfer_bytes_) {
    const std::size_t length = std::min(transfer_bytes_, bytes.size() - done);
    StagingRing::Slot& slot = transfers_.next();
    std::copy_n(bytes.data() + done, length, slot.memory.data());
    device_->send(buffers_.at(buffer), offset + done, slot.memory.first(length), &slot.last_use);
  }
}

void DeviceEngine::read(BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) {
  if (!bytes.empty()) device_->read(buffers_.at(buffer), offset, bytes);
}

PendingStatus DeviceEngine::fetch_status() {
  StagingRing::Slot& slot = statuses_.value().next();
  device_->fetch(buffers_.at(kStatusBuffer), slot.memory, slot.last_use);
  return {.is_ready = slot.last_use, .bytes = [memory = slot.memory] { return memory.data(); }};
}

Launcher DeviceEngine::launcher(const KernelCalls& calls) {
  Launcher all = launcher_of_one(calls.front());
  for (const KernelCall& call : std::span{calls}.subspan(1)) all = followed_by(all, launcher_of_one(call));
  return all;
}

DeviceEngine::BoundCall DeviceEngine::bound(const KernelCall& call) {
  ProgramSource program = with_fma(call.program, trials_.fma_for(lanes_of(call.program)));
  if (const unsigned capability = device_->info().nvidia_capability) program.defines["NVIDIA_CAPABILITY"] = capability;
  Device::Kernel kernel = device_->build(program, call.entry, call.group_size);
  if (call.item_share == 0 && kernel.group_size < call.group_size)
    throw UnfitDeviceError{"its work-group is too large"};
  kernel.name = call.op.label;
  const Launch whole{0, call.count};
  uint position = 0;
  device_->bind(kernel, position++, std::as_bytes(std::span{&whole, 1}));
  device_->bind(kernel, position++, std::as_bytes(std::span{call.op.arguments.bytes()}));
  device_->bind(kernel, position++, buffers_.at(kStatusBuffer));
  for (const BufferId buffer : call.op.buffers()) device_->bind(kernel, position++, buffers_.at(buffer));
  const uint group_share = std::max(call.item_share * static_cast<uint>(kernel.group_size), 1U);
  return {kernel, group_share, divide_up(call.count, group_share)};
}

// A piece is a work-group's share.
Launcher DeviceEngine::launcher_of_one(const KernelCall& call) {
  const BoundCall ready = bound(call);
  return {.pieces = ready.shares,
          .run = [this, ready, count = call.count, most = call.most_groups](uint first_piece, uint end_piece) {
            device_->launch(ready.kernel, std::min(end_piece - first_piece, most),
                            Launch{first_piece * ready.group_share, std::min(end_piece * ready.group_share, count)});
          }};
}

std::function<void()> DeviceEngine::record(std::span<const Op> ops) {
  if (!device_->replays() || ops.empty() || !trials_.flaw_of_recordings().empty()) return {};
  return record_untried(ops);
}

std::vector<Device::RecordedLaunch> DeviceEngine::recorded_launches(std::span<const Op> ops) {
  std::vector<Device::RecordedLaunch> launches;
  Dependencies dependencies;
  for (const Op& op : ops) {
    for (const KernelCall& call : chooser_.calls_for(op)) {
      const BoundCall ready = bound(call);
      launches.push_back({ready.kernel, std::min(ready.shares, call.most_groups), dependencies.add(call.op)});
    }
  }
  return launches;
}

std::function<void()> DeviceEngine::record_untried(std::span<const Op> ops) {
  return device_->record(recorded_launches(ops));
}

// Each pass begins after all that nothing else of the last one waits for, and its first ops wait for that beginning.
std::function<void(const PassInfos&)> DeviceEngine::record_run(std::span<const Op> ops) {
  if (!device_->replays() || ops.empty() || !trials_.flaw_of_recordings().empty()) return {};
  const std::vector<Device::RecordedLaunch> pass = recorded_launches(ops);
  const Device::Buffer noted = device_->allocate(sizeof(PassInfos), "the passes of a run");
  std::vector<Device::RecordedLaunch> launches;
  std::set<std::size_t> ends;
  for (uint number = 0; number < kPassesOfARun; ++number) {
    const std::size_t beginning = launches.size();
    const Device::Kernel begin = device_->build(begin_pass_program(), "begin_noted_pass", 1);
    device_->bind_all(begin, number, noted, buffers_.at(kStatusBuffer));
    launches.push_back({begin, 1, {ends.begin(), ends.end()}});
    ends.clear();
    for (Device::RecordedLaunch launch : pass) {
      for (std::size_t& earlier : launch.after) ends.erase(earlier += beginning + 1);
      if (launch.after.empty()) launch.after = {beginning};
      ends.insert(launches.size());
      launches.push_back(std::move(launch));
    }
  }
  return [this, noted, note = device_->build(begin_pass_program(), "note_passes", 1),
          run = device_->record(launches)](const PassInfos& passes) {
    device_->launch(note, 1, passes, noted);
    run();
  };
}

void DeviceEngine::begin_pass(const PassInfo& pass) {
  if (!begin_pass_) begin_pass_ = device_->build(begin_pass_program(), "begin_pass", 1);
  device_->launch(*begin_pass_, 1, pass, buffers_.at(kStatusBuffer));
}

std::unique_ptr<Engine> make_engine(const Target& target, uint columns) {
  if (target.cpu) return make_cpu_engine(target, columns);
  if (!target.device) return make_twin_engine();
  return std::make_unique<DeviceEngine>(target, columns, Tuning::recall(target));
}

}  // namespace burro::nn
