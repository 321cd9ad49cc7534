// A worker's change and moments in 4 and 5 bits a value, for the upload of a round's leg. docs/legs.md has the format.
#pragma once

#include <span>

#include "workunits/data/formats/safetensors.h"

namespace burro::train {

// A change is a multiple of its block's largest over 7. A moment is a power of two, since a block's may span many.
enum class Packing : std::uint8_t { kChange, kMoments };

// The words of a tensor of so many values.
std::uint64_t packed_words(std::uint64_t values, Packing packing);

// Rounds at random and without bias. Each rounding of a step has a `row` of its own.
Tensor packed(std::span<const float> values, Packing packing, std::uint32_t step, std::uint32_t row);
// Any words give finite values, for each whole block.
std::vector<float> unpacked(std::span<const float> words, Packing packing);

}  // namespace burro::train
