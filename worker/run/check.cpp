#include "worker/run/check.h"

#include <nlohmann/json.hpp>

#include "support/text.h"
#include "workunits/result.h"

namespace burro {

std::string Checker::check(const Json& result, const std::string& text, const ResultFiles& files) const try {
  std::string checked = check_fields(result, files);
  require_claim(text == result_text(result.at("unit"), result), "its bytes are not laid out as Burro writes them");
  return checked;
} catch (const Json::exception& error) {
  const std::string_view message = error.what();
  throw WrongResult{"a field is missing or has the wrong type: " + excerpt(message.substr(message.find("] ") + 2))};
} catch (const InputError& error) {
  throw WrongResult{error.what()};
}

std::string Checker::audit(const Json& result, std::uint64_t parts, const Target& target) const {
  if (recompute_parts == nullptr) {
    throw InputError{"this kind of result cannot be audited in parts; run its unit again, and compare the bytes"};
  }
  return recompute_parts(result, parts, target);
}

}  // namespace burro
