// A table's categories, kept as one number for each cell. In full, each takes as many values as its column has
// categories.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace burro {

// The other values of the samples, the dense ones, lie apart, as bytes or floats.
struct OneHots {
  static constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

  // Where one of a sample's values comes from: a column of categories, or a dense value.
  struct Source {
    bool is_category = false;
    std::uint32_t index = 0;
  };

  std::vector<Source> sources;  // for each value of a sample; none if all are dense
  std::uint32_t columns = 0;
  std::vector<std::uint32_t> dense_places;  // of each dense value within a sample
  std::vector<std::uint32_t> places;        // for each sample and column, which value is hot; kNone if all are 0
  float hot = 1;                            // among floats. Among bytes it is the byte 1.

  [[nodiscard]] bool empty() const { return sources.empty(); }
  [[nodiscard]] bool is_category(std::size_t place) const { return !empty() && sources[place].is_category; }

  // For each value of a sample, in how many samples it is hot.
  [[nodiscard]] std::vector<std::uint64_t> counts() const {
    std::vector<std::uint64_t> counts(sources.size());
    for (const std::uint32_t place : places) {
      if (place != kNone) ++counts[place];
    }
    return counts;
  }

  // `index` counts the values of all samples in full.
  template <typename Value>
  [[nodiscard]] Value at(const std::vector<Value>& dense, std::uint64_t index) const {
    if (empty()) return dense[index];
    const std::uint64_t sample = index / sources.size();
    const std::uint64_t place = index % sources.size();
    const Source source = sources[place];
    if (!source.is_category) return dense[sample * dense_places.size() + source.index];
    return places[sample * columns + source.index] == place ? hot_as<Value>() : Value{};
  }

  template <typename Value>
  [[nodiscard]] std::vector<Value> sample_in_full(const std::vector<Value>& dense, std::uint64_t sample) const {
    std::vector<Value> values(sources.size());
    for (std::size_t i = 0; i < dense_places.size(); ++i)
      values[dense_places[i]] = dense[sample * dense_places.size() + i];
    for (const std::uint32_t place : std::span{places}.subspan(sample * columns, columns)) {
      if (place != kNone) values[place] = hot_as<Value>();
    }
    return values;
  }

 private:
  template <typename Value>
  [[nodiscard]] Value hot_as() const {
    return sizeof(Value) == 1 ? 1 : static_cast<Value>(hot);
  }
};

}  // namespace burro
