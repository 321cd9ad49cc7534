#include "tools/inspect/starter_unit.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "support/errors.h"
#include "workunits/exact_json.h"
#include "workunits/train/train_unit.h"

namespace burro::inspect {
namespace {

enum class Validation : std::uint8_t { kByTheEnd, kByChance, kNone };

std::string value_text(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string items_text(const std::vector<Json>& values) {
  std::vector<std::string> items;
  std::ranges::transform(values, std::back_inserter(items), value_text);
  return items.size() == 1 ? items[0] : fmt::format("[{}]", fmt::join(items, ", "));
}

std::vector<std::string> data_lines(const StarterUnit& unit, Validation validation) {
  std::vector<std::string> lines{fmt::format(R"("x": {})", value_text(unit.data.at("x")))};
  for (const auto& [key, value] : unit.data.items()) {
    if (key != "x")
      lines.push_back(fmt::format(R"("{}": {})", key,
                                  value.is_array() ? items_text(value.get<std::vector<Json>>()) : value_text(value)));
  }
  for (const auto& [key, names] : {std::pair{"label", &unit.labels},
                                   {"ignore", &unit.ignored},
                                   {"categories", &unit.categories},
                                   {"numbers", &unit.numbers}}) {
    if (!names->empty()) lines.push_back(fmt::format(R"("{}": {})", key, items_text(*names)));
  }
  if (unit.takes_labels_as_names) lines.emplace_back(R"("label_names": true)");
  lines.emplace_back(unit.classes != 0 ? R"("standardize": true)" : R"("standardize": true, "y_standardize": true)");
  if (validation == Validation::kByTheEnd) lines.emplace_back(R"("holdout": 0.2, "holdout_by": "last")");
  if (validation == Validation::kByChance)
    lines.emplace_back(unit.classes != 0 ? R"("holdout": 0.2, "stratify": true)" : R"("holdout": 0.2)");
  return lines;
}

std::string starter_text(const StarterUnit& unit, Validation validation) {
  return fmt::format(R"({{
  "kind": "train",
  "data": {{
    {}
  }},
  "net": "128n-relu-drop0.1-64n-relu-{}n",
  "loss": "{}",
  "optimizer": "adamw",
  "batch": {},
  "epochs": {}
}}
)",
                     fmt::join(data_lines(unit, validation), ",\n    "),
                     unit.classes != 0 ? unit.classes : unit.labels.size(), unit.classes != 0 ? "cross_entropy" : "l2",
                     unit.samples > 10'000 ? 128 : 32,
                     validation == Validation::kNone ? "100" : R"(500, "keep": "best", "patience": 30)");
}

}  // namespace

std::string StarterUnit::checked_text() const {
  constexpr std::uint64_t kMostWithoutHoldout = 20;
  std::vector<Validation> choices{Validation::kByChance};
  if (is_in_order_of_time) choices.insert(choices.begin(), Validation::kByTheEnd);
  if (samples <= kMostWithoutHoldout) choices.push_back(Validation::kNone);
  std::string fault;
  for (const Validation validation : choices) {
    std::string text = starter_text(*this, validation);
    try {
      static_cast<void>(TrainUnit::parse(parse_exact_json(text),
                                         [](const std::string& name) { return std::filesystem::path{name}; }));
      return text;
    } catch (const InputError& error) {
      fault = error.what();
    }
  }
  throw InputError{"a unit for it would be refused: " + fault};
}

}  // namespace burro::inspect
