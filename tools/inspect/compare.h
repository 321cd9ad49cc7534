#pragma once

#include "tools/explain/explanation.h"
#include "tools/inspect/artifact.h"

namespace burro::inspect {

struct Comparison {
  bool is_same = false;  // byte for byte, once unzipped
  Explanation differences;
};

// Two results, with the models beside them; or two models, for which a result may stand.
Comparison compare(const Artifact& one, const Artifact& other);

}  // namespace burro::inspect
