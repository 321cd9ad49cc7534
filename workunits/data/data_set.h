// The samples that a training unit names: read, checked, and put in one form.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "workunits/data/csv/table_columns.h"
#include "workunits/data/holdout/holdout.h"
#include "workunits/data/samples/samples.h"
#include "workunits/json.h"
#include "workunits/locate.h"

namespace burro {

// These fields tell one data set from another. An option that changes nothing is left out.
struct DataIdentity {
  std::map<std::string, std::string> digests;  // by key, such as "x" and "test_y". A corpus has its own.
  std::vector<std::uint32_t> shape;
  bool is_channels_last = false;
  std::optional<float> scale;
  std::optional<float> y_scale;
};

// A mean and a deviation for each channel of the inputs, if "standardize" gives them.
struct GivenStatistics {
  std::vector<float> means;
  std::vector<float> deviations;
};

struct DataSet {
  Split train;
  std::optional<Split> test;             // its shapes are those of `train`
  std::optional<Split> given_holdout;    // likewise; it stands in place of `holdout`
  std::vector<std::string> class_names;  // by number, if the labels are words
  Highest highest_label;                 // of all splits
  Highest highest_token;
  std::uint32_t context = 0;  // the length of a sample, if the samples are cut from a text or a corpus
  Holdout holdout;            // if there is one, `train` has at least two samples, and one for each fold
  bool standardize = false;
  bool y_standardize = false;
  std::optional<TableColumns> columns;  // if the inputs come from a table
  DataIdentity identity;
  Pooling pooling = Pooling::kChannels;
  bool has_ignored_labels = false;
  GivenStatistics given;

  // The inputs' standardisation has this many means. Each serves an equal run of a sample's values.
  [[nodiscard]] std::uint64_t mean_count() const;
  // Draws the holdout, which must be done again if `holdout.fold` changes. Throws an InputError if none will do.
  void settle_holdout(std::uint64_t unit_seed, const DataNeeds& needs);
  // Of `train`, so it holds nothing out if the holdout is given.
  [[nodiscard]] Partition partition(std::uint64_t unit_seed) const;
  [[nodiscard]] bool has_holdout() const { return given_holdout || holdout.exists(); }
  [[nodiscard]] const Split& split_with_holdout() const { return given_holdout ? *given_holdout : train; }
  [[nodiscard]] std::uint64_t training_count() const { return train.x.count - holdout.count_of(train.x.count); }
  [[nodiscard]] std::uint64_t held_out_count() const {
    return given_holdout ? given_holdout->x.count : holdout.count_of(train.x.count);
  }
  [[nodiscard]] bool is_text() const { return context != 0 && !train.x.corpus; }
  // The inputs and targets of each split.
  [[nodiscard]] std::vector<const Samples*> all_samples() const;
  // 0 without labels.
  [[nodiscard]] std::uint32_t classes() const { return highest_label.place.empty() ? 0 : highest_label.number + 1; }
  // Meaningful only if `y` holds labels.
  [[nodiscard]] bool labels_positions() const { return train.y && train.y->shape.pixels() > 1; }

  // `data` is the value of the unit's key of that name. Throws an InputError that names the file and the record.
  static DataSet load(const Json& data, const DataNeeds& needs, const Locate& locate);
  // Returns the value of "data" with defaults left out, and each file replaced by its digest.
  [[nodiscard]] Json canonical() const;
};

}  // namespace burro
