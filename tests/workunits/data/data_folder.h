#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/harness/temporary_folder.h"
#include "workunits/data/data_set.h"

namespace burro::test {

inline constexpr DataNeeds kLabels{.are_labels = true};
inline constexpr DataNeeds kTargets{.are_labels = false};

// `keys` are those of `data` without the braces, with ' for each ". The file named "x" is always the value of "x".
class DataFolder : public TemporaryFolder {
 public:
  [[nodiscard]] DataSet load(const DataNeeds& needs, const std::string& keys = "") const;
  // With ' for each ", too.
  [[nodiscard]] std::string canonical(const DataNeeds& needs, const std::string& keys = "") const;
  // The InputError's message, likewise; empty if there is none.
  [[nodiscard]] std::string refusal(const DataNeeds& needs, const std::string& keys = "") const;
};

std::vector<float> values_of(const Samples& samples);

// A gzip file of one stored block, so at most 65,535 bytes.
std::string gzipped(std::string_view bytes);

}  // namespace burro::test
