// The files of server_templates/. In them @KEY@ stands for a value, and the lines between @EACH_...@ and @END@ repeat.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace burro::server {

std::string_view embedded_template(std::string_view name);

using TemplateValues = std::map<std::string, std::string>;

// Values are not escaped, so they must suit the file's language. `each` holds the values of every repeat.
std::string filled(std::string_view text, const TemplateValues& values, const std::vector<TemplateValues>& each = {});

}  // namespace burro::server
