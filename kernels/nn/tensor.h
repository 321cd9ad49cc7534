// A typed view of a buffer.
#pragma once

#include <array>
#include <cstddef>

#include "kernels/nn/cl/arguments.h"

namespace burro::nn {

using BufferId = std::size_t;
inline constexpr BufferId kStatusBuffer = 0;

// Those of a batch. A parameter has PyTorch's axes, and a plain array only the first.
enum Axis : uint { kChannel, kY, kX, kSample };
using Axes = std::array<uint, 4>;

// The order of a batch's axes in memory. No result depends on it.
enum class Layout : std::uint8_t {
  kSamplesLast,    // [channel][y][x][sample], which every layer takes
  kPositionsLast,  // [channel][sample][y][x], which attention needs
};

// The extents say which values there are, and the strides only where they lie. Both count elements.
struct Tensor {
  BufferId buffer = kStatusBuffer;
  ElementType type = ElementType::kF32;
  Axes extents{0, 1, 1, 1};
  Axes strides{1, 1, 1, 1};
  uint offset = 0;
  bool is_part = false;  // an op that names it leaves the rest of the buffer alone

  [[nodiscard]] uint size() const { return extents[0] * extents[1] * extents[2] * extents[3]; }
  [[nodiscard]] Layout layout() const { return strides[kSample] == 1 ? Layout::kSamplesLast : Layout::kPositionsLast; }

  // Where an element lies in the buffer. They are numbered with the last axis fastest.
  [[nodiscard]] uint place_of(uint element) const {
    uint place = offset;
    for (std::size_t axis = extents.size() - 1; axis > 0; element /= extents[axis--])
      place += element % extents[axis] * strides[axis];
    return place + element * strides[0];
  }
};

inline Tensor array_in(BufferId buffer, std::uint64_t count, ElementType type = ElementType::kF32, uint offset = 0) {
  return {.buffer = buffer, .type = type, .extents = {static_cast<uint>(count), 1, 1, 1}, .offset = offset};
}

// Ops on different parts of an array may run at the same time.
inline Tensor part_of_array(const Tensor& array, uint begin, uint end) {
  Tensor part = array_in(array.buffer, end - begin, array.type, begin);
  part.is_part = true;
  return part;
}

// Stands where an op has no use for one of its kernel's buffers.
inline constexpr Tensor kNoTensor;

}  // namespace burro::nn
