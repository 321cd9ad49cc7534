// Runs a search's kernels on an OpenCL device. A piece is one set of parameters sent, a few kernels, and one outbox
// read, all queued at once. The queue is in order, so pieces share the device's buffers, and only their host memory is
// their own.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "kernels/collatz/delay_windows.h"
#include "kernels/collatz/programs.h"
#include "kernels/collatz/runner.h"
#include "kernels/collatz/tables.h"
#include "kernels/device/staging.h"

namespace burro::collatz {
namespace {

constexpr std::array kFinishers{"finish_delays", "finish_paths", "finish_glides"};  // by goal

class DeviceRunner final : public Runner {
 public:
  DeviceRunner(const SearchSpec& spec, const Target& target, const Tuning& tuning)
      : is_delay_{spec.goal == Goal::kDelay},
        tuning_{tuning},
        device_{open_device(target)},
        staging_{*device_, kMaxPendingPieces, sizeof(Outbox) + params_bytes()} {
    const u64 longest = longest_piece_for(spec, tuning);
    params_ = device_->allocate(params_bytes(), "the parameters of a piece");
    jumps_ = device_->upload(jump_table(), "the jump table");
    queue_ = device_->allocate(queue_capacity(longest) * sizeof(u64), "deferred starts");
    outbox_ = device_->allocate(sizeof(Outbox), "hits");
    sift_ = device_->build(sift_program(spec, tuning), is_delay_ ? "sift_delays" : "sift_paths", tuning.group_size);
    if (is_delay_) {
      small_delays_ = device_->upload(small_delays(), "the delays of small values");
      window_delays_ = device_->allocate(most_window_entries(longest, tuning) * sizeof(u16), "windows");
    }
    const ProgramSource exact = whole_path_program(spec, tuning);
    if (!is_delay_) list_survivors_ = device_->build(exact, "list_survivors", tuning.group_size);
    fill_ = device_->build(exact, is_delay_ ? "fill_windows" : "fill_lookahead", tuning.group_size);
    finish_ = device_->build(exact, kFinishers.at(static_cast<std::size_t>(spec.goal)), tuning.group_size);
  }

  void add_sieve(unsigned depth, std::vector<Residue> classes) override {
    sieves_[depth].residues = device_->upload(classes, "the sieve");
  }

  PendingPiece run(const DelayParams& params, Judge judge) override {
    const std::size_t chunks = (params.block_count + tuning_.blocks_per_item - 1) / tuning_.blocks_per_item;
    const std::size_t sift_groups = sift_.groups_for(params.head_count) + sift_.groups_for(params.tail_count) +
                                    chunks * sift_.groups_for(params.common.residue_count);
    return round_trip(params, std::move(judge), [&](u32 capacity) {
      for (u32 stage = kStages; stage-- > 0;) {
        const u32 entries = params.windows.stage_firsts[stage + 1] - params.windows.stage_firsts[stage];
        device_->launch(fill_, groups_to_walk(fill_, entries), stage, params_, jumps_, small_delays_, window_delays_);
      }
      device_->launch(sift_, sift_groups, params_, jumps_, sieves_.at(params.common.depth).residues, window_delays_,
                      queue_, outbox_);
      device_->launch(finish_, groups_to_walk(finish_, capacity), params_, jumps_, small_delays_, window_delays_,
                      queue_, outbox_);
    });
  }

  void add_sieve(const DescentSieve& sieve) override {
    const Tables& tables =
        sieves_[sieve.depth] = {device_->allocate(sieve.count * sizeof(Residue), "the sieve"),
                                device_->allocate(sizeof(u64) * sieve.all_words(), "the look-ahead tables"),
                                device_->upload(sieve.cursors, "the sieve's cursors")};
    // In short launches, between which a GPU can draw the desktop.
    const u32 share = 1U << std::min(sieve.depth, 26U);
    for (u32 first = 0; first >> sieve.depth == 0; first += share) {
      device_->launch(list_survivors_, list_survivors_.groups_for(share), sieve.depth, first, share, tables.cursors,
                      tables.residues);
    }
    for (const LookaheadPart& part : sieve.lookahead_parts(1 << 20))
      device_->launch(fill_, fill_.groups_for(part.end - part.begin), part, jumps_, tables.lookahead);
  }

