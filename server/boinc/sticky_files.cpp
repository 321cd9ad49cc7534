#include "server/boinc/sticky_files.h"

#include <sstream>

#include "server/boinc/tools.h"
#include "server/project/damage.h"
#include "support/log.h"
#include "workunits/unit_file.h"

namespace burro::server {
namespace {

std::filesystem::path download_path(const Project& project, const std::string& name) {
  return project.root() / trimmed(run_tool(project.root(), {"dir_hier_path", name}));
}

// Adds a pattern to the scheduler's list of the sticky files that clients must delete, or takes it out.
void set_deletion_pattern(const std::filesystem::path& root, const std::string& pattern, bool is_listed) {
  const std::filesystem::path path = root / "file_delete_regex";
  std::istringstream lines{file_exists(path) ? read_file(path, kMaxUnitBytes) : ""};
  std::string others;
  bool was_listed = false;
  for (std::string line; std::getline(lines, line);) {
    was_listed = was_listed || trimmed(line) == pattern;
    if (trimmed(line) != pattern) others += line + "\n";
  }
  if (was_listed != is_listed) write_file(path, is_listed ? others + pattern + "\n" : others);
}

void note_sticky_files(Project& project, const Campaign& campaign, bool are_wanted) {
  set_deletion_pattern(project.root(), "^" + sticky_name(campaign, ""), !are_wanted);
  project.ledger().transact([&] {
    CampaignRow row = project.campaign(campaign.row().name)->row();
    if (std::exchange(row.has_sticky_files, are_wanted) != are_wanted) project.ledger().save(row);
  });
}

}  // namespace

std::string sticky_name(const Campaign& campaign, const std::string& file) {
  return fmt::format("burro_{}_data_{}", campaign.row().name, file);
}

void offer_sticky_files(Project& project, const Campaign& campaign, const std::vector<std::string>& files,
                        const std::filesystem::path& staging) {
  if (!files.empty()) note_sticky_files(project, campaign, true);
  for (const std::string& file : files) {
    const std::string name = sticky_name(campaign, file);
    if (file_exists(download_path(project, name) += ".md5")) continue;
    require_whole_data(campaign.folder().data() / file);
    copy_file(campaign.folder().data() / file, staging / name);
  }
}

void withdraw_download(const Project& project, const std::string& name) {
  const std::filesystem::path offered = download_path(project, name);
  remove_file(offered.string() + ".md5");
  remove_file(offered);
}

void release_sticky_files(Project& project, const Campaign& campaign) {
  for (const std::filesystem::path& file : std::filesystem::directory_iterator{campaign.folder().data()})
    withdraw_download(project, sticky_name(campaign, file.filename().string()));
  note_sticky_files(project, campaign, false);
  log::info("{} has ended, so volunteers' clients will delete its data", campaign.row().name);
}

}  // namespace burro::server
