// What the subcommands share when they answer in JSON.
#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <string>

#include "workunits/json.h"

namespace burro::cli {

// A driver's names and a folder's path need not be UTF-8.
inline void print_answer(const Json& answer) {
  fmt::print("{}\n", answer.dump(1, ' ', false, Json::error_handler_t::replace));
}

inline Json problem_or_null(const std::string& problem) { return problem.empty() ? Json{} : Json(problem); }

}  // namespace burro::cli
