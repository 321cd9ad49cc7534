#include <algorithm>

#include "cli/burro/commands.h"
#include "support/files.h"
#include "support/text.h"
#include "worker/boinc/boinc_host.h"
#include "worker/boinc/task.h"

namespace burro::cli {
namespace {

// Arguments come from the work unit, from app_info.xml and from the client. None of them may fail the task.
boinc::Arguments parse_task_arguments(std::vector<std::string> words) {
  boinc::Arguments arguments;
  CLI::App parser;
  parser.allow_extras()->allow_windows_style_options(false)->set_help_flag();
  const auto add_number = [&](const std::string& name, auto take, double least = 0, double most = 1e9) {
    const auto check = [&arguments, name, take, least, most](const std::string& text) {
      double number = 0;
      if (!text.empty() && CLI::detail::lexical_cast(without_percent_sign(text), number) && number >= least &&
          number <= most) {
        take(number);
      } else {
        arguments.ignored.push_back(trimmed(name + " " + text));
      }
    };
    parser.add_option_function<std::string>(name, check)->expected(0, 1)->take_last();
  };
  add_number("--device", [&](double number) { arguments.device_number = static_cast<unsigned>(number); });
  for (const char* name : {"--nthreads", "--threads"})
    add_number(name, [&](double number) { arguments.threads = static_cast<unsigned>(number); });
  add_number(
      "--gpu-share", [&](double number) { arguments.gpu_percent = number; }, 1, 100);
  add_number("--checkpoint-every", [&](double number) { arguments.checkpoint_interval = Seconds{number}; });
  add_number("--hang-after", [&](double number) { arguments.hang_deadline = Seconds{number}; });

  std::erase(words, "--");                   // it would hide the client's own arguments, which come last
  std::reverse(words.begin(), words.end());  // as CLI11 takes them
  parser.parse(words);
  for (const std::string& word : parser.remaining()) {
    // A flag is also accepted without its dashes, because an XML comment cannot contain "--".
    if (word == "--gentle" || word == "gentle") {
      arguments.gentle = true;
    } else if (word == "--double-check" || word == "double-check") {
      arguments.double_check = true;
    } else {
      arguments.ignored.push_back(word);
    }
  }
  return arguments;
}

}  // namespace

// BOINC's client starts Burro in a folder that holds init_data.xml, with any arguments at all. A person in that folder
// can still get a subcommand, --help or --version.
void run_if_boinc_task(const CLI::App& app, std::vector<std::string> words) {
  const bool is_named = !words.empty() && words.front() == "boinc";
  if (is_named) words.erase(words.begin());
  const std::string first = words.empty() ? "" : words.front();
  const bool is_question = words.size() == 1 && (first == "--help" || first == "-h" || first == "--version");
  const auto is_first = [&](const CLI::App* command) { return command->check_name(first); };
  const bool is_implied = file_exists(boinc::kInitDataName) && app.get_subcommands(is_first).empty();
  if (((is_named || is_implied) && !is_question) || BoincHost::is_started_by_client()) {
    boinc::run_task(parse_task_arguments(std::move(words)));
  }
}

void add_boinc(CommandLine& line) {
  line.app.add_subcommand("boinc", "Run as a BOINC task, as the client does")
      ->footer(R"(Runs unit.json of the current folder, and logs to stderr.txt.
  --device N                  The GPU's number, if init_data.xml gives none
  --nthreads N, --threads N   The cores of a CPU task
  --gpu-share PERCENT         The most of the time for which a GPU works
  --gentle                    Use short launches, and idle half of the time
  --double-check              Do all work twice, and not only samples of it
  --checkpoint-every SECONDS  Checkpoint more often than BOINC asks
  --hang-after SECONDS        Give up on a device that finishes nothing
Any other argument is logged and ignored.)");
}

}  // namespace burro::cli
