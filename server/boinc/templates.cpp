#include "server/boinc/templates.h"

#include <regex>

namespace burro::server {
namespace {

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

}  // namespace

std::string filled(std::string_view text, const TemplateValues& values, const std::vector<TemplateValues>& each) {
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
