#include "checkpoint/frame.h"
#include "support/errors.h"
#include "support/files.h"
#include "worker/check.h"
#include "worker/cli/commands.h"
#include "worker/cli/json_answer.h"
#include "worker/kind.h"
#include "worker/target_choice.h"
#include "workunits/result.h"

namespace burro::cli {
namespace {

std::filesystem::path plain_or_gzipped(const std::filesystem::path& path) {
  std::filesystem::path packed = path.string() + ".gz";
  return !file_exists(path) && file_exists(packed) ? packed : path;
}

std::vector<std::string> checks_of(const std::filesystem::path& path, const SharedOptions& shared,
                                   std::uint64_t audits) {
  const std::string text = ResultFile{path, kMaxResultBytes}.read();
  Json result;
  try {
    result = parse_result(text);
  } catch (const InputError& error) {
    throw InputError{fmt::format("{}: {}", path.string(), error.what())};
  }
  ResultFiles files;
  for (const Kind& kind : kinds()) {
    for (const std::string& name : kind.other_outputs) {
      files[name] = {plain_or_gzipped(path.parent_path() / name), checkpoint::kMaxStateBytes};
    }
  }
  std::vector<std::string> checks{check_result(result, text, files)};
  if (audits > 0) checks.push_back(audit_result(result, audits, choose_target(shared.device)));
  return checks;
}

}  // namespace

bool check_command(const SharedOptions& shared, const CheckOptions& options) {
  std::filesystem::path path = options.result;
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
    path = plain_or_gzipped(path / kResultName);
  std::vector<std::string> checks;
  std::string problem;
  try {
    checks = checks_of(path, shared, options.audits);
  } catch (const WrongResult& error) {
    problem = error.what();
  }
  if (shared.json) {
    print_answer({{"valid", problem.empty()}, {"problem", problem_or_null(problem)}, {"checks", checks}});
  } else {
    fmt::print("{} {}\n", path.string(), problem.empty() ? "passes:" : "is wrong: " + problem);
    for (const std::string& check : checks) fmt::print("  {}\n", check);
  }
  return problem.empty();
}

}  // namespace burro::cli
