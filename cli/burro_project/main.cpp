// The command line of burro-project: options in, exit status out.
#include <fmt/ranges.h>

#include <thread>

#include "cli/json_answer.h"
#include "cli/program.h"
#include "server/boinc/feed.h"
#include "server/boinc/install.h"
#include "server/boinc/uploads.h"
#include "server/project/audit.h"
#include "server/project/local.h"
#include "server/project/report.h"
#include "support/files.h"
#include "support/system.h"
#include "support/version.h"
#include "worker/terminal/terminal_host.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

struct Options {
  std::string project = ".";
  std::string subject;  // a campaign's name or file
  std::vector<std::string> words;
  std::vector<std::string> devices;
  std::string device = "cpu";
  std::string out;
  std::int64_t jobs = 200;
  double share = 0.1;
  std::optional<unsigned> error_mask;
  bool json = false;
  bool watch = false;
};

// Runs one round, or with --watch repeats it for ever. It backs off after an error, which may pass.
void in_rounds(const Options& options, const std::function<void(Project&)>& round) {
  Project project{options.project};
  if (!options.watch) return round(project);
  for (int failures = 0;; std::this_thread::sleep_for(std::chrono::seconds{5 << std::min(failures, 6)})) {
    try {
      round(project);
      failures = 0;
    } catch (const std::exception& error) {
      log::warning("{}", error.what());
      ++failures;
    }
  }
}

