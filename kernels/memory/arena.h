// Buffers that together hold one long pattern, which kernels write and check.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "kernels/opencl/device.h"

namespace burro::memory {

inline opencl::ProgramSource pattern_program() { return {.files = {"memory/pattern.cl"}}; }

struct Faults {
  std::uint64_t words = 0;  // that were read wrongly, over all passes
  std::uint32_t bits = 0;   // that were wrong in any of them
  std::optional<std::uint64_t> first_byte;
};

class Arena {
 public:
  // With `most_resident`, each buffer that ends beyond so many bytes is sent to the host whenever it has been used.
  explicit Arena(const Target& target, std::optional<std::uint64_t> most_resident = {})
      : device_{target}, most_resident_{most_resident} {
    const cl::Program program = device_.build(pattern_program());
    write_ = device_.kernel(program, "write_pattern", 256);
    check_ = device_.kernel(program, "check_pattern", 256);
    tally_ = device_.upload(std::vector<cl_uint>(4), "the count of errors");
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }

  [[nodiscard]] std::uint64_t largest_buffer() const {
    cl_ulong words = 0;
    for (const Block& block : blocks_) words = std::max(words, block.words);
    return words * sizeof(cl_uint);
  }

  // Writes the new buffer at once, since drivers allocate at first use. A ShortageError leaves the arena as it was.
  void grow(std::uint64_t bytes) {
    const Block block{device_.allocate(bytes, "a test"), size_ / sizeof(cl_uint), bytes / sizeof(cl_uint)};
    opencl::guarded([&] { write(block, 0); });
    blocks_.push_back(block);
    size_ += bytes;
  }

  // Checks all, writes the inverse into all, and checks again. Gives the bytes read and written in a second.
  double exercise(Faults& faults) {
    const Stopwatch stopwatch;
    opencl::guarded([&] {
      for (const Block& block : blocks_) check(block, 0, faults);
      for (const Block& block : blocks_) write(block, kInverse);
      for (const Block& block : blocks_) check(block, kInverse, faults);
    });
    return 3 * static_cast<double>(size_) / stopwatch.elapsed().count();
  }

 private:
  static constexpr cl_ulong kWordsPerLaunch = 1 << 26;
  static constexpr cl_uint kInverse = ~0U;

  struct Block {
    cl::Buffer buffer;
    cl_ulong first_word = 0;
    cl_ulong words = 0;
  };

  void write(const Block& block, cl_uint flip) {
    for (cl_ulong first = 0; first < block.words; first += kWordsPerLaunch) {
      const cl_ulong end = std::min(first + kWordsPerLaunch, block.words);
      device_.launch(write_, write_.groups_for(end - first), block.buffer, first, end, block.first_word, flip);
      device_.queue().finish();
    }
    put_away(block);
  }

  void check(const Block& block, cl_uint flip, Faults& faults) {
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

  void put_away(const Block& block) {
    if (!most_resident_ || (block.first_word + block.words) * sizeof(cl_uint) <= *most_resident_) return;
    device_.queue().enqueueMigrateMemObjects({block.buffer}, CL_MIGRATE_MEM_OBJECT_HOST);
    device_.queue().finish();
  }

  opencl::Device device_;
  std::optional<std::uint64_t> most_resident_;
  opencl::Kernel write_;
  opencl::Kernel check_;
  cl::Buffer tally_;
  std::vector<Block> blocks_;
  std::uint64_t size_ = 0;
};

}  // namespace burro::memory
