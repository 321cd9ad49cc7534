#include <fmt/ranges.h>

#include "cli/burro_project/commands.h"
#include "server/boinc/sanctions.h"
#include "server/boinc/tools.h"
#include "server/project/withdrawal.h"

namespace burro::server {
namespace {

// The ledger knows only those who have returned a result, so BOINC is asked for any other.
Volunteer volunteer_called(Project& project, const std::string& word) {
  std::vector<Volunteer> found = project.ledger().volunteers().called(word);
  if (std::optional<BoincDatabase> database = found.empty() ? BoincDatabase::of(project.root()) : std::nullopt)
    found = database->users_called(word);
  if (found.empty()) throw InputError{fmt::format("no user has the id or the name {}", excerpt(word))};
  if (found.size() == 1) return found.front();
  std::vector<std::int64_t> ids;
  for (const Volunteer& one : found) ids.push_back(one.user);
  throw InputError{fmt::format("the users {} are all called {}; give the id", fmt::join(ids, ", "), excerpt(word))};
}

// Returns how many units of each campaign will be done again.
std::map<std::string, std::int64_t> doubt(Project& project, const Volunteer& named, bool bans) {
  std::map<std::string, std::int64_t> redone;
  project.ledger().transact([&] {
    project.ledger().volunteers().change(named.user, [&](Volunteer& volunteer) {
      volunteer.profile = named.profile;
      volunteer.is_distrusted = true;
      volunteer.is_banned = volunteer.is_banned || bans;
    });
    redone = withdraw_results_of(project, named.user);
  });
  for (const auto& [name, count] : redone) project.merge_finished_units(name);
  if (bans) {
    BoincDatabase database = required_database(project.root());
    apply_ban(database, named.user);
  }
  return redone;
}

void trust_again(Project& project, const Volunteer& named) {
  if (named.is_banned) {
    BoincDatabase database = required_database(project.root());
    lift_ban(database, named.user);
  }
  project.ledger().volunteers().change(named.user, [](Volunteer& volunteer) {
    volunteer.is_distrusted = volunteer.is_banned = false;
    if (volunteer.probation > 0) volunteer.end_probation();
  });
}

void add_sanction(CommandLine& line, const std::string& name, const std::string& description) {
  const auto undoes = std::make_shared<bool>();
  CLI::App& command = line.add(name, description, "1234", [&line, undoes, bans = name == "ban"] {
    Project project{line.options.project};
    const Volunteer named = volunteer_called(project, trimmed(line.options.subject));
    std::map<std::string, std::int64_t> redone;
    if (*undoes) {
      trust_again(project, named);
    } else {
      redone = doubt(project, named, bans);
    }
    const bool is_banned = project.ledger().volunteers().with_id(named.user).is_banned;
    if (line.options.json) {
      return cli::print_answer({{"user", named.user},
                                {"name", named.profile.name},
                                {"trusted", *undoes},
                                {"banned", is_banned},
                                {"redone", redone}});
    }
    const char* standing = is_banned ? "banned" : "no longer trusted";
    cli::print_text("{} (user {}) is {}.\n", named.profile.name, named.user, *undoes ? "trusted again" : standing);
    for (const auto& [campaign, count] : redone)
      cli::print_text("{}: {} of its units will be done again.\n", campaign, count);
    if (!*undoes && redone.empty()) cli::print_text("No result rests on them alone.\n");
  });
  line.with_json(line.with_subject(command, "user", "A user's id in BOINC, or their name"));
  command.add_flag("--undo", *undoes, "Trust them again");
}

}  // namespace

void add_volunteer_commands(CommandLine& line) {
  line.group = "Volunteers";
  add_sanction(line, "distrust", "Do again all that only one user vouched for");
  add_sanction(line, "ban", "Distrust a user, and send them no more work");
}

}  // namespace burro::server
