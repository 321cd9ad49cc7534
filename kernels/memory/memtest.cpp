#include "kernels/memory/memtest.h"

#include <algorithm>

#include "support/log.h"
#include "support/system.h"
#include "support/text.h"

namespace burro::memory {
namespace {

constexpr std::uint64_t kMiB = 1 << 20;
constexpr std::uint64_t kPage = 4096;

class Filler {
 public:
  Filler(const Target& target, Faults& faults) : target_{target}, faults_{faults} {}

  [[nodiscard]] Filling fill(std::uint64_t aim, std::uint64_t block,
                             std::optional<std::uint64_t> most_resident = {}) const {
    Filling filling{.aim = aim / kPage * kPage};
    log::info("Filling up to {}{}", format_bytes(filling.aim), most_resident ? ", with migration to the host" : "");
    try {
      Arena arena{target_, most_resident};
      grow(arena, block, filling);
      filling.bytes_per_second = arena.exercise(faults_);
      filling.tested = arena.size();
      filling.largest_buffer = arena.largest_buffer();
    } catch (const DeviceError& error) {
      filling.end = Filling::End::kFailed;
      filling.problem = error.what();
    }
    return filling;
  }

 private:
  // Any driver may back a buffer with the host's memory, so none is larger than the host can spare.
  [[nodiscard]] std::uint64_t host_headroom() const {
    return std::max(system::available_memory(), host_floor_) - host_floor_;
  }

  void grow(Arena& arena, std::uint64_t block, Filling& filling) const {
    const std::uint64_t smallest = std::min({block, filling.aim, std::max(kMiB, filling.aim / 256)}) / kPage * kPage;
    while (arena.size() < filling.aim) {
      const std::uint64_t headroom = host_headroom();
      if (headroom < std::max(smallest, kPage)) {
        filling.end = Filling::End::kHostIsShort;
        return;
      }
      const std::uint64_t bytes = std::min({block, filling.aim - arena.size(), headroom}) / kPage * kPage;
      try {
        arena.grow(bytes);
      } catch (const ShortageError& error) {
        block = bytes / 2;
        if (block >= std::max(smallest, kPage)) continue;
        filling.end = Filling::End::kRefused;
        filling.problem = error.what();
        return;
      }
    }
  }

  const Target& target_;
  Faults& faults_;
  std::uint64_t host_floor_ = system::available_memory() / 2;
};

}  // namespace

MemoryTest test_memory(const Target& target, std::uint64_t limit, bool overcommit) {
  const DeviceInfo& device = target.device.value();
  const std::uint64_t claimed = device.global_memory;
  const Stopwatch stopwatch;
  MemoryTest test;
  const Filler filler{target, test.faults};
  if (limit == 0) test.left_for_desktop = std::min(claimed / 4, 1024 * kMiB);
  test.ordinary =
      filler.fill(limit != 0 ? std::min(limit, claimed) : claimed - test.left_for_desktop, device.largest_buffer);

  const std::uint64_t excess = std::min(claimed / 4, 2048 * kMiB);
  const std::uint64_t aim = limit != 0 ? std::min(limit, claimed + excess) : claimed + excess;
  if (overcommit && aim > claimed && test.ordinary.tested > 0) {
    const std::uint64_t block = std::min(device.largest_buffer, excess / 2);
    test.overcommitted = filler.fill(aim, block);
    test.migrated = filler.fill(aim, block, std::max(test.ordinary.tested, block) - block);
  }
  test.time = stopwatch.elapsed();
  return test;
}

}  // namespace burro::memory
