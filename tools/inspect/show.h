#pragma once

#include "tools/explain/explanation.h"
#include "tools/inspect/artifact.h"

namespace burro::inspect {

// A result comes with the model beside it. A checkpoint knows only its unit's digest; given the unit, it also says how
// far the run is.
Explanation explain(const Artifact& artifact, const std::filesystem::path& unit);

// Returns the files that explain() reads, except for a model beside a result.
InputPaths inputs_of(const Artifact& artifact, const std::filesystem::path& unit);

}  // namespace burro::inspect
