#pragma once

#include "tools/explain/explanation.h"
#include "tools/inspect/artifact.h"

namespace burro::inspect {

struct Comparison {
  bool is_same = false;  // byte for byte, once unzipped
  Explanation differences;
};

// Compares two results and the models beside them, or two models. A result may stand for its model.
Comparison compare(const Artifact& one, const Artifact& other);

}  // namespace burro::inspect
