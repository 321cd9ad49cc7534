// Compares the twin's outputs, metrics and gradients with the reference in double and its finite differences.
#pragma once

#include "tools/reference/net.h"
#include "workunits/train/train_unit.h"

namespace burro::test {

// In training, and then on a test set. It probes so many elements of each tensor.
void expect_reference(TrainUnit unit, unsigned most_probes = 24);

// A made-up unit of a full batch, and then a short one.
TrainUnit two_batches(Shape input, std::string_view netdef, std::string_view loss = "cross_entropy");

reference::Batch slice_of(const Samples& samples, std::size_t first, std::size_t count);

}  // namespace burro::test
