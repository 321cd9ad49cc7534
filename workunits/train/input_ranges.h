// The range of each channel of a net's inputs in training. A run keeps it as ranges.json, for predictions.
#pragma once

#include <filesystem>

#include "workunits/data/samples/range_check.h"

namespace burro {

inline constexpr std::string_view kRangesName = "ranges.json";

// The ranges are those after `scale`, and before standardising.
std::string ranges_json_text(const Samples& samples);
// Throws an InputError that names the file.
std::vector<TrainedRange> read_ranges(const std::filesystem::path& path);

}  // namespace burro
