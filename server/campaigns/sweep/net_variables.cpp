#include "server/campaigns/sweep/net_variables.h"

#include <fmt/core.h>

#include <charconv>
#include <nlohmann/json.hpp>
#include <set>

#include "support/errors.h"
#include "support/text.h"
#include "workunits/exact_json.h"

namespace burro::server {
namespace {

std::optional<std::uint32_t> whole_in(const std::string& text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional{number} : std::nullopt;
}

// Works out a variable, or products and quotients of variables and whole numbers. Adds their keys to `used`.
std::string value_of(const std::string& formula, const Json& setting, std::set<std::string>& used) {
  std::uint64_t product = 1;
  for (std::size_t start = 0; start <= formula.size();) {
    const std::size_t end = std::min(formula.find_first_of("*/", start), formula.size());
    std::string text = lower_case(trimmed(formula.substr(start, end - start)));
    if (!whole_in(text)) {
      const std::string& key = *used.insert(std::string{kNetVariablePrefix} + text).first;
      if (!setting.contains(key))
        throw InputError{fmt::format(R"(give {} its values in "grid", "random" or "swarm")", excerpt(key))};
      text = setting[key].is_string() ? setting[key].get<std::string>() : exact_json_text(setting[key]);
      if (end - start == formula.size()) return text;
    }
    const std::optional<std::uint32_t> number = whole_in(text);
    if (!number) throw InputError{fmt::format("* and / take whole numbers, and {} is none", excerpt(text))};
    const bool divides = start > 0 && formula[start - 1] == '/';
    if (divides && (number == 0 || product % *number != 0))
      throw InputError{fmt::format("{} does not divide {}", *number, product)};
    product = divides ? product / *number : product * *number;
    if (product > UINT32_MAX) throw InputError{"it is too large"};
    start = end + 1;
  }
  return std::to_string(product);
}

}  // namespace

std::string with_net_variables(const std::string& netdef, const Json& setting) {
  std::string filled;
  std::set<std::string> used;
  std::size_t done = 0;
  for (std::size_t open = netdef.find('<'); open != std::string::npos; open = netdef.find('<', done)) {
    const std::size_t close = netdef.find('>', open);
    if (close == std::string::npos) throw InputError{R"("net" has a < without its >)"};
    const std::string formula = netdef.substr(open + 1, close - open - 1);
    try {
      filled += netdef.substr(done, open - done) + value_of(formula, setting, used);
    } catch (const InputError& error) {
      throw InputError{fmt::format(R"({} in "net": {})", excerpt("<" + formula + ">"), error.what())};
    }
    done = close + 1;
  }
  // Of several netdefs, each may use only some variables.
  for (const auto& item : setting.items()) {
    if (!item.key().starts_with(kNetVariablePrefix) || used.contains(item.key()) || setting.contains("net")) continue;
    throw InputError{fmt::format(R"("net" has no {} to take that value)",
                                 excerpt("<" + item.key().substr(kNetVariablePrefix.size()) + ">"))};
  }
  return filled + netdef.substr(done);
}

}  // namespace burro::server
