#pragma once

#include <cstdint>
#include <filesystem>

#include "workunits/json.h"

namespace burro {

inline constexpr std::uint64_t kMaxUnitBytes = 1 << 20;

// Reads the JSON object of a unit file, or of a name that stands for a unit if there is no such file.
// Throws an InputError with the cause; the caller adds the path.
Json read_unit_file(const std::filesystem::path& path);

}  // namespace burro
