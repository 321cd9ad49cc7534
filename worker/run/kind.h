// One kind of work unit: its names, its parser and its outputs. worker/kinds.h lists the kinds.
#pragma once

#include <memory>

#include "worker/run/check.h"
#include "workunits/locate.h"

namespace burro {

class Unit;

// BOINC can tell devices apart only by app. So beside its app for any device, a kind has two whose names end like this.
inline constexpr std::string_view kAnyDevice;
inline constexpr std::string_view kCpusOnly = "_cpu";
inline constexpr std::string_view kGpusOnly = "_gpu";

struct Kind {
  std::string_view name;
  std::string_view title;  // of its BOINC app
  std::unique_ptr<Unit> (*parse)(const Json& object, const Locate& locate);
  OtherOutputs other_outputs;
  Checker checker;

  [[nodiscard]] std::string app_name(std::string_view ending = kAnyDevice) const {
    return ("burro_" + std::string{name}).append(ending);
  }
  // result.json first.
  [[nodiscard]] std::vector<std::string> outputs() const {
    std::vector<std::string> names{std::string{kResultName}};
    for (const auto& output : other_outputs) names.push_back(output.first);
    return names;
  }
};

}  // namespace burro
