// Converts between a snapshot and the state files that legs start from and end with. docs/legs.md has the format.
#pragma once

#include "kernels/nn/exact_math.h"
#include "worker/jobs/train/state/setup.h"
#include "worker/jobs/train/state/snapshot.h"

namespace burro::train {

// The flat tensors that hold the parts of a StateLayout. One that would be empty is left out.
inline constexpr const char* kTrainedTensor = "trained";
inline constexpr const char* kRunningTensor = "running";
inline constexpr const char* kMomentsTensor = "moments";

// Takes a value of one tensor to 0 if it is below that tensor's floor. A second moment may be as small as 2^-100.
class TensorFloor {
 public:
  explicit TensorFloor(std::string_view tensor)
      : bits_{tensor == kMomentsTensor ? nn::kSquareFloorBits : nn::kFloorBits} {}

  float operator()(float value) const { return nn::magnitude_bits(value) < bits_ ? 0 : value; }

 private:
  uint bits_;
};

// The history at the unit's first pass. Throws an InputError if its leg's state does not fit the run.
History first_history(const TrainingSetup& setup);
// Fills the arrays of the unit's first snapshot, which come full of zeros.
void write_first_state(const TrainingSetup& setup, std::span<float> state, std::span<float> kept_model);

// What a leg ends with, unless that is a model.
ModelFile state_file_of(const TrainingSetup& setup, const Snapshot& last);
// The state that a campaign's first round starts from.
ModelFile first_state_of_rounds(const TrainUnit& unit);

// The bytes of the state that a leg starts from and of the one that it ends with, before gzip.
struct LegTraffic {
  std::uint64_t download = 0;
  std::uint64_t upload = 0;
};
LegTraffic traffic_of(const TrainUnit& unit, bool is_of_round);

// Gives a worker's packed tensors the values and the shapes of those in the round's state, if they are of that length.
void unpack_change(ModelFile& change, const ModelFile& state);

// Throws an InputError unless the file has this header, and only the tensors that such a state may have.
void check_state_file(const ModelFile& file, const StateHeader& expected);

// Rounds each value to one of its two neighbours in bfloat16, at random and without bias. Rounding to the
// nearest would stall a moment that changes by under 0.2% in a round. Each rounding of a step has a `row` of its own.
Tensor rounded_to_bfloat16(std::vector<float> values, uint step, uint row);

}  // namespace burro::train
