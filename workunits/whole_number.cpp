#include "workunits/whole_number.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <string>

#include "support/text.h"
#include "workunits/scanner.h"

namespace burro {
namespace {

// sum = [sign] product {sign product};  product = power {"*" power};  power = literal ["^" literal]
class ExpressionReader {
 public:
  ExpressionReader(std::string_view text, bool point_may_group) : original_{text}, point_may_group_{point_may_group} {
    if (text.size() > kMaxNumberLength) fail(fmt::format("is longer than {} characters", kMaxNumberLength));
    text_ = lower_case(text);
    // These spellings come with text pasted from Python, a web page or a spreadsheet.
    for (const auto& [typed, meant] : {std::pair{"**", "^"},
                                       {"\u00d7", "*"},
                                       {"\u2212", "-"},
                                       {"\u00a0", " "},
                                       {"\u2009", " "},
                                       {"\u202f", " "},
                                       {"\u2019", "'"}}) {
      boost::replace_all(text_, typed, meant);
    }
    text_ = trimmed(text_);
    rest_ = text_;
  }

  BigInt read() {
    BigInt sum = 0;
    for (int sign = take_sign() < 0 ? -1 : 1; sign != 0; sign = take_sign()) sum += sign * product();
    if (!rest_.empty()) fail_to_read();
    return sum;
  }

 private:
  [[noreturn]] void fail(std::string_view why) const {
    throw InputError{fmt::format("{} {}", excerpt(original_), why)};
  }
  [[noreturn]] void fail_to_read() const {
    fail(R"(is not a whole number; write it like "1000000", "1,000,000", "1e6" or "2^71 + 5")");
  }
  [[noreturn]] void fail_as_too_large() const {
    throw HugeNumberError{fmt::format("{} is larger than 2^{}", excerpt(original_), kMaxNumberBits)};
  }

  bool take_operator(std::string_view token) {
    take_any_of(rest_, " \t");
    return take(rest_, token);
  }

  int take_sign() {
    if (take_operator("-")) return -1;
    return take_operator("+") ? 1 : 0;
  }

  // Leading zeros are dropped, because Boost would take them to mean octal.
  [[nodiscard]] BigInt decimal(const std::string& digits) const {
    if (digits.empty()) fail_to_read();
    return BigInt{digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1))};
  }

  [[nodiscard]] BigInt raise(const BigInt& base, const BigInt& exponent) const {
    if (exponent > kMaxNumberBits || (BigInt{bit_length(base)} - 1) * exponent > kMaxNumberBits) fail_as_too_large();
    return pow(base, static_cast<unsigned>(exponent));
  }

  BigInt product() {
    BigInt value = power();
    while (take_operator("*")) {
      value *= power();
      if (bit_length(value) > kMaxNumberBits) fail_as_too_large();
    }
    return value;
  }

  BigInt power() {
    const BigInt base = literal();
    return take_operator("^") ? raise(base, literal()) : base;
  }

  // Groups of three digits may follow a first group of up to three, with one kind of separator.
  std::string take_grouped_digits() {
    std::string digits{take_digits(rest_)};
    const std::string separator{rest_.substr(0, 1)};
    const std::string_view tail = rest_.substr(0, rest_.find_first_not_of("0123456789."));
    const bool points = std::count(tail.begin(), tail.end(), '.') > 1;
    if (digits.empty() || digits.size() > 3 || digits[0] == '0' ||
        (separator.find_first_of(",_' ") == std::string::npos && !points)) {
      return digits;
    }
    while (rest_.starts_with(separator) && rest_.find_first_not_of("0123456789", 1) - 1 >= 3 && rest_.size() > 3) {
      take(rest_, separator);
      const std::string_view group = take_digits(rest_);
      if (group.size() != 3) fail_to_read();
      digits += group;
    }
    return digits;
  }

  BigInt literal() {
    if (take_operator("0x")) {
      const std::string digits{take_any_of(rest_, "0123456789abcdef")};
      if (digits.empty()) fail_to_read();
      return BigInt{"0x" + digits};
    }
    const std::string_view before = rest_;
    const std::string whole = take_grouped_digits();
    const std::size_t length = before.size() - rest_.size();
    const bool could_be_first_group = length <= 3;
    if (whole.size() <= 6 && whole.size() > 3 && before[length - 4] == ',' && rest_.starts_with("e")) {
      fail("could have a decimal comma or a thousands separator; write it without the comma");
    }
    const std::string fraction{take(rest_, ".") ? take_digits(rest_) : ""};
    BigInt exponent = -BigInt{fraction.size()};
    if (take(rest_, "e")) {
      const int sign = take(rest_, "-") ? -1 : 1;
      if (sign > 0) take(rest_, "+");
      exponent += sign * decimal(std::string{take_digits(rest_)});
    } else if (point_may_group_ && could_be_first_group && fraction.size() == 3) {
      fail("could have a decimal point or a thousands separator; write it without the point");
    }
    const BigInt digits = decimal(whole + fraction);
    if (exponent >= 0) return digits * raise(10, exponent);
    if (-exponent > kMaxNumberLength || digits % raise(10, -exponent) != 0) fail("is not a whole number");
    return digits / raise(10, -exponent);
  }

  std::string_view original_;
  bool point_may_group_;
  std::string text_;
  std::string_view rest_;  // of text_
};

}  // namespace

BigInt parse_whole_number(std::string_view text) { return ExpressionReader{text, true}.read(); }

BigInt parse_whole_json_number(std::string_view text) { return ExpressionReader{text, false}.read(); }

}  // namespace burro
