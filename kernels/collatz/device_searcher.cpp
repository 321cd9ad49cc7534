#include "kernels/collatz/device_searcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/collatz/tables.h"

namespace burro::collatz {

DeviceSearcher::DeviceSearcher(const Task& task, const Target& target, const Tuning& tuning, std::size_t plan_bytes)
    : task_{task},
      tuning_{tuning},
      device_{target},
      // With the starts between the origin and the piece, offsets stay below 2^piece_bits.
      longest_piece_{std::min(task.longest_piece, (u64{1} << tuning.piece_bits) - (u64{1} << tuning.max_depth))},
      plan_bytes_{plan_bytes},
      staging_{device_, kMaxPendingPieces, sizeof(Outbox) + plan_bytes} {
  plan_ = device_.allocate(plan_bytes, "the plan of a piece");
  jumps_ = device_.upload(jump_table(), "the jump table");
  queue_ = device_.allocate(queue_capacity(longest_piece_) * sizeof(u64), "deferred starts");
  outbox_ = device_.allocate(sizeof(Outbox), "reports");
}

PendingPiece DeviceSearcher::start(const Piece& piece, const Bars& bars) {
  if (piece.count <= tuning_.host_piece) return search_on_host(task_, piece);
  return opencl::guarded([&] { return launch(piece, bars); });
}

u32 DeviceSearcher::queue_capacity(std::uint64_t count) const {
  // A short piece may defer every start. A long one defers a small share, far below this. It is searched again if that
  // proves wrong.
  constexpr u64 kAlways = 1 << 16;
  const unsigned share_bits = task_.goal == Goal::kDelay ? 4 : 11;
  return static_cast<u32>(std::min({count, kAlways + (count >> share_bits), u64{1} << tuning_.queue_bits}));
}

Plan DeviceSearcher::plan_for(const Piece& piece, unsigned depth) const {
  Plan plan{};
  plan.begin = low_64_bits(piece.first) % (u64{1} << depth);
  plan.end = plan.begin + piece.count;
  plan.depth = depth;
  plan.queue_capacity = queue_capacity(piece.count);
  plan.max_jumps = std::min<u32>(kMaxJumps, task_.step_limit / (2 * kJumpSteps));
  to_limbs(piece.first - plan.begin, plan.origin);
  BigInt scaled = piece.first >> depth;
  for (unsigned c = 0; c <= depth; ++c, scaled *= 3U) {
    plan.powers_of_three[c] = power_of_three(c);
    to_limbs(scaled, plan.scaled_origin[c]);
  }
  return plan;
}

std::size_t DeviceSearcher::groups_to_walk(const opencl::Kernel& kernel, std::uint64_t paths) const {
  const std::size_t to_fill_device = std::size_t{8} * device_.info().standard_units();
  const std::size_t with_one_path_each = kernel.groups_for(paths);
  return std::max((with_one_path_each + kWalksPerItem - 1) / kWalksPerItem,
                  std::min(with_one_path_each, to_fill_device));
}

PendingPiece DeviceSearcher::round_trip(const void* goal_plan, const Plan& plan,
                                        const std::function<void()>& queue_kernels, Judge judge) {
  opencl::StagingRing::Slot& slot = staging_.next();
  auto* outbox = reinterpret_cast<Outbox*>(slot.memory);
  std::byte* staged_plan = slot.memory + sizeof(Outbox);
  outbox->counters = {};
  std::memcpy(staged_plan, goal_plan, plan_bytes_);

  const cl::CommandQueue& commands = device_.queue();
  commands.enqueueWriteBuffer(plan_, CL_FALSE, 0, plan_bytes_, staged_plan);
  commands.enqueueWriteBuffer(outbox_, CL_FALSE, 0, sizeof(Counters), &outbox->counters);
  queue_kernels();
  commands.enqueueReadBuffer(outbox_, CL_FALSE, 0, sizeof(Outbox), outbox, nullptr, &slot.last_use);
  commands.flush();

  return {.is_ready = [done = slot.last_use] { return opencl::guarded([&] { return opencl::has_finished(done); }); },
          .collect = [outbox, capacity = plan.queue_capacity, judge = std::move(judge)]() -> std::optional<Findings> {
            const Counters& counters = outbox->counters;
            if (counters.queued > capacity || counters.reported > kReportCapacity) return std::nullopt;
            std::optional<Findings> findings = judge(counters, std::span{outbox->reports}.first(counters.reported));
            if (findings) {
              std::sort(findings->unresolved.begin(), findings->unresolved.end());
              std::sort(findings->candidates.begin(), findings->candidates.end(),
                        [](const Finding& a, const Finding& b) { return a.offset < b.offset; });
            }
            return findings;
          }};
}

void DeviceSearcher::fail_check(const BigInt& start) const {
  throw WrongAnswerError{fmt::format("{} gave a wrong answer for the start {}", device_.info().name, start.str())};
}

}  // namespace burro::collatz
