#include "workunits/result.h"

#include <array>
#include <charconv>
#include <nlohmann/json.hpp>

#include "support/sha256.h"

namespace burro {

Json float_json(float number) {
  // The double that a reader of that text gets, so that a result compares equal after it is read back.
  std::array<char, 32> text{};
  double as_read = 0;
  std::from_chars(text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr, as_read);
  return as_read;
}

std::string unit_digest(const Json& canonical_unit) { return sha256(canonical_unit.dump()); }

std::string result_text(const Json& canonical_unit, Json answer) {
  answer["format"] = kResultFormat;
  answer["unit"] = canonical_unit;
  return answer.dump(1) + "\n";
}

}  // namespace burro
