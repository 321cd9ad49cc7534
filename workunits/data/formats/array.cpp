#include "workunits/data/formats/array.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "nn/graph/shape.h"
#include "support/errors.h"
#include "support/text.h"

namespace burro {
namespace {

template <typename Value>
void to_row_major(const Array& array, std::vector<Value>& values) {
  if (values.empty()) return;
  const std::uint64_t size = array.sample_size();
  std::vector<Value> ordered(values.size());
  for (std::uint64_t from = 0; from < size; ++from) {
    std::uint64_t to = 0;
    std::uint64_t rest = from;
    for (const std::uint64_t extent : array.extents) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    for (std::uint64_t i = 0; i < array.count; ++i) ordered[i * size + to] = values[from * array.count + i];
  }
  values = std::move(ordered);
}

template <typename Value>
void keep_parts(std::vector<Value>& values, const std::vector<bool>& keeps) {
  const std::size_t size = values.size() / keeps.size();
  std::size_t kept = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (keeps[i / size]) std::swap(values[kept++], values[i]);
  }
  values.resize(kept);
}

// `first` counts the values before the block.
void add_to_ranges(std::string_view block, ElementType type, std::uint64_t first, bool column_major, Array& array) {
  for (std::uint64_t at = 0, index = first; at < block.size(); at += type.size, ++index) {
    const std::uint64_t place = (column_major ? index / array.count : index) % array.ranges.size();
    array.ranges[place].add(wide_element(block.substr(at, type.size), type));
  }
}

void require_finite(const Array& array) {
  const std::size_t index = first_not_finite(array.all_floats());
  if (index == array.all_floats().size()) return;
  array.fail_at(index / array.sample_size(),
                fmt::format("value {} is {}", index % array.sample_size() + 1,
                            std::isnan(array.value(index)) ? "NaN" : "infinite, or too large for fp32"));
}

// Leaves a file of the wrong length to the reader, which names the fault.
bool map_values(const InputFile& file, ElementType type, Array& array) {
  const std::uint64_t values = array.count * array.sample_size();
  const bool are_floats = type == ElementType{ElementType::Kind::kFloat, sizeof(float), std::endian::native};
  if (!(type.is_byte() || are_floats) || values * type.size < kLeastMappedBytes || file.position() % type.size != 0)
    return false;
  const std::shared_ptr<const MappedFile> mapped = file.mapped();
  if (!mapped || mapped->bytes().size() != file.position() + values * type.size) return false;
  const char* first = mapped->bytes().data() + file.position();
  array.mapped = {mapped,
                  {reinterpret_cast<const std::uint8_t*>(first), are_floats ? 0 : values},
                  {reinterpret_cast<const float*>(first), are_floats ? values : 0}};
  return true;
}

}  // namespace

std::string Array::place(std::uint64_t sample) const {
  return rows.empty() ? fmt::format("{}, record {}", file, sample + 1) : fmt::format("{}, row {}", file, rows[sample]);
}

std::string Array::shape_text() const {
  return fmt::format("({}{}{})", count, extents.empty() ? "" : ", ", fmt::join(extents, ", "));
}

void Array::load() {
  if (!mapped.file) return;
  bytes.assign(mapped.bytes.begin(), mapped.bytes.end());
  floats.assign(mapped.floats.begin(), mapped.floats.end());
  mapped = {};
}

void Array::append(Array other) {
  if (other.extents != extents)
    other.fail(fmt::format("the array is {}, so its samples are unlike those of {}", other.shape_text(), file));
  if (other.bytes.empty() != bytes.empty() || other.words.empty() != words.empty())
    other.fail(fmt::format("its values are of another type than those of {}; save both with one dtype", file));
  if ((count += other.count) > kMaxSamples) other.fail(fmt::format("the limit is {} samples in all", kMaxSamples));
  bytes.insert(bytes.end(), other.bytes.begin(), other.bytes.end());
  floats.insert(floats.end(), other.floats.begin(), other.floats.end());
  std::ranges::move(other.words, std::back_inserter(words));
  if (other.ranges.size() != ranges.size()) ranges.clear();
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    for (const double end : {other.ranges[i].least, other.ranges[i].most}) ranges[i].add(end);
  }
}

