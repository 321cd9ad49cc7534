#include "server/boinc/hosting.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "server/boinc/templates.h"
#include "server/boinc/tools.h"
#include "support/log.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

// make_project names such a file like the project.
fs::path file_of_project(const fs::path& root, const char* ending) { return root / root.filename() += ending; }

// That works for root, and for a member of the group.
bool give_to_group_of(const std::string& user, const fs::path& root) {
  const passwd* const entry = getpwnam(user.c_str());
  return entry != nullptr && run_command({"chgrp", "-R", std::to_string(entry->pw_gid), root.string()}).succeeded;
}

}  // namespace

std::vector<std::string> prepare_for_web_server(const fs::path& root, const std::string& web_user) {
  const std::string name = root.filename().string();
  const fs::path apache_file = file_of_project(root, ".httpd.conf");
  write_file(apache_file, filled(embedded_template("httpd.conf"), {{"NAME", name}, {"PROJECT", root.string()}}));

  std::vector<std::string> steps;
  if (!give_to_group_of(web_user, root)) {
    const group* const own = getgrgid(getegid());
    steps.push_back(fmt::format("As root, let the web server into the project's group: usermod -aG {} {}",
                                own != nullptr ? own->gr_name : std::to_string(getegid()), web_user));
  }
  // The group can read all but the private keys, and write only in the folders that make_project has opened to it.
  // What is made later gets that group too.
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator{root}) {
    const fs::perms present = entry.status().permissions();
    const bool is_runnable = (present & fs::perms::owner_exec) != fs::perms::none;
    fs::permissions(entry,
                    entry.is_directory() ? present | fs::perms::set_gid : fs::perms{is_runnable ? 0755U : 0644U});
  }
  fs::permissions(root, fs::perms{02750});
  for (const char* key : {"keys/code_sign_private", "keys/upload_private"})
    fs::permissions(root / key, fs::perms{0600});

  steps.push_back(
      fmt::format("As root, have Apache serve it: cp {} /etc/apache2/sites-enabled/{}.conf && a2enmod cgi && "
                  "systemctl restart apache2",
                  apache_file.string(), name));
  return steps;
}

std::string cron_step(const fs::path& root) {
  return fmt::format("Put the line in {} into your crontab, which restarts any daemon that ends.",
                     file_of_project(root, ".cronjob").string());
}

std::optional<std::string> add_to_crontab(const fs::path& root) {
  const system::Ending listing = run_command({"LC_ALL=C", "crontab", "-l"});
  if (!listing.succeeded && listing.output.find("no crontab for") == std::string::npos) {
    log::warning("cannot read the crontab: {}", trimmed(listing.output));
    return cron_step(root);
  }
  const std::string present = listing.succeeded ? listing.output : "";
  const std::string line = read_file(file_of_project(root, ".cronjob"), 1 << 16);
  if (("\n" + present).find("\n" + line) != std::string::npos) return std::nullopt;
  const fs::path draft = root / "keys" / "crontab";
  write_file(draft, "");
  fs::permissions(draft, fs::perms{0600});  // other lines may hold secrets
  write_file(draft, present + (present.empty() || present.ends_with('\n') ? "" : "\n") + line);
  const system::Ending ending = run_command({"crontab", "-"}, ".", draft);
  remove_file(draft);
  if (ending.succeeded) return std::nullopt;
  log::warning("cannot change the crontab: {}", trimmed(ending.output));
  return cron_step(root);
}

}  // namespace burro::server
