#include "support/text.h"

#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/nowide/utf/utf.hpp>
#include <cctype>
#include <cmath>
#include <memory>

namespace burro {

std::string format_bytes(std::uint64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kUnits.size(); ++unit) value /= 1024;
  return fmt::format("{:.{}f} {}", value, value == std::floor(value) ? 0 : 1, kUnits.at(unit));
}

std::string format_duration(Seconds duration) {
  constexpr double kMinute = 60;
  constexpr double kHour = 60 * kMinute;
  constexpr double kDay = 24 * kHour;
  const double seconds = std::round(duration.count());
  const auto two_units = [&](double large, const char* large_name, double small, const char* small_name) {
    return fmt::format("{:.0f} {} {:02.0f} {}", std::floor(seconds / large), large_name,
                       std::floor(std::fmod(seconds, large) / small), small_name);
  };
  if (seconds < 10) return fmt::format("{:.2f} s", duration.count());
  if (seconds < kMinute) return fmt::format("{:.0f} s", seconds);
  if (seconds < kHour) return two_units(kMinute, "min", 1, "s");
  if (seconds < kDay) return two_units(kHour, "h", kMinute, "min");
  return two_units(kDay, "d", kHour, "h");
}

std::string format_magnitude(double value) {
  if (value < 1e4) return fmt::format("{:.0f}", value);
  const std::string text = fmt::format("{:.2e}", value);
  const std::size_t exponent = text.find('e') + 1;
  return text.substr(0, exponent) + std::to_string(std::stoi(text.substr(exponent)));
}

std::string format_count(double value) {
  return value < 10 ? fmt::format("{:.2g}", value) : fmt::format("{:.0f}", value);
}

std::string lower_case(std::string_view text) { return boost::to_lower_copy(std::string{text}); }

std::string trimmed(std::string_view text) { return boost::trim_copy(std::string{text}); }

namespace {

std::string mapped(std::string_view text, int options) {
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  const std::unique_ptr<void, void (*)(void*)> owner{bytes, std::free};
  return size < 0 ? std::string{text} : std::string{bytes, bytes + size};
}

}  // namespace

std::string composed(std::string_view text) { return mapped(text, 0); }

std::string folded(std::string_view text) {
  if (text.size() > 1 && text.ends_with('.')) text.remove_suffix(1);
  return mapped(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
}

std::string listed(const std::vector<std::string>& items, std::size_t most) {
  const std::size_t shown = std::min(items.size(), most);
  const std::string text = fmt::format("{}", fmt::join(items.data(), items.data() + shown, ", "));
  return shown == items.size() ? text : fmt::format("{} and {} more", text, items.size() - shown);
}

std::string visible(std::string_view text, Newlines newlines) {
  namespace utf = boost::nowide::utf;
  // Unicode's control characters, separators of lines, and controls of the direction of writing.
  constexpr std::array<std::pair<utf::code_point, utf::code_point>, 6> kHidden{
      {{0, 0x1F}, {0x7F, 0x9F}, {0x61C, 0x61C}, {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2066, 0x2069}}};
  std::string shown;
  while (!text.empty()) {
    const char* end = text.data();
    const utf::code_point letter = utf::utf_traits<char>::decode(end, text.data() + text.size());
    const auto holds_letter = [&](const auto& range) { return letter >= range.first && letter <= range.second; };
    if (letter == utf::illegal || letter == utf::incomplete) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
      end = text.data() + 1;
    } else if (std::any_of(kHidden.begin(), kHidden.end(), holds_letter) &&
               (letter != '\n' || newlines == Newlines::kEscape)) {
      shown += fmt::format("\\u{:04x}", letter);
    } else {
      shown.append(text.data(), end);
    }
    text.remove_prefix(end - text.data());
  }
  return shown;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::size_t length = std::min(text.size(), kLongest);
  const auto continues_a_letter = [](unsigned char byte) { return byte >> 6 == 0b10; };  // in UTF-8
  while (length > 0 && length < text.size() && continues_a_letter(text[length])) --length;
  std::string shown{text.substr(0, length)};
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
  return fmt::format("\"{}{}\"", shown, text.size() > kLongest ? "..." : "");
}

}  // namespace burro
