#include "kernels/memory/arena.h"

#include <algorithm>
#include <array>

namespace burro::memory {
namespace {

constexpr cl_ulong kWordsPerLaunch = 1 << 26;
constexpr cl_uint kInverse = ~0U;

}  // namespace

Arena::Arena(const Target& target, std::optional<std::uint64_t> most_resident)
    : device_{target}, most_resident_{most_resident} {
  const cl::Program program = device_.build(pattern_program());
  write_ = device_.kernel(program, "write_pattern", 256);
  check_ = device_.kernel(program, "check_pattern", 256);
  tally_ = device_.upload(std::vector<cl_uint>(4), "the count of errors");
}

std::uint64_t Arena::largest_buffer() const {
  cl_ulong words = 0;
  for (const Block& block : blocks_) words = std::max(words, block.words);
  return words * sizeof(cl_uint);
}

void Arena::grow(std::uint64_t bytes) {
  const Block block{device_.allocate(bytes, "a test"), size_ / sizeof(cl_uint), bytes / sizeof(cl_uint)};
  opencl::guarded([&] { write(block, 0); });
  blocks_.push_back(block);
  size_ += bytes;
}

void Arena::write(const Block& block, cl_uint flip) {
  for (cl_ulong first = 0; first < block.words; first += kWordsPerLaunch) {
    const cl_ulong end = std::min(first + kWordsPerLaunch, block.words);
    device_.launch(write_, write_.groups_for(end - first), block.buffer, first, end, block.first_word, flip);
    device_.queue().finish();
  }
  put_away(block);
}

void Arena::check(const Block& block, cl_uint flip, Faults& faults) {
  for (cl_ulong first = 0; first < block.words; first += kWordsPerLaunch) {
    const cl_ulong end = std::min(first + kWordsPerLaunch, block.words);
    std::array<cl_uint, 4> tally{0, 0, ~0U, 0};
    device_.queue().enqueueWriteBuffer(tally_, CL_TRUE, 0, sizeof tally, tally.data());
    device_.launch(check_, check_.groups_for(end - first), block.buffer, first, end, block.first_word, flip, tally_);
    device_.queue().enqueueReadBuffer(tally_, CL_TRUE, 0, sizeof tally, tally.data());
    const auto [wrong_words, wrong_bits, first_wrong, has_run] = tally;
    if (has_run != 1) throw DeviceError{"the driver accepted a launch and did not run it"};
    faults.words += wrong_words;
    faults.bits |= wrong_bits;
    if (wrong_words > 0 && !faults.first_byte) {
      faults.first_byte = (block.first_word + first + first_wrong) * sizeof(cl_uint);
    }
  }
  put_away(block);
}

void Arena::put_away(const Block& block) {
  if (!most_resident_ || (block.first_word + block.words) * sizeof(cl_uint) <= *most_resident_) return;
  device_.queue().enqueueMigrateMemObjects({block.buffer}, CL_MIGRATE_MEM_OBJECT_HOST);
  device_.queue().finish();
}

double Arena::exercise(Faults& faults) {
  const Stopwatch stopwatch;
  opencl::guarded([&] {
    for (const Block& block : blocks_) check(block, 0, faults);
    for (const Block& block : blocks_) write(block, kInverse);
    for (const Block& block : blocks_) check(block, kInverse, faults);
  });
  return 3 * static_cast<double>(size_) / stopwatch.elapsed().count();
}

}  // namespace burro::memory
