// How the subcommands print their answers.
#pragma once

#include <fmt/core.h>

#include <iostream>
#include <nlohmann/json.hpp>
#include <string>

#include "support/text.h"
#include "workunits/json.h"

namespace burro::cli {

// An answer may quote a stranger's file, so it reaches stdout only as visible text.
template <typename... Args>
void print_text(fmt::format_string<Args...> format, Args&&... args) {
  std::cout << visible(fmt::format(format, std::forward<Args>(args)...), Newlines::kKeep);
}

// A driver's names and a folder's path need not be UTF-8.
inline void print_answer(const Json& answer) {
  print_text("{}\n", answer.dump(1, ' ', false, Json::error_handler_t::replace));
}

inline Json problem_or_null(const std::string& problem) { return problem.empty() ? Json{} : Json(problem); }

}  // namespace burro::cli
