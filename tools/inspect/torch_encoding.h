#pragma once

#include <string>

#include "workunits/data/csv/table_columns.h"

namespace burro::inspect {

// The Python modules that torch_encoding() needs.
inline constexpr std::string_view kEncodingImports =
    "import math\nimport re\nimport unicodedata\nfrom collections.abc import Iterable, Mapping\n"
    "from datetime import datetime, timezone\nfrom typing import Any\n\n";

// Returns the source of `encode(table)`, which turns a table's cells into the inputs that `burro predict` gives a net.
std::string torch_encoding(const TableColumns& columns);

}  // namespace burro::inspect
