// An array holds the contents of a data file, before the unit's options give them a meaning.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/input_file.h"
#include "workunits/data/formats/elements.h"
#include "workunits/data/formats/one_hots.h"
#include "workunits/data/formats/value_range.h"

namespace burro {

inline constexpr std::uint64_t kMaxSamples = std::uint64_t{1} << 30;
inline constexpr std::uint64_t kMaxArrayBytes = std::uint64_t{64} << 30;  // in memory
inline constexpr std::size_t kMaxWordBytes = 256;
inline constexpr std::uint64_t kLeastMappedBytes = 64 << 20;

using Extents = std::vector<std::uint64_t>;

// The values of a large array, left in its file. With a file, either `bytes` or `floats` has the values.
struct MappedValues {
  std::shared_ptr<const MappedFile> file;
  std::span<const std::uint8_t> bytes;
  std::span<const float> floats;
};

struct Array {
  std::string file;
  std::uint64_t count = 0;  // of samples
  Extents extents;          // of one sample; none for a single number
  // Either `bytes` or `floats` is filled, in row-major order.
  std::vector<std::uint8_t> bytes;
  std::vector<float> floats;
  // Labels that came as text have one word for each sample. A float is finite unless its word is no finite number.
  std::vector<std::string> words;
  std::vector<std::uint32_t> rows;       // of each sample in a CSV file
  std::vector<std::string> value_names;  // of each value of a sample in a CSV file, such as: column 3 ("age")
  // From before the rounding to fp32, if the file has more digits: for each value of a flat sample, or else for all.
  std::vector<ValueRange> ranges;
  std::vector<std::string> headings;  // of the columns that were read, if the file has a header
  OneHots one_hots;                   // of an encoded table; `floats` then lacks those values
  MappedValues mapped;                // in place of `bytes` and `floats`

  [[nodiscard]] std::span<const std::uint8_t> all_bytes() const { return mapped.file ? mapped.bytes : bytes; }
  [[nodiscard]] std::span<const float> all_floats() const { return mapped.file ? mapped.floats : floats; }
  [[nodiscard]] std::uint64_t sample_size() const { return element_count(extents); }
  [[nodiscard]] float value(std::uint64_t index) const {
    if (!one_hots.empty()) return one_hots.at(floats, index);
    return all_bytes().empty() ? all_floats()[index] : static_cast<float>(all_bytes()[index]);
  }
  // Returns text such as "train.csv, row 7" or "x.npy, record 7", counting from 1.
  [[nodiscard]] std::string place(std::uint64_t sample) const;
  // Returns text such as "(60000, 28, 28)".
  [[nodiscard]] std::string shape_text() const;

  // Copies mapped values into memory.
  void load();
  // Appends the samples of an array from another file. Refuses it if they are of another shape or type.
  void append(Array other);
  // Moves the one-hot values into `floats`.
  void unpack();
  // Keeps the samples for which `keeps` is true.
  void keep_samples(const std::vector<bool>& keeps);

  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_at(std::uint64_t sample, std::string_view cause) const;
};

// Makes an array without values from a header's shape, which must fit the limits and the size of the file.
Array declared_array(const InputFile& file, const Extents& shape, std::uint64_t element_size);

// Whether a large file's values may stay in it, if they are plain bytes or fp32.
enum class Mapping : std::uint8_t { kNever, kIfLarge };

// Fills a declared array from the rest of the file. In `column_major` order, the first index runs fastest.
void read_values(InputFile& file, ElementType type, bool column_major, Mapping mapping, Array& array);

}  // namespace burro
