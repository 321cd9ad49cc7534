// Runs a search's kernels on the CPU engine. A piece is done at once, by all threads.
#include <algorithm>
#include <bit>
#include <map>

#include "kernels/collatz/cpu/kernels.h"
#include "kernels/collatz/programs.h"
#include "kernels/collatz/runner.h"
#include "kernels/collatz/tables.h"
#include "kernels/cpu/thread_pool.h"

namespace burro::collatz {
namespace {

// A thread sifts no more starts than this before it finishes those that it deferred, so its queue cannot overflow.
constexpr u32 kQueueCapacity = 1 << 15;

class CpuRunner final : public Runner {
 public:
  CpuRunner(const SearchSpec& spec, const cpu::Processor& processor, const Tuning& tuning)
      : is_glide_{spec.goal == Goal::kGlide},
        sifts_{cpu::kernels_for<Sifts>(processor.set)},
        sift_limbs_{limbs_for_sift(spec, tuning)},
        whole_paths_{whole_paths(limbs_for_whole_paths(spec, tuning))},
        small_delays_{spec.goal == Goal::kDelay ? small_delays() : std::vector<u16>{}},
        pool_{processor.threads},
        lists_(pool_.size()) {}

  void add_sieve(unsigned depth, std::vector<Residue> classes) override {
    sieves_[depth].residues = std::move(classes);
  }

  PendingPiece run(const DelayParams& given, Judge judge) override {
    DelayParams params = given;
    params.common.queue_capacity = kQueueCapacity;
    window_delays_.resize(std::max<std::size_t>(window_delays_.size(), params.windows.stage_firsts[kStages]));
    window_delays_[kNoEntry] = kUnknownDelay;
    for (u32 stage = kStages; stage-- > 0;) {
      spread(params.windows.stage_firsts[stage + 1] - params.windows.stage_firsts[stage], 512,
             [&](Items items, Lists& /*lists*/) {
               whole_paths_.fill_windows(items, stage, &params, jumps_.data(), small_delays_.data(),
                                         window_delays_.data());
             });
    }
    const u32 chunks = (params.block_count + kDelayShape.blocks_per_item - 1) / kDelayShape.blocks_per_item;
    const Sifts::DelaySift sift = sifts_.sift_delays(sift_limbs_);
    const Residue* residues = sieves_.at(params.common.depth).residues.data();
    return search(params.head_count + params.tail_count + chunks * params.common.residue_count,
                  std::clamp(params.block_count, 1U, kDelayShape.blocks_per_item), std::move(judge),
                  [&](Items items, Lists& own) {
                    sift(items, &params, jumps_.data(), residues, window_delays_.data(), own.queue.data(), &own.outbox);
                    whole_paths_.finish_delays({0, 1, 1}, &params, jumps_.data(), small_delays_.data(),
                                               window_delays_.data(), own.queue.data(), &own.outbox);
                  });
  }

  void add_sieve(const DescentSieve& sieve) override {
    Tables& tables = sieves_[sieve.depth] = {std::vector<Residue>(sieve.count), std::vector<u64>(sieve.all_words())};
    std::vector<u32> cursors = sieve.cursors;
    const u32 offsets = 1U << sieve.depth;
    whole_paths_.list_survivors({0, offsets, offsets}, sieve.depth, 0, offsets, cursors.data(), tables.residues.data());
    for (const LookaheadPart& part : sieve.lookahead_parts(sieve.all_words())) {
      spread(part.end - part.begin, 256, [&](Items items, Lists& /*lists*/) {
        whole_paths_.fill_lookahead(items, part, jumps_.data(), tables.lookahead.data());
      });
    }
  }

  PendingPiece run(const DescentParams& given, Judge judge) override {
    DescentParams params = given;
    params.common.queue_capacity = kQueueCapacity;
    const Tables& tables = sieves_.at(params.common.depth);
    const u64 blocks = ((params.common.end - 1) >> params.common.depth) + 1;
    const auto chunks = static_cast<u32>((blocks - 1) / kDescentShape.blocks_per_item + 1);
    const auto sift = is_glide_ ? sifts_.sift_glides : sifts_.sift_paths;
    const auto finish = is_glide_ ? whole_paths_.finish_glides : whole_paths_.finish_paths;
    return search(chunks * params.common.residue_count,
                  static_cast<u32>(std::min<u64>(blocks, kDescentShape.blocks_per_item)), std::move(judge),
                  [&](Items items, Lists& own) {
                    sift(items, &params, jumps_.data(), tables.residues.data(), tables.lookahead.data(),
                         own.queue.data(), &own.outbox);
                    finish({0, 1, 1}, &params, jumps_.data(), own.queue.data(), &own.outbox);
                  });
  }

 private:
  struct Tables {
    std::vector<Residue> residues;
    std::vector<u64> lookahead;
  };

  // The two lists that one thread's kernels append to.
  struct Lists {
    std::vector<u64> queue = std::vector<u64>(kQueueCapacity);
    Outbox outbox{};
  };

  using Work = std::function<void(Items, Lists&)>;

  // Calls `work` for `count` work-items, `share` at a time.
  void spread(u32 count, u32 share, const Work& work) {
    pool_.for_each((u64{count} + share - 1) / share, [&](std::size_t index, unsigned thread) {
      const u32 first = static_cast<u32>(index) * share;
      work({first, first + std::min(share, count - first), count}, lists_[thread]);
    });
  }

  PendingPiece search(u32 items, u32 starts_per_item, Judge judge, const Work& sift_and_finish) {
    for (Lists& lists : lists_) lists.outbox.counters = {};
    spread(items, kQueueCapacity / starts_per_item, [&](Items share, Lists& own) {
      own.outbox.counters.queued = 0;
      sift_and_finish(share, own);
    });
    u64 total = 0;
    std::vector<Hit> hits;
    bool has_overflowed = false;
    for (const Lists& lists : lists_) {
      const Counters& counters = lists.outbox.counters;
      total += std::bit_cast<u64>(counters.total);
      has_overflowed = has_overflowed || counters.hit_count > kHitCapacity;
      std::copy_n(std::begin(lists.outbox.hits), std::min<u32>(counters.hit_count, kHitCapacity),
                  std::back_inserter(hits));
    }
    return {.is_ready = [] { return true; },
            .collect = [=, judge = std::move(judge)] { return has_overflowed ? std::nullopt : judge(total, hits); }};
  }

  const bool is_glide_;
  const Sifts& sifts_;
  const unsigned sift_limbs_;
  const WholePaths whole_paths_;
  const std::vector<u32> jumps_ = jump_table();
  const std::vector<u16> small_delays_;
  std::vector<u16> window_delays_;
  std::map<unsigned, Tables> sieves_;  // by depth
  cpu::ThreadPool pool_;
  std::vector<Lists> lists_;  // by thread
};

}  // namespace

std::unique_ptr<Runner> make_cpu_runner(const SearchSpec& spec, const cpu::Processor& processor, const Tuning& tuning) {
  return std::make_unique<CpuRunner>(spec, processor, tuning);
}

}  // namespace burro::collatz
