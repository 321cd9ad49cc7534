// From an array to samples: their shape, their order in memory, and their scale.
#pragma once

#include <optional>

#include "workunits/data/array.h"
#include "workunits/data/data_options.h"
#include "workunits/data/data_set.h"

namespace burro {

// What up to three extents mean. Each must fit 32 bits.
Shape shape_of(const Extents& extents, Layout layout);

// The shape of the array's samples, after `reshaped` if that has extents. Refuses to guess the layout.
Shape sample_shape(const Array& array, const Extents& reshaped, std::optional<Layout> layout);

// Whole numbers from 0 to 255, some of them large, that are not stored as bytes.
bool looks_like_unscaled_pixels(const Array& array);

// Each value is multiplied by `scale`. Without one, bytes are divided by 255 and the rest stay as they are.
Samples to_samples(Array array, Shape shape, Layout layout, std::optional<float> scale);

}  // namespace burro
