// Reads the words and numbers of one layer's text. Spaces may stand between them, but not inside them.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <string>
#include <string_view>

#include "nn/graph/limits.h"
#include "nn/graph/shape.h"
#include "support/errors.h"
#include "support/text.h"

namespace burro::nn {

// The one fraction that some layers take: "drop{p=0.3}" or "drop0.3".
struct AmountOption {
  std::string_view key;  // empty if the layer takes none
  float preset = 0;
  float most = 0;
};

inline std::string extent_text(Extent extent) {
  return extent.height == extent.width ? std::to_string(extent.height)
                                       : fmt::format("{}x{}", extent.height, extent.width);
}

// Each failure is an InputError with the cause.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_{text} { skip(0); }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool at_number() const { return rest_.find_first_of("0123456789.") == 0; }

  bool take(char sign) {
    if (!rest_.starts_with(sign)) return false;
    skip(1);
    return true;
  }

  void expect(char sign) {
    if (!take(sign)) refuse(fmt::format("\"{}\"", sign));
  }

  std::string_view word() {
    const std::string_view letters = rest_.substr(0, rest_.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
    skip(letters.size());
    return letters;
  }

  std::uint32_t whole(std::string_view what, std::uint32_t least, std::uint32_t most) {
    std::uint32_t number = 0;
    if (!read(what, number) || number < least || number > most) {
      throw InputError{fmt::format("{} must be from {} to {}", what, least, most)};
    }
    return number;
  }

  // "3" or "3x5"
  Extent extent(std::string_view what, std::uint32_t least, std::uint32_t most) {
    const std::uint32_t height = whole(what, least, most);
    return {height, take('x') ? whole(what, least, most) : height};
  }

  float amount(const AmountOption& option) {
    float number = 0;
    if (!read(option.key, number) || !(number == 0 || (number >= kLeastSetting && number <= option.most))) {
      throw InputError{fmt::format("{} must be 0, or from {} to {}", option.key, kLeastSetting,
                                   option.most == kLargestBelowOne ? "below 1" : fmt::format("{}", option.most))};
    }
    return number == 0 ? 0 : number;  // never -0
  }

  float fraction(std::string_view what, float least, float most) {
    float number = 0;
    if (!read(what, number) || !(number >= least && number <= most))
      throw InputError{fmt::format("{} must be from {} to {}", what, least, most)};
    return number;
  }

  [[nodiscard]] bool was_given(std::string_view setting) const { return given_.contains(setting); }
  // Notes that the text gives this setting. False if it has done so before.
  bool is_first(std::string_view setting) { return given_.insert(setting).second; }

  [[noreturn]] void refuse(std::string_view expected) const {
    throw InputError{fmt::format("expected {}, but found {}", expected, at_end() ? "nothing" : excerpt(rest_))};
  }

 protected:
  // False if the number does not fit.
  template <typename Number>
  bool read(std::string_view what, Number& number) {
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error == std::errc::invalid_argument) refuse(fmt::format("a number for {}", what));
    skip(end - rest_.data());
    return error == std::errc{};
  }

  void skip(std::size_t length) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n", length), rest_.size()));
  }

  std::string_view rest_;
  std::set<std::string_view> given_;
};

}  // namespace burro::nn
