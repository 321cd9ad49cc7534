#include "workunits/data/value_checks.h"

#include <fmt/core.h>

#include "support/log.h"
#include "support/text.h"

namespace burro {
namespace {

// A list of numbers has a range for each. An image has one for all its values.
std::vector<ValueRange> ranges_of(const Array& array) {
  if (!array.ranges.empty()) return array.ranges;
  std::vector<ValueRange> ranges(array.extents.size() > 1 ? 1 : array.sample_size());
  for (std::uint64_t at = 0; at < array.count * array.sample_size();) {
    for (ValueRange& range : ranges) range.add(array.value(at++));
  }
  return ranges;
}

std::string name_of_value(const Array& array, std::size_t index) {
  if (!array.value_names.empty()) return array.value_names[index];
  return array.extents.size() == 1 ? fmt::format("value {}", index + 1) : "the array";
}

void warn_of_small_bytes(const Array& array, const ValueTreatment& treatment) {
  constexpr int kSmall = 16;
  if (!treatment.divides_bytes || treatment.standardizes) return;
  if (std::any_of(array.bytes.begin(), array.bytes.end(), [](int byte) { return byte > kSmall; })) return;
  log::warning(R"({}: its bytes are divided by 255, though none is above {}; "{}scale": 1 takes them as they are)",
               array.file, *std::max_element(array.bytes.begin(), array.bytes.end()), treatment.prefix);
}

}  // namespace

void warn_of_lost_values(const Array& array, const ValueTreatment& treatment) {
  if (!array.bytes.empty() && treatment.scale == 1) return warn_of_small_bytes(array, treatment);
  constexpr double kTiny = 0x1p-32;  // 256 times the floor
  constexpr double kHuge = 0x1p40;   // twice the largest deviation that standardising undoes
  std::vector<std::string> coarse;
  std::vector<std::string> tiny;
  std::vector<std::string> huge;
  for (std::size_t i = 0; const ValueRange& range : ranges_of(array)) {
    // In an array the values were rounded on reading, so different ones may have become one.
    const bool may_be_merged =
        array.ranges.empty() && array.count > 1 && range.width() == 0 && range.magnitude() >= 0x1p24;
    if (may_be_merged || is_too_fine_for_fp32(range)) {
      coarse.push_back(name_of_value(array, i));
    } else if (range.width() > 0 && range.width() * treatment.scale < kTiny) {
      tiny.push_back(name_of_value(array, i));
    } else if (range.width() * treatment.scale > kHuge) {
      huge.push_back(name_of_value(array, i));
    }
    ++i;
  }
  if (!coarse.empty()) {
    log::warning("{}: fp32 can hardly tell apart the values of {}, which vary too little for their size; {}",
                 array.file, listed(coarse),
                 array.rows.empty() || !treatment.prefix.empty() ? "subtract a constant from them"
                                                                 : R"("rebase" counts a column from its first value)");
  }
  if (!tiny.empty()) {
    log::warning(
        R"({}: {} spans less than 2e-10, and values below 9e-13 count as 0 even if they are standardised; raise "{}scale")",
        array.file, listed(tiny), treatment.prefix);
  }
  if (!huge.empty()) {
    log::warning(R"({}: {} spans more than 1e12, which is too much to train on or to standardise; lower "{}scale")",
                 array.file, listed(huge), treatment.prefix);
  }
}

std::vector<ValueRange> channel_ranges(const Samples& samples) {
  std::vector<ValueRange> ranges(samples.shape.channels);
  for (std::uint64_t at = 0; at < samples.count * samples.shape.size();) {
    for (ValueRange& range : ranges) {
      for (std::uint64_t pixel = 0; pixel < samples.shape.pixels(); ++pixel) range.add(samples.value(at++));
    }
  }
  return ranges;
}

}  // namespace burro
