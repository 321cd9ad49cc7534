// One kind of work unit: its names, its parser and its outputs. worker/kinds.h lists the kinds.
#pragma once

#include <memory>

#include "worker/run/check.h"
#include "workunits/locate.h"

namespace burro {

class Unit;

struct Kind {
  std::string_view name;
  std::string_view title;  // of its BOINC app
  std::unique_ptr<Unit> (*parse)(const Json& object, const Locate& locate);
  OtherOutputs other_outputs;
  Checker checker;

  [[nodiscard]] std::string app_name() const { return "burro_" + std::string{name}; }
  // result.json first.
  [[nodiscard]] std::vector<std::string> outputs() const {
    std::vector<std::string> names{std::string{kResultName}};
    for (const auto& output : other_outputs) names.push_back(output.first);
    return names;
  }
};

}  // namespace burro
