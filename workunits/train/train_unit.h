// A training unit, with its data loaded and everything checked against everything else.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "nn/arithmetic/arithmetic.h"
#include "nn/netdef.h"
#include "nn/parameters/state_layout.h"
#include "workunits/data/data_set.h"
#include "workunits/data/formats/mask_classes.h"
#include "workunits/data/formats/safetensors.h"
#include "workunits/train/leg.h"
#include "workunits/train/loss.h"
#include "workunits/train/standardization.h"

namespace burro {

// A campaign gives its units this key, so that a Burro that knows only the first edition refuses them.
inline constexpr std::string_view kEditionKey = "edition";
inline constexpr unsigned kCurrentEdition = 2;

struct UnitReading {
  Edition edition;
  std::uint32_t workers = 0;  // if the run is to be cut into rounds
  // A caller that parses many units may keep their data, and hand it over again.
  std::function<DataSet(const Json& data, const DataNeeds& needs, const Locate& locate)> load = DataSet::load;
};

struct TrainUnit {
  static constexpr std::string_view kKind = "train";

  DataSet data;
  nn::Graph net;  // with its shapes
  const nn::Loss* loss = nn::losses().front();
  nn::LossOptions loss_options;
  nn::Optimizer optimizer;
  nn::RateSchedule schedule;
  nn::Initialization initialization = nn::Initialization::kPyTorch;
  ModelFile start;                      // if `initialization` is kFile: the tensors of all layers but the fresh ones
  std::set<std::string> fresh;          // names of layers that start as with "pytorch"
  TrainingStatistics start_statistics;  // those of the start's run that stand in for this run's own
  std::set<std::string> frozen;         // names of layers that have tensors
  std::uint32_t batch = 128;            // may exceed the number of samples
  std::uint32_t epochs = 1;             // with `steps`, the epochs that those steps span
  std::optional<std::uint32_t> steps;   // in place of `epochs`
  std::uint64_t seed = 0;
  bool shuffle = true;
  bool drops_last = false;            // a short last batch of an epoch
  bool keeps_best = false;            // the model is that of the first epoch with the lowest held-out loss
  std::uint32_t patience = 0;         // if not 0, the run ends after so many epochs without a lower one
  std::vector<std::string> notes;     // on the defaults that followed from the net and the data
  std::vector<std::string> warnings;  // about settings whose result is right, but may surprise
  std::optional<Leg> leg;             // without it, the unit is the whole run
  nn::Arithmetic arithmetic = nn::Arithmetic::kFloat32;
  Edition edition;
  MaskClasses masks;
  std::uint32_t epoch_steps = 0;  // if not 0, an epoch is so many steps, and not one time through the samples
  bool scores_classes = false;    // the result has F1 and AUC, or Dice and IoU

  // Throws an InputError. Checks that need no data run before the data are read.
  static TrainUnit parse(const Json& object, const Locate& locate, const UnitReading& reading = {});
  [[nodiscard]] Json canonical() const;
  [[nodiscard]] DataNeeds data_needs() const;
  [[nodiscard]] bool ignores(float label) const { return loss_options.ignored == label; }

  // The samples of `data.train` are split between validation and training.
  [[nodiscard]] std::uint64_t held_out_samples() const;
  [[nodiscard]] std::uint64_t training_samples() const;
  // The held-out numbers are of data.split_with_holdout().
  [[nodiscard]] Partition partition() const;
  // Counts the labels of these samples of `data.train`, by class. The ignored label is no class.
  [[nodiscard]] std::vector<std::uint64_t> class_counts(std::span<const std::uint32_t> samples) const;
  // The training samples, but for a last batch that is dropped.
  [[nodiscard]] std::uint64_t samples_per_epoch() const { return kept_of(training_samples()); }
  [[nodiscard]] std::uint64_t kept_of(std::uint64_t samples) const;
  [[nodiscard]] std::uint64_t steps_through_samples() const { return (samples_per_epoch() + batch - 1) / batch; }
  [[nodiscard]] std::uint64_t steps_per_epoch() const {
    return epoch_steps != 0 ? epoch_steps : steps_through_samples();
  }
  [[nodiscard]] std::uint64_t total_steps() const;
  // In rounds, each worker takes as many steps as the first, whose share of the samples is the largest.
  [[nodiscard]] std::uint64_t steps_of_each(std::uint32_t workers) const;
  // Throws an InputError if the leg does not fit this run.
  void set_leg(Leg part);
  // Of the legs of rounds, only the last has them.
  [[nodiscard]] bool ends_with_class_scores() const {
    return scores_classes && (!leg || !leg->is_of_round() || leg->only_scores());
  }
  [[nodiscard]] bool watches_holdout() const { return keeps_best || patience != 0; }
  // Those of a frozen layer do not count.
  [[nodiscard]] bool has_running_statistics() const;
  // Counts the augmentation layers before the net's first branch that move the targets along with the inputs.
  [[nodiscard]] std::size_t layers_that_move_targets() const;
  // Returns the shape of the targets after augmentation, which the net's output must match.
  [[nodiscard]] Shape target_shape() const;
};

// Whether the first, or the last, layer with tensors starts from random values.
bool begins_fresh(const TrainUnit& unit);
bool ends_fresh(const TrainUnit& unit);

// The rules for random weights, in the order of nn::Initialization.
inline std::vector<std::string_view> initialization_names() { return {"pytorch", "xavier", "he"}; }

}  // namespace burro
