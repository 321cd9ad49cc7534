// A text's bytes, or a corpus's tokens, cut into samples for a language model. Each target is the token after its
// input.
#pragma once

#include "workunits/data/data_options.h"
#include "workunits/data/data_set.h"

namespace burro {

inline constexpr std::uint64_t kMaxTextBytes = std::uint64_t{1} << 30;

// In UTF-8, unless the options say otherwise. Refuses what is no text.
std::string bytes_of_text(InputFile& file, const CsvOptions& options);

DataSet read_sequence_data(const DataOptions& options, const DataNeeds& needs, const Locate& locate);

}  // namespace burro
