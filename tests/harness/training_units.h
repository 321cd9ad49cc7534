// Training units that are made in memory.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/harness/temporary_folder.h"
#include "workunits/train/train_unit.h"

namespace burro::test {

std::vector<float> random_values(std::size_t count, float least, float most, unsigned seed);

// In place of a loss: cross-entropy, with a label for each position.
inline constexpr std::string_view kByPosition = "cross_entropy by position";

// One epoch of SGD, in one batch and in order. Inputs, targets and tensors are random; batch norm's and PReLU's too.
// If the net begins by moving its input, an image target has the input's height and width.
TrainUnit made_up_unit(Shape input, std::string_view netdef, unsigned samples, std::string_view loss = "cross_entropy");
TrainUnit made_up_unit(Shape input, nn::Graph net, unsigned samples, std::string_view loss = "cross_entropy");
const nn::Loss* loss_named(std::string_view name);
void add_test_set(TrainUnit& unit, unsigned samples);
// Rounds values from 0 to 1 to 256 levels.
void store_as_bytes(Samples& samples);

// From the JSON values of a unit's keys.
nn::Optimizer optimizer_from(std::string_view json);
nn::RateSchedule schedule_from(std::string_view json);

// With its files in the folder.
TrainUnit unit_from(std::string_view json, const TemporaryFolder& folder);

}  // namespace burro::test
