#pragma once

#include "support/errors.h"

namespace burro::server {

// Something that we stored is damaged or lost.
struct DamageError : DiskError {
  // Reads: "cannot use campaigns.sqlite: the row with campaign "1" and number "7" is damaged"
  DamageError(const std::filesystem::path& path, const std::string& finding) : DiskError{"use", path, finding} {}
};

}  // namespace burro::server
