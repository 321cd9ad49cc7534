// Runs a search's kernels on the CPU engine. A piece is done at once, by all threads.
#include <algorithm>
#include <cstring>

#include "kernels/collatz/cpu/kernels.h"
#include "kernels/collatz/programs.h"
#include "kernels/collatz/runners/runner.h"
#include "kernels/collatz/tables.h"
#include "kernels/cpu/thread_pool.h"

namespace burro::collatz {
namespace {

// A thread sifts no more starts than this before it finishes those that it deferred, so its queue cannot overflow.
constexpr u32 kQueueCapacity = 1 << 15;

void add_words(std::span<u32, 2> sum, std::span<const u32, 2> addend) {
  sum[0] += addend[0];
  sum[1] += addend[1] + static_cast<u32>(sum[0] < addend[0]);
}

void add_counters(Counters& sum, const Counters& more) {
  add_words(sum.total, more.total);
  sum.classes_sifted += more.classes_sifted;
  for (unsigned c = 0; c <= kMaxClassDepth; ++c) sum.classes_listed[c] += more.classes_listed[c];
  for (unsigned i = 0; i < kMaxSegmentsOfPiece; ++i) add_words(sum.segment_totals[i], more.segment_totals[i]);
}

class CpuRunner final : public Runner {
 public:
  CpuRunner(const SearchSpec& spec, const cpu::Processor& processor, const Tuning& tuning)
      : pool_{processor.threads}, lists_(pool_.size()) {
    const Method& method = method_of(spec.goal);
    for (std::size_t i = 0; i < kRoleCount; ++i) {
      kernels_[i] = i == index_of(Role::kSift)
                        ? (cpu::kernels_for<Sifts>(processor.set).*method.cpu_sift)(limbs_for_sift(spec, tuning))
                        : whole_path_kernel(method.kernels[i], limbs_for_whole_paths(spec, tuning));
    }
  }

  // Pages that no piece touches take no memory.
  Buffer allocate(std::size_t bytes, std::string_view /*purpose*/, const void* contents) override {
    const Buffer buffer{{::operator new(bytes), [](void* memory) { ::operator delete(memory); }}};
    if (contents != nullptr) std::memcpy(buffer.handle.get(), contents, bytes);
    return buffer;
  }

  void reserve_queue(u32 /*places*/) override {}
  [[nodiscard]] u32 queue_capacity(u32 /*wanted*/) const override { return kQueueCapacity; }
  [[nodiscard]] u64 in_whole_groups(u64 items) const override { return items; }

  void launch(const Launch& launch) override {
    constexpr u32 kShare = 512;
    const auto count = static_cast<u32>(launch.items);
    spread(count, launch.order == Launch::Order::kCounted ? count : kShare,
           [&](Items items, Lists& own) { call(launch, items, own); });
  }

  PendingPiece run(const PieceLaunches& piece, Judge judge) override {
    params_ = piece.params.data();
    for (Lists& lists : lists_) lists.outbox.counters = {};
    for (const Launch& preparation : piece.preparations) launch(preparation);
    spread(static_cast<u32>(piece.sift.items), kQueueCapacity / piece.most_starts_of_item,
           [&](Items items, Lists& own) {
             own.outbox.counters.queued = 0;
             call(piece.sift, items, own);
             call(piece.finish, {0, 1, 1}, own);
           });

    Counters sum{};
    std::vector<Hit> hits;
    bool has_overflowed = false;
    for (const Lists& lists : lists_) {
      const Counters& counters = lists.outbox.counters;
      add_counters(sum, counters);
      has_overflowed = has_overflowed || counters.hit_count > kHitCapacity;
      std::copy_n(std::begin(lists.outbox.hits), std::min<u32>(counters.hit_count, kHitCapacity),
                  std::back_inserter(hits));
    }
    return {.is_ready = [] { return true; },
            .collect = [=, judge = std::move(judge)] { return has_overflowed ? std::nullopt : judge(sum, hits); }};
  }

 private:
  // The two lists that one thread's kernels append to.
  struct Lists {
    std::vector<u64> queue = std::vector<u64>(kQueueCapacity);
    Outbox outbox{};
  };

  // Calls `work` for `count` work-items, `share` at a time.
  void spread(u32 count, u32 share, const std::function<void(Items, Lists&)>& work) {
    pool_.for_each((u64{count} + share - 1) / share, [&](std::size_t index, unsigned thread) {
      const u32 first = static_cast<u32>(index) * share;
      work({first, first + std::min(share, count - first), count}, lists_[thread]);
    });
  }

  [[nodiscard]] const void* address_of(const Argument& argument, const Lists& lists) const {
    if (const auto* buffer = std::get_if<Buffer>(&argument)) return buffer->handle.get();
    const std::array<const void*, 4> own{params_, jumps_.data(), lists.queue.data(), &lists.outbox};
    if (const auto* which = std::get_if<Own>(&argument)) return own[static_cast<std::size_t>(*which)];
    return std::visit([](const auto& value) -> const void* { return &value; }, argument);
  }

  void call(const Launch& launch, Items items, Lists& lists) const {
    Addresses addresses{};
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) addresses[i] = address_of(launch.arguments[i], lists);
    kernels_[index_of(launch.kernel)](items, addresses);
  }

  std::array<CpuKernel, kRoleCount> kernels_{};
  const std::vector<u32> jumps_ = jump_table();
  const void* params_ = nullptr;  // of the piece in hand
  cpu::ThreadPool pool_;
  std::vector<Lists> lists_;  // by thread
};

}  // namespace

std::unique_ptr<Runner> make_cpu_runner(const SearchSpec& spec, const cpu::Processor& processor, const Tuning& tuning) {
  return std::make_unique<CpuRunner>(spec, processor, tuning);
}

}  // namespace burro::collatz
