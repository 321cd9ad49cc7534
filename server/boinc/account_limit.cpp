#include "server/boinc/account_limit.h"

#include <sys/stat.h>

#include <fstream>
#include <regex>

#include "server/boinc/daemons.h"
#include "server/boinc/tools.h"
#include "support/installation.h"
#include "support/log.h"
#include "support/scope_exit.h"
#include "support/system.h"
#include "worker/boinc/install/payload.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSchedulerAddress = "cgi-bin/cgi";
constexpr const char* kBoincScheduler = "bin/boinc_scheduler";
constexpr std::uint64_t kLargestScheduler = 1 << 28;

// The text of the first such element, if it is a short word.
std::string word_in(std::string_view request, std::string_view element) {
  constexpr std::size_t kLongest = 100;
  const std::size_t start = request.find(fmt::format("<{}>", element));
  if (start == std::string_view::npos) return "";
  const std::string rest{request.substr(start, kLongest)};
  std::smatch word;
  return std::regex_search(rest, word, std::regex{fmt::format(R"(^<{0}>\s*(\w+)\s*</{0}>)", element)}) ? word.str(1)
                                                                                                       : "";
}

// It is empty if BOINC's parser, which is lenient and keeps the last of several, might find another.
std::string account_key_in(std::string_view request) {
  constexpr std::string_view kElement = "authenticator";
  int mentions = 0;
  for (std::size_t at = request.find(kElement); at != std::string_view::npos; at = request.find(kElement, at + 1))
    ++mentions;
  return mentions == 2 ? word_in(request, kElement) : "";
}

// `ban` bars all of an account's hosts, and then it may bring no new ones. An operator may also bar one of several.
bool is_banned(BoincDatabase& database, std::int64_t user) {
  return database.number(fmt::format("SELECT MAX(max_results_day = -1) AND NOT MAX(max_results_day <> -1 AND "
                                     "total_credit > 0) FROM host WHERE userid = {}",
                                     user)) != 0;
}

// How many tasks the asking host may hold. The account's other requests wait until the connection is closed.
std::int64_t allowance_of_host(BoincDatabase& database, std::int64_t base, const std::string& request) {
  constexpr int kSecondsToWait = 20;
  constexpr std::int64_t kMostInOneReply = 10'000;
  const std::string key = account_key_in(request);
  if (key.empty()) return 0;
  // A weak key begins with its user's id. BOINC checks the rest.
  const std::string owner = key.find('_') == std::string::npos
                                ? "authenticator = " + database.quoted(key)
                                : "id = " + database.quoted(key.substr(0, key.find('_')));
  const std::int64_t user = database.number("SELECT id FROM user WHERE " + owner);
  if (user == 0 || is_banned(database, user)) return 0;
  if (database.number(fmt::format("SELECT GET_LOCK(CONCAT(MD5(DATABASE()), {}), {})", user, kSecondsToWait)) == 0)
    return 0;

  const std::string held =
      fmt::format("FROM result WHERE userid = {} AND validate_state = 0 AND server_state = 4", user);
  const std::int64_t in_all = database.number("SELECT COUNT(*) " + held);
  const std::int64_t on_this_host = database.number(
      fmt::format("SELECT COUNT(*) {} AND hostid = {}", held, database.quoted(word_in(request, "hostid"))));
  const std::int64_t earned =
      database.number(fmt::format("SELECT COUNT(*) FROM (SELECT 1 FROM result WHERE userid = {} AND validate_state = 1 "
                                  "LIMIT {}) AS valid",
                                  user, in_all + kMostInOneReply));
  // BOINC counts the tasks that the host admits to. One that hides them passes the limit once, and then gets no more.
  return in_all > base + earned ? 0 : base + earned - (in_all - on_this_host);
}

