// The files of server_templates/. In them @KEY@ stands for a value, and the lines between @EACH_...@ and @END@ repeat.
#pragma once

#include <map>
#include <regex>
#include <string>
#include <string_view>
#include <vector>

namespace burro::server {

template <typename Replacement>
std::string replaced(const std::string& text, const char* pattern, const Replacement& replacement) {
  const std::regex expression{pattern};
  std::string result;
  auto rest = text.cbegin();
  for (std::smatch match; std::regex_search(rest, text.cend(), match, expression); rest = match[0].second) {
    result += match.prefix().str() + replacement(match);
  }
  return result.append(rest, text.cend());
}

std::string_view embedded_template(std::string_view name);

using TemplateValues = std::map<std::string, std::string>;

// Values are not escaped, so they must suit the file's language. `each` holds the values of every repeat.
inline std::string filled(std::string_view text, const TemplateValues& values,
                          const std::vector<TemplateValues>& each = {}) {
  const std::string unrolled =
      replaced(std::string{text}, R"(@EACH_\w+@\n([\s\S]*?)@END@\n)", [&](const std::smatch& block) {
        std::string repeats;
        for (const TemplateValues& own : each) repeats += filled(block.str(1), own);
        return repeats;
      });
  return replaced(unrolled, R"(@(\w+)@)",
                  [&](const std::smatch& key) { return values.contains(key[1]) ? values.at(key[1]) : key.str(); });
}

}  // namespace burro::server