  PendingPiece run(const DescentParams& params, Judge judge) override {
    const Tables& tables = sieves_.at(params.common.depth);
    const std::size_t chunks = ((params.common.end - 1) >> params.common.depth) / tuning_.blocks_per_item + 1;
    return round_trip(params, std::move(judge), [&](u32 capacity) {
      device_->launch(sift_, chunks * sift_.groups_for(params.common.residue_count), params_, jumps_, tables.residues,
                      tables.lookahead, queue_, outbox_);
      device_->launch(finish_, groups_to_walk(finish_, capacity), params_, jumps_, queue_, outbox_);
    });
  }

 private:
  struct Tables {
    Device::Buffer residues;
    Device::Buffer lookahead;
    Device::Buffer cursors;  // kept, because releasing a buffer in use makes some drivers wait for the queue
  };

  [[nodiscard]] std::size_t params_bytes() const { return is_delay_ ? sizeof(DelayParams) : sizeof(DescentParams); }

  [[nodiscard]] u32 queue_capacity(std::uint64_t count) const {
    // A short piece may defer every start. A long one defers a small share, far below this. It is searched again if
    // that proves wrong.
    constexpr u64 kAlways = 1 << 16;
    const unsigned share_bits = is_delay_ ? 4 : 11;
    return static_cast<u32>(std::min({count, kAlways + (count >> share_bits), u64{1} << tuning_.queue_bits}));
  }

  // Enough groups for a kernel that walks up to `paths` whole paths.
  [[nodiscard]] std::size_t groups_to_walk(const Device::Kernel& kernel, std::uint64_t paths) const {
    const std::size_t to_fill_device = std::size_t{8} * device_->info().standard_units();
    const std::size_t with_one_path_each = kernel.groups_for(paths);
    return std::max((with_one_path_each + kWalksPerItem - 1) / kWalksPerItem,
                    std::min(with_one_path_each, to_fill_device));
  }

  // Sends the parameters, calls `queue_kernels` with the queue's capacity, and asks for the outbox.
  template <typename Params>
  PendingPiece round_trip(Params params, Judge judge, const std::function<void(u32)>& queue_kernels) {
    const u32 capacity = params.common.queue_capacity = queue_capacity(params.common.end - params.common.begin);
    StagingRing::Slot& slot = staging_.next();
    auto* outbox = reinterpret_cast<Outbox*>(slot.memory.data());
    const std::span staged_params = slot.memory.subspan(sizeof(Outbox), sizeof params);
    outbox->counters = {};
    std::memcpy(staged_params.data(), &params, sizeof params);

    device_->send(params_, 0, staged_params, nullptr);
    device_->send(outbox_, 0, slot.memory.first(sizeof(Counters)), nullptr);
    queue_kernels(capacity);
    device_->fetch(outbox_, slot.memory.first(sizeof(Outbox)), slot.last_use);

    return {.is_ready = slot.last_use,
            .collect = [outbox, capacity, judge = std::move(judge)]() -> std::optional<Findings> {
              const Counters& counters = outbox->counters;
              if (counters.queued > capacity || counters.hit_count > kHitCapacity) return std::nullopt;
              return judge(std::bit_cast<u64>(counters.total), std::span{outbox->hits}.first(counters.hit_count));
            }};
  }

  const bool is_delay_;
  const Tuning tuning_;
  std::unique_ptr<Device> device_;
  StagingRing staging_;
  Device::Kernel sift_;
  Device::Kernel list_survivors_;
  Device::Kernel fill_;
  Device::Kernel finish_;
  Device::Buffer params_;
  Device::Buffer jumps_;
  Device::Buffer queue_;
  Device::Buffer outbox_;
  Device::Buffer small_delays_;
  Device::Buffer window_delays_;
  std::map<unsigned, Tables> sieves_;  // by depth
};

}  // namespace

std::unique_ptr<Runner> make_device_runner(const SearchSpec& spec, const Target& target, const Tuning& tuning) {
  return std::make_unique<DeviceRunner>(spec, target, tuning);
}

}  // namespace burro::collatz
