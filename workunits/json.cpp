#include "workunits/json.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/errors.h"

namespace burro {
namespace {

constexpr int kWrongType = 302;

// A callback of Json::parse() could limit the depth too, but makes a list of n objects take n^2 steps.
class DepthLimit final : public nlohmann::json_sax<Json> {
 public:
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool key(string_t& /*value*/) override { return true; }
  bool start_object(std::size_t size) override { return start_array(size); }
  bool end_object() override { return end_array(); }
  bool end_array() override { return depth_-- > 0; }

  bool start_array(std::size_t /*size*/) override {
    if (++depth_ > kMaxJsonDepth) throw InputError{fmt::format("it is nested more than {} deep", kMaxJsonDepth)};
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& /*error*/) override {
    throw InputError{fmt::format("it is not valid JSON at byte {}", position)};
  }

 private:
  std::size_t depth_ = 0;
};

}  // namespace

Json parse_stored_json(std::string_view text) {
  DepthLimit limit;
  Json::sax_parse(text, &limit);
  return Json::parse(text);
}

const Json& list_in(const Json& value) {
  if (!value.is_array()) throw Json::type_error::create(kWrongType, "a list was expected", nullptr);
  return value;
}

std::uint64_t natural_in(const Json& value) {
  if (!value.is_number_unsigned()) throw Json::type_error::create(kWrongType, "a whole number was expected", nullptr);
  return value.get<std::uint64_t>();
}

}  // namespace burro
