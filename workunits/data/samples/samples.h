// Samples in the one form that training and predicting take, and what a net and its loss ask of them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nn/graph/shape.h"
#include "workunits/data/formats/array.h"
#include "workunits/data/tokens/corpus.h"
#include "workunits/edition.h"

namespace burro {

inline constexpr std::uint32_t kMaxClasses = 1 << 14;
inline constexpr std::uint64_t kMaxMeansOfColumns = 1 << 18;  // a model keeps one for each value of a sample

enum class Layout : std::uint8_t { kChannelsFirst, kChannelsLast };

// Samples lie one after another, each in the order channel, row, column. Every value is finite.
struct Samples {
  Shape shape;
  std::uint64_t count = 0;
  // At most one of `floats` and `bytes` is filled. Bytes stay bytes, to save memory: byte b stands for levels[b].
  std::vector<float> floats;
  std::vector<std::uint8_t> bytes;
  std::array<float, 256> levels{};
  OneHots one_hots;  // of a table; `floats` and `bytes` then lack those values
  // In place of `floats` and `bytes`, the values may stay in an array's file. They are scaled and moved as they are
  // read.
  MappedValues mapped;
  float mapped_scale = 1;
  Layout mapped_layout = Layout::kChannelsFirst;
  // Or they are tokens of a corpus, from `first_token` on, and count as floats.
  std::shared_ptr<const Corpus> corpus;
  std::uint64_t first_token = 0;

  [[nodiscard]] bool are_bytes() const { return !bytes.empty() || !mapped.bytes.empty(); }
  [[nodiscard]] bool are_on_disk() const { return mapped.file || corpus; }
  [[nodiscard]] float value(std::uint64_t index) const {
    if (are_on_disk()) return value_on_disk(index);
    return bytes.empty() ? one_hots.at(floats, index) : levels[one_hots.at(bytes, index)];
  }
  [[nodiscard]] float value_on_disk(std::uint64_t index) const;
  // What a 1 in the file has become.
  [[nodiscard]] float value_of_one() const { return are_bytes() ? levels[1] : one_hots.hot; }
  // False for samples that have only a shape and a count, or only some of their shards.
  [[nodiscard]] bool has_values() const {
    return corpus ? corpus->is_whole() : mapped.file || !as_bytes().empty() || !one_hots.empty();
  }
  // Appends a sample in full, as floats or as bytes.
  void append_sample(std::uint64_t sample, std::vector<std::byte>& batch) const;
  // Throws an InputError if the samples' file has changed.
  void append_samples(std::span<const std::uint32_t> samples, std::vector<std::byte>& batch) const;
  // Those in memory, without the one-hot values.
  [[nodiscard]] std::span<const std::byte> as_bytes() const {
    return bytes.empty() ? std::as_bytes(std::span{floats}) : std::as_bytes(std::span{bytes});
  }
};

struct Split {
  Samples x;
  // A label is the number of its class; a sample's only one is a float. Without y, the target is x.
  std::optional<Samples> y;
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

// Which of the inputs share a mean and a deviation, if they are standardised.
enum class Pooling : std::uint8_t {
  kChannels,
  kNumbers,  // likewise, but a channel that only tells yes from no becomes 1 and 0
  kRows,     // of each channel
  kColumns,
};

}  // namespace burro
