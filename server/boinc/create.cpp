#include "server/boinc/create.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <regex>

#include "server/boinc/daemons.h"
#include "server/boinc/database.h"
#include "server/boinc/hosting.h"
#include "server/boinc/settings.h"
#include "server/boinc/tools.h"
#include "server/boinc/upgrade.h"
#include "server/boinc/web_pages.h"
#include "support/log.h"
#include "support/system.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

// BOINC's scripts put these values into commands, queries, XML and PHP as they stand. make_project also takes some
// words in capitals for its own variables.
void require_form(const std::string& what, const std::string& value, const char* pattern, const std::string& form) {
  constexpr std::size_t kLongest = 200;
  if (value.size() > kLongest || !std::regex_match(value, std::regex{pattern}))
    throw InputError{fmt::format("{} must be {}, of at most {} bytes", what, form, kLongest)};
  std::smatch word;
  if (std::regex_search(value, word, std::regex{"PROJECT|URL_BASE|USER_NAME|KEY_DIR|DB_(NAME|USER|PASSWD)"}))
    throw InputError{fmt::format("{} may not hold {}, which BOINC's make_project would replace", what, word.str())};
}

// The web server runs as another user, so an account that MariaDB knows only by its socket would not do.
std::string password_in(const fs::path& file) {
  constexpr std::uint64_t kLargest = 4096;
  if (!file_exists(file)) throw InputError{file.string() + ": there is no such file"};
  std::string text = read_file(file, kLargest);
  if (constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF"; text.starts_with(kByteOrderMark))
    text.erase(0, kByteOrderMark.size());
  text = trimmed(text);
  require_form("the password in " + file.string(), text, R"([^\x00-\x20<>&"]+)", "one word without <, >, & or \"");
  return text;
}

void complete_and_check(NewProject& project) {
  project.folder = fs::weakly_canonical(fs::absolute(project.folder) / "").lexically_normal();
  if (!project.folder.has_filename()) project.folder = project.folder.parent_path();
  const std::string name = project.folder.filename().string();
  const passwd* const user = getpwuid(geteuid());
  if (project.title.empty()) project.title = name;
  if (project.db_name.empty()) project.db_name = name;
  if (project.db_user.empty() && user != nullptr) project.db_user = user->pw_name;
  if (!project.url.ends_with('/')) project.url += '/';

  require_form("the folder's name", name, R"([A-Za-z]\w*)", "a word of letters, digits and _");
  require_form("the folder's path", project.folder.string(), R"([-\w./+]+)", "made of letters, digits and -_./+");
  require_form("--url", project.url, R"(https?://[-\w.]+(:\d+)?/)", "a server's address, such as https://example.org/");
  require_form("--title", project.title, R"([^\x00-\x1f<>&"]+)", "one line without <, >, & or \"");
  require_form("--db-host", project.db_host, R"(([-\w.]+(:\d{1,5})?)?)", "HOST or HOST:PORT");
  require_form("--db-name", project.db_name, R"([A-Za-z]\w*)", "a word of letters, digits and _");
  require_form("--db-user", project.db_user, R"([-\w.]+)", "made of letters, digits and -_.");
  require_form("--web-user", project.web_user, R"(\w[-\w]*)", "a user's name");
  if (file_exists(project.folder)) {
    throw InputError{
        fmt::format("{} exists; choose a new folder, or run `burro-project upgrade` in it", project.folder.string())};
  }
}

// make_project passes over the programs that it cannot find.
void require_built_server(const fs::path& boinc) {
  for (const char* file :
       {"tools/make_project", "tools/boinc_path_config.py", "lib/crypt_prog", "sched/cgi", "sched/file_upload_handler",
        "sched/feeder", "sched/transitioner", "sched/file_deleter", "sched/db_purge", "sched/script_validator",
        "sched/script_assimilator", "tools/create_work", "tools/cancel_jobs", "tools/dir_hier_path",
        "tools/sign_executable", "tools/stage_file_native"}) {
    if (file_exists(boinc / file)) continue;
    throw InputError{
        fmt::format("{} is no folder in which BOINC's server was built: it lacks {}", boinc.string(), file)};
  }
  require_recent_server(boinc);
}

