// Merges the changes of a round's workers into the next round's state. docs/legs.md has the formulas.
#pragma once

#include <optional>

#include "workunits/train/leg.h"

namespace burro::server {

// Nesterov's SGD, on the workers' mean change.
struct OuterOptimizer {
  float rate = 1;
  float momentum = 0.6F;
};

struct RoundState {
  ModelFile shared;             // the state file that the workers start from
  std::vector<float> velocity;  // of the outer optimizer; empty stands for zeros
};

// It holds one state and the sums, however many workers there are.
class RoundMerge {
 public:
  explicit RoundMerge(RoundState before) : state_{std::move(before)} {}

  // Call it in the order of the workers. A change that lacks the state's tensors is left out, and gives false.
  bool add(ModelFile change, bool is_packed = false);
  // Returns the state after this step of the workers, or nothing if there was no change or a value is not finite.
  std::optional<RoundState> finish(const OuterOptimizer& optimizer, std::uint32_t step) &&;

 private:
  RoundState state_;
  std::map<std::string, std::vector<float>> sums_;
  std::uint32_t changes_ = 0;
};

}  // namespace burro::server
