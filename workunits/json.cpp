#include "workunits/json.h"

#include <nlohmann/json.hpp>

namespace burro {

std::uint64_t natural_in(const Json& value) {
  constexpr int kWrongType = 302;
  if (!value.is_number_unsigned()) throw Json::type_error::create(kWrongType, "a whole number was expected", nullptr);
  return value.get<std::uint64_t>();
}

}  // namespace burro
