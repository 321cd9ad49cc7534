#include "workunits/train/parse/start_fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/text.h"
#include "workunits/data/csv/csv_table.h"
#include "workunits/data/samples/value_checks.h"
#include "workunits/train/checks/corrections.h"

namespace burro {
namespace {

void require_means(const Standardization& kept, std::uint64_t needed, const char* key) {
  if (kept.means.size() == needed) return;
  throw InputError{
      fmt::format(R"("statistics" finds {} means, but the unit's "{}" needs {})", kept.means.size(), key, needed)};
}

void take_input_statistics(const Standardization& kept, TrainUnit& unit) {
  DataSet& data = unit.data;
  if (!data.given.means.empty())
    throw InputError{
        R"(the model has statistics of its own; leave those of "standardize" out, or say "statistics": false)"};
  unit.start_statistics.inputs = kept;
  data.standardize = data.standardize || !kept.means.empty();
  if (!data.standardize) return;
  for (const Pooling pooling : {Pooling::kChannels, Pooling::kRows, Pooling::kColumns}) {
    data.pooling = pooling;
    if (data.mean_count() == kept.means.size()) return;
  }
  require_means(kept, data.train.x.shape.channels, "standardize");
}

bool keeps_quantities(const TrainUnit& unit) {
  return !ends_fresh(unit) && unit.data.train.y && !unit.data_needs().may_have_words();
}

void take_target_statistics(const Standardization& kept, TrainUnit& unit) {
  DataSet& data = unit.data;
  unit.start_statistics.targets = kept;
  data.y_standardize = data.y_standardize || !kept.means.empty();
  require_means(kept, data.y_standardize ? data.train.y.value().shape.channels : 0, "y_standardize");
}

// Statistics that come out as the model's leave the unit as it is.
void take_statistics_that_differ(const Json& typed, const std::string& start, const ModelMetadata& earlier,
                                 TrainUnit& unit) {
  const auto differs = [&](const Standardization& kept, const Standardization& own, const std::string& key) {
    if (kept == own) return false;
    if (kept.means.empty() || (own.means.empty() && data_says(typed, key))) {
      throw InputError{fmt::format(
          R"(the weights of {} were trained {} "{}"; do the same, or say "statistics": false beside "from")",
          excerpt(start), kept.means.empty() ? "without" : "with", key)};
    }
    unit.notes.push_back(fmt::format(R"("{}" takes the means and deviations of {})", key, excerpt(start)));
    return true;
  };
  const TrainingStatistics own = statistics_of(unit);
  if (!begins_fresh(unit) && differs(earlier.inputs, own.inputs, "standardize"))
    take_input_statistics(earlier.inputs, unit);
  if (keeps_quantities(unit) && differs(earlier.targets, own.targets, "y_standardize"))
    take_target_statistics(earlier.targets, unit);
}

void refuse_difference(const TrainUnit& unit, const std::string& start, std::string_view difference,
                       std::string_view cure) {
  unit.edition.refuse(
      fmt::format(R"(the weights of {} were trained with {}; {}, or say "adapt": true beside "from" if that is meant)",
                  excerpt(start), difference, cure));
}

bool lies_from_zero_to_one(const Samples& samples) {
  return std::ranges::all_of(channel_ranges(samples),
                             [](const ValueRange& range) { return range.least >= 0 && range.most <= 1; });
}

void require_same_preparation(const ModelMetadata& earlier, const std::string& start, const TrainUnit& unit) {
  const ModelMetadata now = ModelMetadata::read(model_metadata(unit, {}));
  const auto scale_of = [](const ModelMetadata& model) {
    return model.was_trained_on_bytes ? 1.0F / 255 : model.input_scale.value_or(1);
  };
  // Floats from 0 to 1 are bytes that were divided beforehand.
  if (!begins_fresh(unit) && scale_of(earlier) != scale_of(now) &&
      !(earlier.was_trained_on_bytes && !now.input_scale && lies_from_zero_to_one(unit.data.train.x))) {
    refuse_difference(unit, start,
                      fmt::format("inputs times {}, and these are times {}", scale_of(earlier), scale_of(now)),
                      R"(set "scale")");
  }
  if (ends_fresh(unit)) return;
  if (earlier.target_scale.value_or(1) != now.target_scale.value_or(1)) {
    refuse_difference(unit, start, fmt::format("targets times {}", earlier.target_scale.value_or(1)),
                      R"(set "y_scale")");
  }
  const bool both_have_masks = !earlier.masks.values.empty() && !now.masks.values.empty();
  if (earlier.class_names != now.class_names || (both_have_masks && earlier.masks.values != now.masks.values))
    refuse_difference(unit, start, "other classes", R"(name the last layer in "fresh")");
}

}  // namespace

void fit_to_start(const Json& typed, const Start& start, const ModelMetadata& earlier, TrainUnit& unit) {
  if (start.keeps_statistics.value_or(false)) {
    take_input_statistics(earlier.inputs, unit);
    if (keeps_quantities(unit)) take_target_statistics(earlier.targets, unit);
  }
  if (!start.adapts) {
    require_same_preparation(earlier, start.name, unit);
    if (start.columns) require_same_columns(*start.columns, start.name, unit);
  }
  if (!start.keeps_statistics.has_value() && !unit.edition.is_first)
    take_statistics_that_differ(typed, start.name, earlier, unit);
}

void require_same_columns(const TableColumns& earlier, const std::string& start, const TrainUnit& unit) {
  if (!unit.data.columns) return;
  if (!begins_fresh(unit) && !earlier.gives_same_inputs(*unit.data.columns))
    refuse_difference(unit, start, "other columns, categories or medians", kTakeItsColumns);
  const auto headings_of = [](const TableColumns& columns) {
    std::vector<std::string> headings;
    for (const ColumnSource& target : columns.targets) headings.push_back(comparable_heading(target.heading));
    return headings;
  };
  const std::vector<std::string> before = headings_of(earlier);
  const std::vector<std::string> now = headings_of(*unit.data.columns);
  if (!ends_fresh(unit) && before != now && std::is_permutation(before.begin(), before.end(), now.begin(), now.end()))
    refuse_difference(unit, start, "the targets in another order", R"(give that order in "label")");
}

}  // namespace burro
