// A file's bytes as samples for a language model. Each target is the byte after its input.
#pragma once

#include "workunits/data/data_options.h"
#include "workunits/data/data_set.h"

namespace burro {

inline constexpr std::uint64_t kMaxTextBytes = std::uint64_t{1} << 30;

DataSet read_text_data(const DataOptions& options, const DataNeeds& needs, const Locate& locate);

}  // namespace burro
