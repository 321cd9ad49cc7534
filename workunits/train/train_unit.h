// A training unit, with its data loaded and everything checked against everything else.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "nn/losses/loss.h"
#include "nn/netdef.h"
#include "nn/state_layout.h"
#include "workunits/data/data_set.h"
#include "workunits/data/safetensors.h"

namespace burro {

// Reads a unit's key "loss".
const nn::Loss* parse_loss(const Json& object);

struct TrainUnit {
  static constexpr std::string_view kKind = "train";

  DataSet data;
  nn::Graph net;  // with its shapes
  const nn::Loss* loss = nn::losses().front();
  nn::Optimizer optimizer;
  nn::RateSchedule schedule;
  nn::Initialization initialization = nn::Initialization::kPyTorch;
  ModelFile start;                     // every tensor of the net, if `initialization` is kFile
  std::set<std::string> frozen;        // names of layers that have tensors
  std::uint32_t batch = 128;           // may exceed the number of samples
  std::uint32_t epochs = 1;            // with `steps`, the epochs that those steps span
  std::optional<std::uint32_t> steps;  // in place of `epochs`
  std::uint64_t seed = 0;
  bool shuffle = true;
  nn::Arithmetic arithmetic = nn::Arithmetic::kFloat32;

  // A caller that parses many units may keep their data, and hand it over again.
  using DataLoader = std::function<DataSet(const Json& data, const DataNeeds& needs, const Locate& locate)>;
  // Throws an InputError. Checks that need no data run before the data are read.
  static TrainUnit parse(const Json& object, const Locate& locate, const DataLoader& load = DataSet::load);
  [[nodiscard]] Json canonical() const;
  [[nodiscard]] DataNeeds data_needs() const;

  // The samples of `data.train` are split between validation and training.
  [[nodiscard]] std::uint64_t held_out_samples() const;
  [[nodiscard]] std::uint64_t training_samples() const;
  [[nodiscard]] std::uint64_t steps_per_epoch() const;
  [[nodiscard]] std::uint64_t total_steps() const;
  // Counts the augmentation layers before the net's first branch that move the targets along with the inputs.
  [[nodiscard]] std::size_t layers_that_move_targets() const;
  // Returns the shape of the targets after augmentation, which the net's output must match.
  [[nodiscard]] Shape target_shape() const;
};

}  // namespace burro
