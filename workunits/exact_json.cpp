#include "workunits/exact_json.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "support/errors.h"
#include "support/text.h"

namespace burro {
namespace {

// JSON text has no binary values, so that type is free to hold the text of a number.
class ExactBuilder final : public nlohmann::json_sax<Json> {
 public:
  explicit ExactBuilder(Json& root) : slot_{&root} {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t /*rounded*/, const string_t& text) override {
    return add(Json::binary({text.begin(), text.end()}));
  }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& text) override {
    const std::string name = lower_case(trimmed(text));
    if (open_.back()->contains(name)) throw InputError{fmt::format("the key {} appears twice", excerpt(name))};
    slot_ = &(*open_.back())[name];
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& token, const Json::exception& error) override {
    constexpr int kBeyondDouble = 406;
    if (error.id == kBeyondDouble) {
      throw InputError{
          fmt::format("the number {} is too large; no limit is higher than a search's 2^512", excerpt(token))};
    }
    constexpr std::size_t kLongest = 240;
    const std::string_view message = error.what();
    throw InputError{fmt::format("not valid UTF-8 JSON: {}", message.substr(message.find("] ") + 2, kLongest))};
  }

 private:
  bool add(Json value) {
    if (!open_.empty() && open_.back()->is_array()) slot_ = &open_.back()->emplace_back();
    *slot_ = std::move(value);
    return true;
  }

  bool open(Json container) {
    if (open_.size() == kMaxJsonDepth) throw InputError{fmt::format("nested more than {} deep", kMaxJsonDepth)};
    add(std::move(container));
    open_.push_back(slot_);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Json* slot_;  // where the next value goes, or the last one went
  std::vector<Json*> open_;
};

}  // namespace

Json parse_exact_json(std::string_view text) {
  Json root;
  ExactBuilder builder{root};
  Json::sax_parse(text, &builder, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return root;
}

std::optional<std::string> number_text(const Json& value) {
  if (value.is_binary()) return std::string{value.get_binary().begin(), value.get_binary().end()};
  if (value.is_number()) return value.dump();
  return std::nullopt;
}

std::string exact_json_text(const Json& value) {
  if (!value.is_structured()) return number_text(value).value_or(value.dump());
  std::string members;
  for (auto member = value.begin(); member != value.end(); ++member) {
    members += fmt::format("{}{}{}", members.empty() ? "" : ", ",
                           value.is_object() ? Json(member.key()).dump() + ": " : "", exact_json_text(*member));
  }
  return value.is_object() ? fmt::format("{{{}}}", members) : fmt::format("[{}]", members);
}

}  // namespace burro
