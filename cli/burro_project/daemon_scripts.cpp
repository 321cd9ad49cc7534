#include "cli/burro_project/commands.h"
#include "server/boinc/uploads.h"

namespace burro::server {
namespace {

// To BOINC, status 3 means "undecided", and any other but 0 condemns the volunteer's work. The wrapper in the project's
// `bin` goes by the word that is printed here.
void judge(CommandLine& line, void (*test)(Project&, const Paths&)) {
  const std::vector<std::string>& files = line.options.words;
  log::show_dates();
  try {
    Project project{line.options.project};
    test(project, {files.begin(), files.end()});
  } catch (const std::exception& error) {
    log::info("{}: {}", files.front(), error.what());
    line.status = dynamic_cast<const WrongResult*>(&error) != nullptr ? kFaultFoundStatus : kTroubleStatus;
  }
  cli::print_text("{}\n", line.status == 0 ? "valid" : line.status == kFaultFoundStatus ? "invalid" : "undecided");
}

}  // namespace

void add_daemon_scripts(CommandLine& line) {
  line.group = "Called by BOINC's daemons";
  CLI::App& validating =
      line.add("validate", "Check one volunteer's upload", "FILES", [&line] { judge(line, validate); });
  CLI::App& comparing =
      line.add("compare", "Compare two volunteers' uploads", "FILES FILES", [&line] { judge(line, compare); });
  for (CLI::App* command : {&validating, &comparing})
    command->add_option("files", line.options.words)->type_name("")->required();

  const auto error_mask = std::make_shared<std::optional<unsigned>>();
  CLI::App& assimilating =
      line.add("assimilate", "Keep a job's result, or note its failure", "JOB_ID FILES", [&line, error_mask] {
        const std::vector<std::string>& words = line.options.words;
        log::show_dates();
        Project project{line.options.project};
        if (*error_mask) return assimilate_failure(project, words.front(), **error_mask);
        if (words.size() < 2) throw InputError{"expected a job's id, and then its files"};
        assimilate(project, {words.begin() + 1, words.end()});
      });
  cli::add_option(assimilating, "--error", "MASK", *error_mask, "Why the job failed; its name follows");
  assimilating.add_option("words", line.options.words)->type_name("")->required();
}

}  // namespace burro::server
