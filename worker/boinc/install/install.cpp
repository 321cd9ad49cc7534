#include "worker/boinc/install/install.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "support/errors.h"
#include "support/files.h"
#include "support/installation.h"
#include "support/process.h"
#include "worker/boinc/assignment.h"
#include "worker/boinc/install/app_files.h"
#include "worker/boinc/install/payload.h"
#include "worker/boinc/project_folder.h"
#include "worker/kinds.h"

namespace burro::install {
namespace {

namespace fs = std::filesystem;

// The folder may be missing if it is in a client's `projects`: the project can be attached later.
fs::path project_folder_at(const fs::path& typed) {
  fs::path folder = fs::weakly_canonical(fs::absolute(typed));
  if (!folder.has_filename()) folder = folder.parent_path();
  const fs::path projects = folder.filename() == "projects" ? folder : folder / "projects";
  if (fs::is_directory(projects)) {
    std::set<std::string> choices;
    for (const fs::path& project : fs::directory_iterator{projects}) choices.insert(project.string());
    throw InputError{fmt::format(
        "{} is not the folder of one project; {}", typed.string(),
        choices.empty() ? "attach to the project first" : fmt::format("choose from {}", fmt::join(choices, ", ")))};
  }
  const bool can_be_made =
      !file_exists(folder) && folder.parent_path().filename() == "projects" && file_exists(folder.parent_path());
  if (!fs::is_directory(folder) && !can_be_made) {
    throw InputError{fmt::format("{} is no folder; give a project's, such as {}NAME", typed.string(),
                                 system::conventions().projects_folder)};
  }
  return folder;
}

Offer offer_for(const DeviceCatalog& catalog) {
  Offer offer;
  for (const Kind& kind : kinds()) offer.apps.push_back({kind.app_name(), std::string{kind.title}});
  std::set<std::string> types;
  for (const DeviceInfo& device : catalog.devices) {
    if (boinc::is_coprocessor(device) && device.problem.empty()) types.insert(boinc::coprocessor_type(device));
  }
  offer.coprocessor_types.assign(types.begin(), types.end());
  return offer;
}

// The usable devices that the installed program finds. This also proves that it runs from where it is.
std::multiset<std::string> devices_of_installed_program() {
  boinc::keep_caches_in(".");
  const system::Ending listing =
      system::run_program({.words = {"./" + program_name(), "devices", "--json"}, .drops_stderr = true});
  const Json listed = Json::parse(listing.output, nullptr, /*allow_exceptions=*/false);
  if (listed.is_discarded()) throw DiskError{"run", program_name(), "does its file system allow programs?"};
  std::multiset<std::string> names;
  for (const Json& device : listed.at("devices")) {
    if (device.at("problem").is_null()) names.insert(device.at("name").get<std::string>());
  }
  return names;
}

void check_devices(const DeviceCatalog& catalog, Summary& summary) {
  std::multiset<std::string> reached = devices_of_installed_program();
  for (const DeviceInfo& device : catalog.devices) {
    if (!boinc::is_coprocessor(device)) continue;
    summary.gpus.push_back({.name = device.name,
                            .plan_class = plan_class(boinc::coprocessor_type(device)),
                            .problem = device.problem,
                            .is_reachable = device.problem.empty() && !reached.extract(device.name).empty()});
  }
}

// Root works as the owner, so that no link in that user's folder leads it to a file that the user could not touch.
void enter_as_owner(Summary& summary) {
  const bool exists = file_exists(summary.folder);
  fs::current_path(exists ? summary.folder : summary.folder.parent_path());
  summary.owner = system::owner_name(".");
  if (!system::become_owner_of(".")) {
    throw DiskError{"act as", summary.owner, "run this command with sudo; nothing was changed"};
  }
  if (exists) return;
  create_folder(summary.folder.filename());
  fs::current_path(summary.folder.filename());
}

// What keeps a client from running what is in the folder.
std::vector<std::string> steps_for_folder(const fs::path& folder) {
  const fs::path projects = folder.parent_path();
  if (projects.filename() != "projects") {
    return {"No BOINC client looks in this folder. Run the command again with one in the client's folder `projects`."};
  }
  std::vector<std::string> steps;
  if (const std::string client = system::owner_name(projects);
      file_exists(folder) && system::owner_name(folder) != client) {
    steps.push_back(fmt::format(
        "The client seems to run as {0}. If so, give the folder to {0} with `chown -R`, and run this command again.",
        client));
  }
  if (!boinc::project_url(folder)) {
    steps.emplace_back(
        "The client is attached to no project with this folder. Check its name, or attach the client: boinccmd "
        "--project_attach URL ACCOUNT_KEY");
  }
  return steps;
}

}  // namespace

Summary install_into(const fs::path& folder) {
  Summary summary{.folder = project_folder_at(folder)};
  summary.steps = steps_for_folder(summary.folder);
  const std::vector<File> payload = read_payload(system::program_path());
  const DeviceCatalog catalog = discover_devices();
  const Offer offer = offer_for(catalog);
  for (const App& app : offer.apps) summary.apps.push_back(app.name);
  try {
    enter_as_owner(summary);
    const std::vector<File> app_files = app_files_with(offer);
    for (const File& file : payload) put_in_place(file);
    for (const File& file : app_files) put_in_place(file);
    check_devices(catalog, summary);
  } catch (const InputError& error) {
    throw InputError{fmt::format("{}/{}", summary.folder.string(), error.what())};
  } catch (const std::runtime_error& error) {
    throw DiskError{"install into", summary.folder, error.what()};
  }
  const auto is_out_of_reach = [](const Gpu& gpu) { return gpu.problem.empty() && !gpu.is_reachable; };
  if (std::ranges::any_of(summary.gpus, is_out_of_reach))
    summary.steps.push_back(fmt::format(fmt::runtime(system::conventions().how_to_reach_gpus), summary.owner));
  summary.steps.emplace_back(fmt::format("Restart the client, which reads app_info.xml only then: {}",
                                         system::conventions().how_to_restart_client));
  return summary;
}

}  // namespace burro::install
