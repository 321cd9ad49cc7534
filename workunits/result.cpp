#include "workunits/result.h"

#include <nlohmann/json.hpp>

#include "support/sha256.h"

namespace burro {

std::string unit_digest(const Json& canonical_unit) { return sha256(canonical_unit.dump()); }

std::string result_text(const Json& canonical_unit, Json answer) {
  answer["format"] = kResultFormat;
  answer["unit"] = canonical_unit;
  return answer.dump(1) + "\n";
}

}  // namespace burro
