// Judges a result that may come from a stranger.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "kernels/device/target.h"
#include "support/text.h"
#include "workunits/result.h"
#include "workunits/result_file.h"

namespace burro {

// Says what is wrong with a result.
struct WrongResult : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require_claim(bool holds, const std::string& complaint) {
  if (!holds) throw WrongResult{complaint};
}

// Recomputes so many parts of a checked result, chosen by the system's own randomness, and says which. Throws a
// WrongResult. It keeps its device ready from one call to the next.
using Audit = std::function<std::string(const Json& result, std::uint64_t parts)>;

// For the results of one kind of unit.
struct Checker {
  std::string (*check_fields)(const Json& result, const ResultFiles& files);
  Audit (*make_audit)(const Target& target) = nullptr;
  // For two checked results of one unit, as in "in epoch 3".
  std::string (*first_difference)(const Json& one, const Json& other) = nullptr;

  // Checks all that needs no search or training, and says what that was. Throws a WrongResult.
  std::string check(const Json& result, const std::string& text, const ResultFiles& files) const try {
    std::string checked = check_fields(result, files);
    require_claim(text == result_text(result.at("unit"), result), "its bytes are not laid out as Burro writes them");
    return checked;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw WrongResult{"a field is missing or has the wrong type: " + excerpt(message.substr(message.find("] ") + 2))};
  } catch (const InputError& error) {
    throw WrongResult{error.what()};
  }

  // Throws an InputError if results of this kind have no parts that can be recomputed.
  [[nodiscard]] Audit audit_on(const Target& target) const {
    if (make_audit == nullptr) {
      throw InputError{"this kind of result cannot be audited in parts; run its unit again, and compare the bytes"};
    }
    return make_audit(target);
  }
};

}  // namespace burro