void require_interpreters() {
  if (!run_command({"python3", "-c", "import MySQLdb"}).succeeded)
    throw InputError{"BOINC needs python3 with the module MySQLdb; on Debian, install python3-mysqldb"};
  if (!run_command({"php", "-r", "exit(extension_loaded('mysqli') && extension_loaded('simplexml') ? 0 : 1);"})
           .succeeded)
    throw InputError{"BOINC needs php with mysqli and SimpleXML; on Debian, install php-cli, php-mysql and php-xml"};
}

// Any user can read a command line, so the password reaches the script through the environment.
void make_project(const NewProject& project, const std::string& password) {
  constexpr const char* kLauncher =
      "import os, runpy, sys; sys.argv.insert(1, '--db_passwd=' + os.environ.pop('BURRO_DB_PASSWORD')); "
      "runpy.run_path('make_project', run_name='__main__')";
  log::info("Making the project and its database");
  system::set_environment("BURRO_DB_PASSWORD", password);
  const system::Ending ending =
      run_command({"USER=" + project.db_user, "python3", "-c", kLauncher, "--no_query", "--srcdir=..",
                   "--project_root=" + project.folder.string(), "--project_host=" + short_host_name(),
                   "--url_base=" + project.url, "--db_host=" + project.db_host, "--db_name=" + project.db_name,
                   "--db_user=" + project.db_user, "--", project.folder.filename().string(), project.title},
                  project.boinc / "tools");
  system::set_environment("BURRO_DB_PASSWORD", "");
  if (ending.succeeded) return;
  fs::remove_all(project.folder);
  throw MachineError{"BOINC's make_project failed, and its folder was removed: " + last_line_of(ending.output)};
}

// These would also change a project's other apps, so `install` leaves them to its operator.
void configure_for_burro_alone(const NewProject& project) {
  const ConfigFile config{project.folder};
  config.set("next_rpc_delay", "300");  // or idle clients wait up to a day to ask again
  config.set("httpd_user", project.web_user);
  merge(config.root().child("daemons"),
        "<daemons><daemon><cmd>db_purge -d 2 --min_age_days 7 --no_archive</cmd></daemon></daemons>", "cmd");
  save_settings(config);
  remove_file(project.folder / project.folder.filename() += ".readme");  // it lists the steps that we take
  // Debian has no `python`, and cron has little on its path.
  const fs::path start = project.folder / "bin/start";
  write_file(start, std::regex_replace(read_file(start, 1 << 20), std::regex{"^(#!.*python)\n"}, "$013\n",
                                       std::regex_constants::format_first_only));
}

// Without one, the home page shows visitors an instruction for the operator. Only the staff can begin its threads.
void add_news_forum(const fs::path& root) {
  BoincDatabase database = required_database(root);
  database.query("INSERT INTO category(orderID, lang, name, is_helpdesk) VALUES(0, 1, '', 0)");
  database.query(
      "INSERT INTO forum(category, orderID, title, description, is_dev_blog) "
      "VALUES(LAST_INSERT_ID(), 0, 'News', 'What this project has to tell', 1)");
}

}  // namespace

Creation create_project(NewProject wanted, const std::vector<PlatformBuild>& builds) {
  complete_and_check(wanted);
  const std::string password = password_in(wanted.db_password_file);
  require_built_server(wanted.boinc);
  require_interpreters();

  umask(S_IWGRP | S_IWOTH);  // the web server reads the project through its group
  make_project(wanted, password);
  configure_for_burro_alone(wanted);
  configure_new_web_site(wanted.folder, wanted.title);
  add_news_forum(wanted.folder);
  std::vector<std::string> steps = prepare_for_web_server(wanted.folder, wanted.web_user);
  if (const std::optional<std::string> step =
          wanted.uses_cron ? add_to_crontab(wanted.folder) : cron_step(wanted.folder))
    steps.push_back(*step);
  steps.emplace_back("Before strangers join, move keys/code_sign_private to a machine off the network.");

  Creation done{upgrade_project(wanted.folder, builds).installation, ConfigFile{wanted.folder}.value("master_url")};
  done.installation.steps = std::move(steps);  // the others concern apps that were there before
  return done;
}

}  // namespace burro::server
