// Buffers that together hold one long pattern, which kernels write and check.
#pragma once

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
  explicit Arena(const Target& target, std::optional<std::uint64_t> most_resident = {});

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::uint64_t largest_buffer() const;

  // Writes the new buffer at once, since drivers allocate at first use. A ShortageError leaves the arena as it was.
  void grow(std::uint64_t bytes);

  // Checks all, writes the inverse into all, and checks again. Gives the bytes read and written in a second.
  double exercise(Faults& faults);

 private:
  struct Block {
    cl::Buffer buffer;
    cl_ulong first_word = 0;
    cl_ulong words = 0;
  };

  void write(const Block& block, cl_uint flip);
  void check(const Block& block, cl_uint flip, Faults& faults);
  void put_away(const Block& block);

  opencl::Device device_;
  std::optional<std::uint64_t> most_resident_;
  opencl::Kernel write_;
  opencl::Kernel check_;
  cl::Buffer tally_;
  std::vector<Block> blocks_;
  std::uint64_t size_ = 0;
};

}  // namespace burro::memory
