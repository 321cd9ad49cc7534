// Files that Burro does not read, known by their first bytes.
#pragma once

#include <optional>
#include <string>

#include "support/input_file.h"

namespace burro {

// Names the format, if it is one of these, and says how to get at the data.
std::optional<std::string> other_format_of(InputFile& file);

// Also refuses a web page, which is fit to be a text but not a table.
void refuse_other_formats(InputFile& file);

}  // namespace burro