// Only its owner can read it.
fs::path make_temporary_folder() {
  std::string name = (fs::temp_directory_path() / "burro-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) throw DiskError{"create", name, std::generic_category().message(errno)};
  return name;
}

// Unlike write_file(), it does not wait for the disk.
void write_unsynced(const fs::path& path, const std::string& bytes) {
  if (!(std::ofstream{path} << bytes << std::flush))
    throw DiskError{"write", path, std::generic_category().message(errno)};
}

// The operator's config_aux.xml, with no higher a limit on a host's tasks than this.
std::string job_limits_within(const fs::path& root, std::int64_t allowance) {
  const install::XmlFile limits{root / "config_aux.xml", "config"};
  pugi::xml_node jobs = limits.root();
  for (const char* name : {"max_jobs_in_progress", "project", "total_limit", "jobs"}) jobs = child_of(jobs, name);
  if (jobs.text().as_int() > 0) allowance = std::min<std::int64_t>(allowance, jobs.text().as_int());
  jobs.text() = allowance > 0 ? allowance : -1;  // to BOINC, 0 is no limit
  return limits.text();
}

bool is_our_script(const std::string& program) {
  return program.starts_with("#!") && program.find(kBoincScheduler) != std::string::npos;
}

// The web server is in the group that owns the uploads.
bool web_server_can_run(const fs::path& program, const fs::path& uploads) {
  struct stat shared {};
  if (stat(uploads.c_str(), &shared) != 0) return true;
  for (fs::path part = program; part != part.root_path(); part = part.parent_path()) {
    struct stat own {};
    if (stat(part.c_str(), &own) != 0) return false;
    if ((own.st_mode & (own.st_gid == shared.st_gid ? S_IXGRP | S_IXOTH : S_IXOTH)) == 0) return false;
  }
  return true;
}

}  // namespace

std::string schedule(const fs::path& root, const std::string& request) {
  const ConfigFile config{root};
  // Just enough of a project's folder for the scheduler to take its settings from.
  const fs::path settings = make_temporary_folder();
  std::error_code ignored;
  const ScopeExit clear{[&] { fs::remove_all(settings, ignored); }};
  write_unsynced(settings / "request", request);
  std::optional<BoincDatabase> database;
  if (const double base = config.number(kTasksPerAccount); base >= 1) {
    constexpr double kAsGoodAsNoLimit = 1e9;
    std::int64_t allowance = 0;
    try {
      database = required_database(root);
      allowance = allowance_of_host(*database, static_cast<std::int64_t>(std::min(base, kAsGoodAsNoLimit)), request);
    } catch (const MachineError& error) {
      log::warning("{}", error.what());
    }
    // The scheduler opens its log in the folder that the environment names, and reads its two files of settings
    // there. It then takes <project_dir> for all else.
    const std::string logs = "log_" + short_host_name();
    config.set("project_dir", root.string());
    write_unsynced(settings / "config.xml", config.text());
    write_unsynced(settings / "config_aux.xml", job_limits_within(root, allowance));
    fs::create_directory(settings / "cgi-bin");
    fs::create_directory_symlink(root / logs, settings / logs);
    system::set_environment("BOINC_PROJECT_DIR", settings);
  }
  return system::run_program({.words = {(root / kBoincScheduler).string()},
                              .folder = root / "cgi-bin",
                              .input = settings / "request",
                              .drops_stderr = true})
      .output;
}

void put_account_limit_in_place(const std::string& script) {
  if (!file_exists(kSchedulerAddress)) return;
  const std::string present = read_file(kSchedulerAddress, kLargestScheduler);
  if (!is_our_script(present)) install::put_in_place({kBoincScheduler, present, true});
  install::put_in_place({kSchedulerAddress, script, true});
  // BOINC's own upgrade leaves the scheduler that it replaces, at an address that anyone can call.
  const fs::path former = fs::path{kSchedulerAddress} += ".old";
  constexpr fs::perms kAllExec = fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec;
  if (file_exists(former)) fs::permissions(former, kAllExec, fs::perm_options::remove);
}

std::optional<std::string> account_limit_warning(const ConfigFile& config) {
  constexpr const char* kDanger = "one account can take the whole queue";
  const fs::path address = config.project() / kSchedulerAddress;
  if (!file_exists(address)) return std::nullopt;
  if (!is_our_script(read_file(address, kLargestScheduler)))
    return fmt::format("{}, since {} is BOINC's own; run `burro-project upgrade`", kDanger, kSchedulerAddress);
  if (!web_server_can_run(system::program_path(), config.folder("upload_dir", "upload"))) {
    return fmt::format("{}, since the web server may not run {}; open its folders to the project's group", kDanger,
                       system::program_path().string());
  }
  return std::nullopt;
}

}  // namespace burro::server
