// Explains one start of a Collatz path.
#pragma once

#include <optional>

#include "tools/explain/explanation.h"

namespace burro::collatz {

// Nothing if the text does not look like a number or an expression. Throws an InputError if it does, but is no start.
std::optional<Explanation> explain_start(const std::string& text);

}  // namespace burro::collatz