void run_until_signalled(const Project& project, const std::string& name, const std::vector<std::string>& devices) {
  static std::atomic<int> signal{0};
  system::on_stop_signal([](int number) { signal = number; });
  log::set_editor(without_details_of_runs);
  run_locally(project.root(), name, devices, signal, exit_after_hang);
  if (signal == 0) return;
  log::info("Stopped, with checkpoints. The same command resumes it");
  system::exit_with_signal(signal);
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "Burro " + std::string{program_version()});
    app_.require_subcommand(0, 1);
    app_.footer("Example:\n  burro-project local range.json && burro-project report");
    add_campaign_commands();
    add_result_commands();
    add_server_commands();
    add_daemon_scripts();
  }

  int run(int argc, char** argv) {
    const std::optional<int> early_status = cli::parse_and_call(app_, argc, argv);
    return early_status.value_or(status_);
  }

 private:
  CLI::App& add(const std::string& name, const std::string& description, const std::string& example,
                const std::function<void()>& work) {
    CLI::App& command = *app_.add_subcommand(name, description)->group(group_)->callback(work);
    cli::add_option(command, "--project", "DIR", options_.project, "The project's folder (default: this one)");
    command.footer(fmt::format("Example:\n  burro-project {} {}", name, example));
    return command;
  }

  CLI::App& with_subject(CLI::App& command, const std::string& name, const std::string& description) {
    cli::add_operand(command, name, options_.subject, description);
    return command;
  }

  CLI::App& with_json(CLI::App& command) {
    command.add_flag("--json", options_.json, "Print the answer as JSON");
    return command;
  }

  void print_status(Project& project, const std::vector<std::string>& names) const {
    if (options_.json) return cli::print_answer(status_json(project, names));
    cli::print_text("{}", status_text(project, names));
  }

  void add_campaign_commands() {
    group_ = "Campaigns";
    CLI::App& local = add("local", "Run a campaign on this machine's devices, or resume it", "sweep.json", [this] {
      const bool is_file = fs::is_regular_file(options_.subject) || fs::path{options_.subject}.has_extension();
      Project project{options_.project, is_file ? Project::IfMissing::kCreate : Project::IfMissing::kRefuse};
      const std::string name = is_file ? project.adopt(options_.subject, Project::Adoption::kEither) : options_.subject;
      run_until_signalled(project, name, options_.devices);
      print_status(project, {name});
    });
    with_json(with_subject(local, "campaign", "A campaign file, or a campaign's name"));
    cli::add_option(local, "--device", "DEVICE", options_.devices,
                    "As for `burro run`; repeat it for more workers\n(default: every GPU, else as for `burro run`)")
        ->allow_extra_args(false);

    const auto add_adoption = [this](const std::string& name, const std::string& description,
                                     Project::Adoption adoption) {
      const auto work = [this, adoption] {
        Project project{options_.project, adoption == Project::Adoption::kAdd ? Project::IfMissing::kCreate
                                                                              : Project::IfMissing::kRefuse};
        print_status(project, {project.adopt(options_.subject, adoption)});
      };
      with_json(with_subject(add(name, description, "range.json", work), "file", "A campaign file"));
    };
    add_adoption("add", "Add a campaign", Project::Adoption::kAdd);
    add_adoption("extend", "Give a campaign the further work of its edited file", Project::Adoption::kExtend);

    const auto add_switch = [this](const std::string& name, const std::string& description, CampaignState state) {
      const auto work = [this, state] {
        Project project{options_.project};
        project.set_state(options_.subject, state);
        print_status(project, {options_.subject});
      };
      with_json(with_subject(add(name, description, "range", work), "name", "A campaign's name"));
    };
    add_switch("pause", "Make no more jobs for now", CampaignState::kPaused);
    add_switch("resume", "Carry on, and try failed units again", CampaignState::kRunning);
    add_switch("cancel", "Call back a campaign's jobs, and keep its results", CampaignState::kCancelled);
  }

  void add_result_commands() {
    group_ = "Results";
    const auto chosen = [this](Project& project) {
      return options_.words.empty() ? project.campaign_names() : options_.words;
    };
    CLI::App& status = add("status", "Say how the campaigns stand", "--json", [this, chosen] {
      Project project{options_.project};
      print_status(project, chosen(project));
    });
    CLI::App& report =
        add("report", "Write that as a web page, with charts", "--out html/user/burro.html", [this, chosen] {
          Project project{options_.project};
          const fs::path path = options_.out.empty() ? "report.html" : options_.out;
          InputPaths inputs;
          inputs.add(project.folder());
          if (path.extension() != ".html") inputs.refuse_to_overwrite(path);  // no campaign keeps a page
          write_file(path, report_html(project, chosen(project)));
          cli::print_text("{}\n", path.string());
        });
    cli::add_option(report, "--out", "FILE", options_.out, "The page (default: report.html)");
    for (CLI::App* command : {&with_json(status), &report}) {
      command->add_option("names", options_.words, "Only these campaigns")->type_name("");
    }

    CLI::App& exporting =
        add("export", "Write a campaign's tables as CSV, and its winning model", "sweep --out best", [this] {
          Project project{options_.project};
          const std::unique_ptr<Campaign> campaign = project.campaign(options_.subject);
          const fs::path folder = options_.out.empty() ? campaign->row().name + "-export" : options_.out;
          const std::map<std::string, std::string> files = campaign->exported_files();
          // An earlier export, known by its table, may be overwritten.
          const auto is_there = [&](const auto& file) { return file_exists(folder / file.first); };
          const auto is_table_there = [&](const auto& file) { return file.first.ends_with(".csv") && is_there(file); };
          if (std::any_of(files.begin(), files.end(), is_there) &&
              std::none_of(files.begin(), files.end(), is_table_there)) {
            throw InputError{folder.string() + " holds files that would be overwritten; choose another --out"};
          }
          create_folder(folder);
          for (const auto& [name, bytes] : files) {
            write_file(folder / name, bytes);
            cli::print_text("{}\n", (folder / name).string());
          }
        });
    with_subject(exporting, "name", "A campaign's name");
    cli::add_option(exporting, "--out", "DIR", options_.out, "The folder (default: NAME-export)");
  }

  void add_server_commands() {
    group_ = "On a BOINC server";
    CLI::App& install = add("install", "Set the apps, templates and daemons up", "~/projects/NAME", [this] {
      const Installation done = install_into_project(options_.subject.empty() ? options_.project : options_.subject,
                                                     {options_.words.begin(), options_.words.end()});
      if (options_.json)
        return cli::print_answer(
            {{"apps", done.apps}, {"platforms", done.platforms}, {"version", done.version}, {"steps", done.steps}});
      cli::print_text("Version {} of the apps is in place, for {}. What remains, in the project's folder:\n",
                      done.version, fmt::join(done.platforms, ", "));
      for (int number = 0; const std::string& step : done.steps) cli::print_text("  {}. {}\n", ++number, step);
    });
    with_json(install).add_option("folder", options_.subject, "The project's folder")->type_name("");
    cli::add_option(install, "--package", "FILE", options_.words,
                    "Also offer this archive from `./dev package TARGET`;\nrepeat it for each platform")
        ->allow_extra_args(false);

    CLI::App& feeding = add("feed", "Make jobs for the running campaigns", "--jobs 1000", [this] {
      in_rounds(options_, [this](Project& project) { feed(project, options_.jobs); });
    });
    cli::add_option(feeding, "--jobs", "N", options_.jobs,
                    "How many each campaign keeps queued or with\nvolunteers (default: 200)")
        ->check(CLI::Range(0, 1'000'000).description(""));

    CLI::App& audit = add("audit", "Search parts of volunteers' results again", "--share 0.25", [this] {
      in_rounds(options_, [this](Project& project) { audit_results(project, options_.device, options_.share); });
    });
    cli::add_option(audit, "--share", "SHARE", options_.share, "Of the time that it may be at work (default: 0.1)")
        ->check(CLI::Range(0.001, 1.0).description(""));
    cli::add_option(audit, "--device", "DEVICE", options_.device, "As for `burro run` (default: cpu)");
    for (CLI::App* command : {&feeding, &audit}) command->add_flag("--watch", options_.watch, "Keep doing so");
  }

  [[nodiscard]] Paths uploads(std::ptrdiff_t skipped = 0) const {
    return {options_.words.begin() + skipped, options_.words.end()};
  }

  // To BOINC, status 3 means "ask again later", and any other but 0 condemns the volunteer's work.
  void judge(void (*test)(Project&, const Paths&)) try {
    Project project{options_.project};
    test(project, uploads());
  } catch (const WrongResult& error) {
    log::info("{}: {}", options_.words.front(), error.what());
    status_ = kFaultFoundStatus;
  } catch (const std::exception& error) {
    throw std::runtime_error{error.what()};
  }

  void add_daemon_scripts() {
    group_ = "Called by BOINC's daemons";
    CLI::App& validating = add("validate", "Check one volunteer's upload", "FILES", [this] { judge(validate); });
    CLI::App& comparing = add("compare", "Compare two volunteers' uploads", "FILES FILES", [this] { judge(compare); });
    for (CLI::App* command : {&validating, &comparing})
      command->add_option("files", options_.words)->type_name("")->required();

    CLI::App& assimilating = add("assimilate", "Keep a job's result, or note its failure", "JOB_ID FILES", [this] {
      Project project{options_.project};
      if (options_.error_mask) return assimilate_failure(project, options_.words.front(), *options_.error_mask);
      if (options_.words.size() < 2) throw InputError{"expected a job's id, and then its files"};
      assimilate(project, uploads(1));
    });
    cli::add_option(assimilating, "--error", "MASK", options_.error_mask, "Why the job failed; its name follows");
    assimilating.add_option("words", options_.words)->type_name("")->required();
  }

  CLI::App app_{"Runs Burro campaigns on this machine or on a BOINC server.", "burro-project"};
  Options options_;
  std::string group_;
  int status_ = 0;
};

}  // namespace
}  // namespace burro::server

int main(int argc, char** argv) {
  return burro::cli::status_of("burro-project", [&] { return burro::server::CommandLine{}.run(argc, argv); });
}
