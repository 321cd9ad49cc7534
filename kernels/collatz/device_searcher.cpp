#include "kernels/collatz/device_searcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "kernels/collatz/tables.h"

namespace burro::collatz {

DeviceSearcher::DeviceSearcher(const SearchSpec& spec, const Target& target, const Tuning& tuning,
                               std::size_t params_bytes)
    : spec_{spec},
      tuning_{tuning},
      device_{target},
      // With the starts between the origin and the piece, offsets stay below 2^piece_bits.
      longest_piece_{std::min(spec.longest_piece, (u64{1} << tuning.piece_bits) - (u64{1} << tuning.max_depth))},
      params_bytes_{params_bytes},
      staging_{device_, kMaxPendingPieces, sizeof(Outbox) + params_bytes} {
  params_ = device_.allocate(params_bytes, "the parameters of a piece");
  jumps_ = device_.upload(jump_table(), "the jump table");
  queue_ = device_.allocate(queue_capacity(longest_piece_) * sizeof(u64), "deferred starts");
  outbox_ = device_.allocate(sizeof(Outbox), "hits");
}

PendingPiece DeviceSearcher::start(const Piece& piece, const Bars& bars) {
  if (piece.count <= tuning_.host_piece) return search_on_host(spec_, piece);
  return opencl::guarded([&] { return launch(piece, bars); });
}

u32 DeviceSearcher::queue_capacity(std::uint64_t count) const {
  // A short piece may defer every start. A long one defers a small share, far below this. It is searched again if that
  // proves wrong.
  constexpr u64 kAlways = 1 << 16;
  const unsigned share_bits = spec_.goal == Goal::kDelay ? 4 : 11;
  return static_cast<u32>(std::min({count, kAlways + (count >> share_bits), u64{1} << tuning_.queue_bits}));
}

PieceParams DeviceSearcher::params_for(const Piece& piece, unsigned depth) const {
  PieceParams params{};
  params.begin = low_64_bits(piece.first) % (u64{1} << depth);
  params.end = params.begin + piece.count;
  params.depth = depth;
  params.queue_capacity = queue_capacity(piece.count);
  params.max_jumps = std::min<u32>(kMaxJumps, spec_.step_limit / (2 * kJumpSteps));
  to_limbs(piece.first - params.begin, params.origin);
  BigInt scaled = piece.first >> depth;
  for (unsigned c = 0; c <= depth; ++c, scaled *= 3U) {
    params.powers_of_three[c] = power_of_three(c);
    to_limbs(scaled, params.scaled_origin[c]);
  }
  return params;
}

std::size_t DeviceSearcher::groups_to_walk(const opencl::Kernel& kernel, std::uint64_t paths) const {
  const std::size_t to_fill_device = std::size_t{8} * device_.info().standard_units();
  const std::size_t with_one_path_each = kernel.groups_for(paths);
  return std::max((with_one_path_each + kWalksPerItem - 1) / kWalksPerItem,
                  std::min(with_one_path_each, to_fill_device));
}

PendingPiece DeviceSearcher::round_trip(const void* goal_params, const PieceParams& params,
                                        const std::function<void()>& queue_kernels, Judge judge) {
  opencl::StagingRing::Slot& slot = staging_.next();
  auto* outbox = reinterpret_cast<Outbox*>(slot.memory);
  std::byte* staged_params = slot.memory + sizeof(Outbox);
  outbox->counters = {};
  std::memcpy(staged_params, goal_params, params_bytes_);

  const cl::CommandQueue& commands = device_.queue();
  commands.enqueueWriteBuffer(params_, CL_FALSE, 0, params_bytes_, staged_params);
  commands.enqueueWriteBuffer(outbox_, CL_FALSE, 0, sizeof(Counters), &outbox->counters);
  queue_kernels();
  commands.enqueueReadBuffer(outbox_, CL_FALSE, 0, sizeof(Outbox), outbox, nullptr, &slot.last_use);
  commands.flush();

  return {.is_ready = [done = slot.last_use] { return opencl::guarded([&] { return opencl::has_finished(done); }); },
          .collect = [outbox, capacity = params.queue_capacity, judge = std::move(judge)]() -> std::optional<Findings> {
            const Counters& counters = outbox->counters;
            if (counters.queued > capacity || counters.hit_count > kHitCapacity) return std::nullopt;
            std::optional<Findings> findings = judge(counters, std::span{outbox->hits}.first(counters.hit_count));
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
