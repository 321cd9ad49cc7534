// The subcommands that make a BOINC project ready for Burro, and keep it so.
#include <fmt/ranges.h>

#include "cli/burro_project/commands.h"
#include "server/boinc/account_limit.h"
#include "server/boinc/create.h"
#include "server/boinc/tools.h"
#include "server/boinc/upgrade.h"

namespace burro::server {
namespace {

std::filesystem::path chosen_folder(const Options& options) {
  return options.subject.empty() ? options.project : options.subject;
}

std::vector<PlatformBuild> chosen_builds(const Options& options) {
  return builds_from({options.words.begin(), options.words.end()});
}

void add_folder_and_packages(CommandLine& line, CLI::App& command, const std::string& folder) {
  line.with_json(command).add_option("folder", line.options.subject, folder)->type_name("");
  cli::add_option(command, "--package", "FILE", line.options.words,
                  "Also offer this archive from `./dev package TARGET`;\nrepeat it for each platform")
      ->allow_extra_args(false);
}

// `state` completes "Version 1.00 of the apps is ...". `more` adds to the JSON, and `note` to the text.
void print_installation(const Options& options, const Installation& done, const std::string& state,
                        const Json& more = Json::object(), const std::string& note = "") {
  if (options.json) {
    Json answer{{"apps", done.apps}, {"platforms", done.platforms}, {"version", done.version}, {"steps", done.steps}};
    answer.update(more);
    return cli::print_answer(answer);
  }
  cli::print_text("Version {} of the apps is {}, for {}.{}{}\n", done.version, state, fmt::join(done.platforms, ", "),
                  note, done.steps.empty() ? "" : " What remains, in the project's folder:");
  for (int number = 0; const std::string& step : done.steps) cli::print_text("  {}. {}\n", ++number, step);
}

void add_create(CommandLine& line) {
  const auto wanted = std::make_shared<NewProject>();
  CLI::App& create =
      line.add("create", "Make a whole BOINC project, and start it",
               "NAME --boinc boinc --url https://example.org --db-password-file secret", [&line, wanted] {
                 wanted->folder = chosen_folder(line.options);
                 const Creation done = create_project(*wanted, chosen_builds(line.options));
                 print_installation(line.options, done.installation, "published", {{"url", done.url}},
                                    fmt::format("\nThe project runs, with the address {} for volunteers.", done.url));
               });
  add_folder_and_packages(line, create, "A new folder, whose name is the project's");
  cli::add_option(create, "--boinc", "DIR", wanted->boinc, "Where BOINC's server was built")->required();
  cli::add_option(create, "--url", "URL", wanted->url, "The web server's address")->required();
  cli::add_option(create, "--title", "TEXT", wanted->title, "What volunteers see (default: the name)");
  cli::add_option(create, "--db-host", "HOST", wanted->db_host, "MariaDB's HOST or HOST:PORT (default: this one)");
  cli::add_option(create, "--db-name", "NAME", wanted->db_name, "Of the database to make (default: the name)");
  cli::add_option(create, "--db-user", "USER", wanted->db_user, "Who may make it (default: your own name)");
  cli::add_option(create, "--db-password-file", "FILE", wanted->db_password_file, "Holds that user's password")
      ->required();
  cli::add_option(create, "--web-user", "USER", wanted->web_user, "As whom Apache runs (default: www-data)");
  create.add_flag_callback(
      "--no-cron", [wanted] { wanted->uses_cron = false; }, "Leave your crontab as it is");
}

void add_upgrade(CommandLine& line) {
  CLI::App& upgrade =
      line.add("upgrade", "Stop the daemons, publish this Burro, and start them", "~/projects/NAME", [&line] {
        const Upgrade done = upgrade_project(chosen_folder(line.options), chosen_builds(line.options));
        std::vector<std::string> retired;
        for (const AppVersion& version : done.retired) retired.push_back(version.text());
        std::string note = "\nThe daemons run.";
        if (!retired.empty()) note += fmt::format(" {} superseded versions were retired.", retired.size());
        Json more{{"retired", retired}};
        if (done.copy_of_campaigns) {
          more["copy_of_campaigns"] = done.copy_of_campaigns->string();
          note += fmt::format(" The campaigns were migrated; delete {} once you will not go back.",
                              done.copy_of_campaigns->filename().string());
        }
        print_installation(line.options, done.installation, "published", more, note);
      });
  add_folder_and_packages(line, upgrade, "The project's folder");
}

void add_install(CommandLine& line) {
  CLI::App& install = line.add("install", "Set the apps, templates and daemons up", "~/projects/NAME", [&line] {
    require_boinc_project(chosen_folder(line.options));
    Installation done =
        install_into_project(chosen_folder(line.options), chosen_builds(line.options), OldPlanClasses::kStay);
    done.steps.insert(done.steps.end(), {"Register the apps: bin/xadd", "Sign and publish them: bin/update_versions",
                                         "Start the daemons: bin/stop; bin/start"});
    print_installation(line.options, done, "in place");
  });
  add_folder_and_packages(line, install, "The project's folder");
}

// A request holds the logs of the tasks that it reports, of up to 63 KB each.
std::string request_on_stdin() {
  constexpr std::size_t kLargest = std::size_t{256} << 20;
  std::string request;
  std::array<char, 1 << 16> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), stdin)) {
    if (request.size() + count > kLargest) throw InputError{"the request is larger than " + format_bytes(kLargest)};
    request.append(block.data(), count);
  }
  return request;
}

void add_schedule(CommandLine& line) {
  line.add("schedule", "Answer a client, within its account's limit on tasks", "< sched_request.xml",
           [&line] {
             require_boinc_project(line.options.project);
             const std::string reply = schedule(std::filesystem::canonical(line.options.project), request_on_stdin());
             std::fwrite(reply.data(), 1, reply.size(), stdout);
           })
      .group("Called by the web server");
}

}  // namespace

void add_setup_commands(CommandLine& line) {
  add_create(line);
  add_upgrade(line);
  add_install(line);
  add_schedule(line);
}

}  // namespace burro::server
