// Buffers that together hold one long pattern, which kernels write and check.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "kernels/device/device.h"
#include "support/errors.h"

namespace burro::memory {

inline ProgramSource pattern_program() { return {.files = {"memory/pattern.cl"}}; }

struct Faults {
  std::uint64_t words = 0;  // that were read wrongly, over all passes
  std::uint32_t bits = 0;   // that were wrong in any of them
  std::optional<std::uint64_t> first_byte;
};

class Arena {
 public:
  // With `most_resident`, each buffer that ends beyond so many bytes is sent to the host whenever it has been used.
  explicit Arena(const Target& target, std::optional<std::uint64_t> most_resident = {})
      : device_{open_device(target)}, most_resident_{most_resident} {
    write_ = device_->build(pattern_program(), "write_pattern", 256);
    check_ = device_->build(pattern_program(), "check_pattern", 256);
    tally_ = device_->upload(std::vector<std::uint32_t>(4), "the count of errors");
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }

  [[nodiscard]] std::uint64_t largest_buffer() const {
    std::uint64_t words = 0;
    for (const Block& block : blocks_) words = std::max(words, block.words);
    return words * sizeof(std::uint32_t);
  }

  // Writes the new buffer at once, since drivers allocate at first use. A ShortageError leaves the arena as it was.
  void grow(std::uint64_t bytes) {
    const Block block{device_->allocate(bytes, "a test"), size_ / sizeof(std::uint32_t), bytes / sizeof(std::uint32_t)};
    write(block, 0);
    blocks_.push_back(block);
    size_ += bytes;
  }

  // Checks all, writes the inverse into all, and checks again. Gives the bytes read and written in a second.
  double exercise(Faults& faults) {
    const Stopwatch stopwatch;
    for (const Block& block : blocks_) check(block, 0, faults);
    for (const Block& block : blocks_) write(block, kInverse);
    for (const Block& block : blocks_) check(block, kInverse, faults);
    return 3 * static_cast<double>(size_) / stopwatch.elapsed().count();
  }

 private:
  static constexpr std::uint64_t kWordsPerLaunch = 1 << 26;
  static constexpr std::uint32_t kInverse = ~0U;
  static constexpr std::array<std::uint32_t, 4> kEmptyTally{0, 0, ~0U, 0};

  struct Block {
    Device::Buffer buffer;
    std::uint64_t first_word = 0;
    std::uint64_t words = 0;
  };

  void write(const Block& block, std::uint32_t flip) {
    for (std::uint64_t first = 0; first < block.words; first += kWordsPerLaunch) {
      const std::uint64_t end = std::min(first + kWordsPerLaunch, block.words);
      device_->launch(write_, write_.groups_for(end - first), block.buffer, first, end, block.first_word, flip);
      device_->wait();
    }
    put_away(block);
  }

  void check(const Block& block, std::uint32_t flip, Faults& faults) {
    for (std::uint64_t first = 0; first < block.words; first += kWordsPerLaunch) {
      const std::uint64_t end = std::min(first + kWordsPerLaunch, block.words);
      std::array<std::uint32_t, 4> tally{};
      device_->send(tally_, 0, std::as_bytes(std::span{kEmptyTally}), nullptr);
      device_->launch(check_, check_.groups_for(end - first), block.buffer, first, end, block.first_word, flip, tally_);
      device_->read(tally_, 0, std::as_writable_bytes(std::span{tally}));
      const auto [wrong_words, wrong_bits, first_wrong, has_run] = tally;
      if (has_run != 1) throw DeviceError{"the driver accepted a launch and did not run it"};
      faults.words += wrong_words;
      faults.bits |= wrong_bits;
      if (wrong_words > 0 && !faults.first_byte) {
        faults.first_byte = (block.first_word + first + first_wrong) * sizeof(std::uint32_t);
      }
    }
    put_away(block);
  }

  void put_away(const Block& block) {
    if (!most_resident_ || (block.first_word + block.words) * sizeof(std::uint32_t) <= *most_resident_) return;
    device_->evict(block.buffer);
    device_->wait();
  }

  std::unique_ptr<Device> device_;
  std::optional<std::uint64_t> most_resident_;
  Device::Kernel write_;
  Device::Kernel check_;
  Device::Buffer tally_;
  std::vector<Block> blocks_;
  std::uint64_t size_ = 0;
};

}  // namespace burro::memory