void Array::unpack() {
  if (one_hots.empty()) return;
  std::vector<float> all;
  for (std::uint64_t sample = 0; sample < count; ++sample)
    std::ranges::copy(one_hots.sample_in_full(floats, sample), std::back_inserter(all));
  floats = std::move(all);
  one_hots = {};
}

void Array::keep_samples(const std::vector<bool>& keeps) {
  load();
  keep_parts(bytes, keeps);
  keep_parts(floats, keeps);
  keep_parts(words, keeps);
  keep_parts(rows, keeps);
  count = std::count(keeps.begin(), keeps.end(), true);
}

void Array::fail(std::string_view cause) const { throw InputError{fmt::format("{}: {}", file, cause)}; }

void Array::fail_at(std::uint64_t sample, std::string_view cause) const {
  throw InputError{fmt::format("{}: {}", place(sample), cause)};
}

Array declared_array(const InputFile& file, const Extents& shape, std::uint64_t element_size) {
  if (shape.empty() || shape.size() > 4) {
    file.fail(fmt::format("the array has {} dimensions; it must be (N), (N, features), (N, H, W) or (N, C, H, W)",
                          shape.size()));
  }
  Array array{.file = file.name(), .count = shape[0], .extents = {shape.begin() + 1, shape.end()}};
  const auto refuse = [&](const std::string& cause) {
    file.fail(fmt::format("the header gives the shape {}, {}", array.shape_text(), cause));
  };
  const std::uint64_t values = element_count(shape);
  if (values == 0) refuse("which holds no values");
  if (array.count > kMaxSamples) refuse(fmt::format("but the limit is {} samples", kMaxSamples));
  if (array.sample_size() > kMaxSampleSize) {
    refuse(fmt::format("but the limit is {} values in a sample", kMaxSampleSize));
  }
  if (values > file.most_bytes() / element_size) refuse("but the file is too short for that");
  return array;
}

void read_values(InputFile& file, ElementType type, bool column_major, Mapping mapping, Array& array) {
  constexpr std::uint64_t kBlock = 1 << 18;
  if (mapping == Mapping::kIfLarge && !column_major && map_values(file, type, array)) return require_finite(array);
  const bool are_bytes = type.is_byte();
  const std::uint64_t values = array.count * array.sample_size();
  const std::uint64_t memory = values * (are_bytes ? 1 : sizeof(float));
  if (memory > kMaxArrayBytes) {
    file.fail(fmt::format("the array takes {}; the limit is {}", format_bytes(memory), format_bytes(kMaxArrayBytes)));
  }
  // Reserved pages cost nothing until they are filled.
  array.bytes.reserve(are_bytes ? values : 0);
  array.floats.reserve(are_bytes ? 0 : values);
  if (type.has_more_digits_than_fp32()) array.ranges.resize(array.extents.size() > 1 ? 1 : array.sample_size());
  for (std::uint64_t done = 0; done < values; done += kBlock) {
    const std::size_t wanted = std::min(kBlock, values - done) * type.size;
    const std::string block = file.read(wanted);
    if (block.size() < wanted) {
      file.fail(fmt::format("the file is too short: it ends in record {} of {}",
                            (done + block.size() / type.size) / array.sample_size() + 1, array.count));
    }
    if (are_bytes) {
      array.bytes.insert(array.bytes.end(), block.begin(), block.end());
    } else {
      append_floats(block, type, array.floats);
    }
    if (!array.ranges.empty()) add_to_ranges(block, type, done, column_major, array);
  }
  file.require_end();
  if (column_major) {
    to_row_major(array, array.bytes);
    to_row_major(array, array.floats);
  }
  require_finite(array);
}

}  // namespace burro
