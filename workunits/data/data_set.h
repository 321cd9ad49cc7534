// The samples that a training unit names: read, checked, and put in one form.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nn/graph/shape.h"
#include "workunits/data/holdout.h"
#include "workunits/data/one_hots.h"
#include "workunits/data/table_columns.h"
#include "workunits/edition.h"
#include "workunits/json.h"
#include "workunits/locate.h"

namespace burro {

inline constexpr std::uint64_t kMaxSamples = std::uint64_t{1} << 30;
inline constexpr std::uint32_t kMaxClasses = 1 << 14;
inline constexpr std::uint64_t kMaxMeansOfColumns = 1 << 18;  // a model keeps one for each value of a sample

// Samples lie one after another, each in the order channel, row, column. Every value is finite.
struct Samples {
  Shape shape;
  std::uint64_t count = 0;
  // At most one of `floats` and `bytes` is filled. Bytes stay bytes, to save memory: byte b stands for levels[b].
  std::vector<float> floats;
  std::vector<std::uint8_t> bytes;
  std::array<float, 256> levels{};
  OneHots one_hots;  // of a table; `floats` and `bytes` then lack those values

  [[nodiscard]] float value(std::uint64_t index) const {
    return bytes.empty() ? one_hots.at(floats, index) : levels[one_hots.at(bytes, index)];
  }
  // What a 1 in the file has become.
  [[nodiscard]] float value_of_one() const { return bytes.empty() ? one_hots.hot : levels[1]; }
  // False for samples that have only a shape and a count.
  [[nodiscard]] bool has_values() const { return !as_bytes().empty() || !one_hots.empty(); }
  // Appends a sample in full, as floats or as bytes.
  void append_sample(std::uint64_t sample, std::vector<std::byte>& batch) const;
  // Without the one-hot values.
  [[nodiscard]] std::span<const std::byte> as_bytes() const {
    return bytes.empty() ? std::as_bytes(std::span{floats}) : std::as_bytes(std::span{bytes});
  }
};

struct Split {
  Samples x;
  std::optional<Samples>
      y;  // A label is the number of its class; a sample's only one is a float. Without y, the target is x.
};

// What the net and the loss make of the files.
struct DataNeeds {
  bool are_labels = false;         // `y` holds classes, and not target values
  bool takes_tokens = false;       // `x` holds whole numbers, for an embedding
  bool keeps_positions = false;    // so `y` may have a label for each position
  bool are_probabilities = false;  // the targets lie between 0 and 1; a single one may be one of two words
  Edition edition;
  std::optional<std::int32_t> ignored_label;  // it stays that number in the samples, and is no class

  [[nodiscard]] bool may_have_words() const { return are_labels || are_probabilities; }
};

// The highest of some whole numbers, and where it stands: "train.csv, row 7".
struct Highest {
  std::uint32_t number = 0;
  std::string place;

  void raise_to(const Highest& other) {
    if (place.empty() || other.number > number) *this = other;
  }
};

// These fields tell one data set from another. An option that changes nothing is left out.
struct DataIdentity {
  std::map<std::string, std::string> digests;  // by key: "x", "y", "test_x", "test_y", "text"
  std::vector<std::uint32_t> shape;
  bool is_channels_last = false;
  std::optional<float> scale;
  std::optional<float> y_scale;
};

// Which of the inputs share a mean and a deviation, if they are standardised.
enum class Pooling : std::uint8_t {
  kChannels,
  kNumbers,  // likewise, but a channel that only tells yes from no becomes 1 and 0
  kRows,     // of each channel
  kColumns,
};

struct DataSet {
  Split train;
  std::optional<Split> test;             // its shapes are those of `train`
  std::vector<std::string> class_names;  // by number, if the labels are words
  Highest highest_label;                 // of both splits
  Highest highest_token;
  std::uint32_t context = 0;  // the bytes in a sample, if the samples are cut from a text
  Holdout holdout;            // if there is one, `train` has at least two samples, and one for each fold
  bool standardize = false;
  bool y_standardize = false;
  std::optional<TableColumns> columns;  // if the inputs come from a table
  DataIdentity identity;
  Pooling pooling = Pooling::kChannels;
  bool has_ignored_labels = false;

  // The inputs' standardisation has this many means. Each serves an equal run of a sample's values.
  [[nodiscard]] std::uint64_t mean_count() const;
  // Draws the holdout, which must be done again if `holdout.fold` changes. Throws an InputError if none will do.
  void settle_holdout(std::uint64_t unit_seed, const DataNeeds& needs);
  [[nodiscard]] Partition partition(std::uint64_t unit_seed) const;
  [[nodiscard]] std::uint64_t held_out_count() const { return holdout.count_of(train.x.count); }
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
