// Turns an array into samples, by fixing their shape, their order in memory, and their scale.
#pragma once

#include <optional>

#include "workunits/data/samples/samples.h"

namespace burro {

// Reads up to three extents as channels, height and width. Each must fit 32 bits.
Shape shape_of(const Extents& extents, Layout layout);

// Returns the shape of the array's samples, or `reshaped` if that is not empty. Refuses to guess the layout.
Shape sample_shape(const Array& array, const Extents& reshaped, std::optional<Layout> layout);

// Tells whether the array's floats are all whole numbers from 0 to 255, and some are at least 128.
bool looks_like_unscaled_pixels(const Array& array);

// Each value is multiplied by `scale`. Without one, bytes are divided by 255 and the rest stay as they are.
Samples to_samples(Array array, Shape shape, Layout layout, std::optional<float> scale);

}  // namespace burro
