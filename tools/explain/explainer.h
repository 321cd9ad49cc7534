// What `burro run`, `burro show` and `burro compare` say of the files of one kind of unit.
#pragma once

#include <fmt/core.h>

#include "tools/explain/explanation.h"
#include "worker/run/unit.h"

namespace burro {

struct Explainer {
  std::string_view kind;
  Explanation (*explain_unit)(const Unit& unit);
  Explanation (*explain_state)(std::string_view state);  // nothing for another kind's
  Explanation (*explain_result)(const Json& result);
  std::string (*summarize)(const Json& result);  // in a few lines, at the end of a run
  // The explanation is empty if the results' parts cannot be matched with each other.
  Explanation (*find_first_difference)(const Json& one, const Json& other);
};

inline std::string summary_line(std::string_view label, std::string_view value) {
  return fmt::format("{:<13}{}\n", label, value);
}

// These are defined in search.cpp and training.cpp.
Explainer search_explainer(), training_explainer();

inline std::vector<Explainer> explainers() { return {search_explainer(), training_explainer()}; }

inline Explainer explainer_of(const Kind& kind) {
  for (const Explainer& explainer : explainers()) {
    if (explainer.kind == kind.name) return explainer;
  }
  throw std::logic_error{"a kind of unit has no explainer"};
}

}  // namespace burro
