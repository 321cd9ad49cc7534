#include "cli/burro/commands.h"
#include "tools/reference/gradient_check.h"
#include "worker/jobs/train/kind.h"
#include "worker/kinds.h"
#include "worker/run/check.h"
#include "worker/run/target_choice.h"
#include "workunits/result.h"

namespace burro::cli {
namespace {

struct CheckOptions {
  std::string result;
  std::uint64_t audits = 0;
  bool checks_gradients = false;
};

std::vector<std::string> checks_of(const std::filesystem::path& path, const SharedOptions& shared,
                                   std::uint64_t audits) {
  const std::string text = ResultFile{path, kMaxResultBytes}.read();
  Json result;
  try {
    result = parse_result(text);
  } catch (const InputError& error) {
    throw InputError{fmt::format("{}: {}", path.string(), error.what())};
  }
  const ResultFiles files = files_beside(path, other_outputs_of_all_kinds());
  std::vector<std::string> checks{check_result(result, text, files)};
  if (audits > 0) checks.push_back(kind_of(result).checker.audit_on(choose_target(shared.device))(result, audits));
  return checks;
}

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
    print_text("{} {}\n", path.string(), problem.empty() ? "passes:" : "is wrong: " + problem);
    for (const std::string& check : checks) print_text("  {}\n", check);
  }
  return problem.empty();
}

void gradients_command(const SharedOptions& shared, const std::string& path) {
  const std::unique_ptr<Unit> unit = load_unit(path);
  if (&unit->kind() != &train::kind()) throw InputError{path + ": --gradients needs a training unit"};
  const train::TrainingSetup& setup = train::setup_of(*unit);
  if (setup.unit.leg) throw InputError{path + R"(: --gradients takes a run's first batch, so leave out its "leg")"};
  hide_details_of_log();
  const Explanation errors = reference::check_gradients(setup, shared.target());
  if (shared.json) return print_answer(errors.json());
  print_text("{}", errors.text());
}

}  // namespace

void add_check(CommandLine& line) {
  const auto options = std::make_shared<CheckOptions>();
  CLI::App& command = line.add_command(
      "check", "Check a result as a validator does, or a unit's gradients",
      "The exit status is 1 if the result is wrong.\n\nExamples:\n  burro check out/result.json --audit 4\n"
      "  burro check unit.json --gradients");
  add_operand(command, "result", options->result, "A result.json, which may be gzipped, or its folder");
  add_option(command, "--audit", "N", options->audits, "Also search so many random segments again")
      ->check(CLI::Range(0, 1 << 30).description(""));
  command
      .add_flag("--gradients", options->checks_gradients,
                "Take a training unit instead, and compare each\nlayer with double precision on one batch")
      ->excludes("--audit");
  line.add_device_option(command);
  command.callback([&line, options] {
    if (options->checks_gradients) return gradients_command(line.shared, options->result);
    line.has_found_fault = !check_command(line.shared, *options);
  });
}

}  // namespace burro::cli
