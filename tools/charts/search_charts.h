// Turns the records of a search into tables and charts.
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>

#include "kernels/collatz/searcher.h"
#include "support/table.h"
#include "tools/charts/chart.h"
#include "worker/jobs/collatz/spelling.h"
#include "workunits/collatz_unit.h"

namespace burro::collatz {

inline double log10_of(const BigInt& value) {
  constexpr unsigned kKeptBits = 64;
  const unsigned dropped = std::max(bit_length(value), kKeptBits) - kKeptBits;
  return std::log10(static_cast<double>(low_64_bits(value >> dropped))) + dropped * std::log10(2.0);
}

// `records` has the form that it has in a result. The table lists the best record first.
inline Table records_table(CollatzUnit::Goal goal, const Json& records) {
  Table table{.title = "Records", .headings = {"start", value_key(goal)}};
  for (auto record = records.rbegin(); record != records.rend(); ++record) {
    table.rows.push_back({record->at("start").get<std::string>(), value_in(*record).str()});
  }
  return table;
}

// Plots the records against their distance from `start`.
inline Chart records_chart(CollatzUnit::Goal goal, const BigInt& start, const Json& records) {
  const bool is_of_steps = type_of(goal).value_is_steps;
  Series series{.name = "record"};
  for (const Json& record : records) {
    const BigInt value = value_in(record);
    series.points.push_back({log10_of(std::max(start_in(record), start) - start + 1),
                             is_of_steps ? static_cast<double>(low_64_bits(value)) : log10_of(value)});
  }
  return {.title = std::string{type_of(goal).records_title},
          .x_label = "log10 of the starts searched",
          .y_label = is_of_steps ? value_key(goal) : "log10 of the peak",
          .series = {series},
          .is_staircase = true};
}

// Plots the path down to 1, or for as many steps as a search follows a start.
inline Chart path_chart(const BigInt& start, const std::string& name) {
  Series series{.name = "value"};
  for (BigInt value = start; series.points.size() <= kStepLimit;
       value = bit_test(value, 0) ? 3 * value + 1 : value / 2) {
    series.points.push_back({static_cast<double>(series.points.size()), log10_of(value)});
    if (value == 1) break;
  }
  return {.title = "The path of " + name, .x_label = "step", .y_label = "log10 of the value", .series = {series}};
}

}  // namespace burro::collatz
