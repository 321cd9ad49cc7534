// Judges a result that may come from a stranger.
#pragma once

#include <stdexcept>

#include "kernels/opencl/target.h"
#include "workunits/result_file.h"

namespace burro {

// Says what is wrong with a result.
struct WrongResult : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require_claim(bool holds, const std::string& complaint) {
  if (!holds) throw WrongResult{complaint};
}

// For the results of one kind of unit.
struct Checker {
  std::string (*check_fields)(const Json& result, const ResultFiles& files);
  std::string (*recompute_parts)(const Json& result, std::uint64_t parts, const Target& target) = nullptr;

  // Checks all that needs no search or training, and says what that was. Throws a WrongResult.
  std::string check(const Json& result, const std::string& text, const ResultFiles& files) const;
  // Recomputes so many parts of a checked result, chosen by the system's own randomness, and says which. Throws a
  // WrongResult, or an InputError if results of this kind have no such parts.
  [[nodiscard]] std::string audit(const Json& result, std::uint64_t parts, const Target& target) const;
};

}  // namespace burro
