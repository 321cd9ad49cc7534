#include "worker/install/install.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "support/errors.h"
#include "support/files.h"
#include "support/installation.h"
#include "worker/boinc/assignment.h"
#include "worker/boinc/project_folder.h"
#include "worker/install/app_files.h"
#include "worker/install/payload.h"
#include "worker/kind.h"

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
    throw InputError{
        fmt::format("{} is no folder; give a project's, such as /var/lib/boinc-client/projects/NAME", typed.string())};
  }
  return folder;
}

Offer offer_for(const opencl::Catalog& catalog) {
  Offer offer;
  for (const Kind& kind : kinds()) offer.apps.push_back({fmt::format("burro_{}", kind.name), std::string{kind.title}});
  std::set<std::string> types;
  for (const opencl::DeviceInfo& device : catalog.devices) {
    if (boinc::is_coprocessor(device) && device.problem.empty()) types.insert(boinc::coprocessor_type(device));
  }
  offer.coprocessor_types.assign(types.begin(), types.end());
  return offer;
}

// The usable devices that the installed program finds. This also proves that it runs from where it is.
std::multiset<std::string> devices_of_installed_program() {
  boinc::keep_caches_in(".");
  const std::string command = fmt::format("./{} devices --json 2>/dev/null", kProgramName);
  const Json listed = Json::parse(system::output_of(command.c_str()), nullptr, /*allow_exceptions=*/false);
  if (listed.is_discarded()) throw DiskError{"run", kProgramName, "does its file system allow programs?"};
  std::multiset<std::string> names;
  for (const Json& device : listed.at("devices")) {
    if (device.at("problem").is_null()) names.insert(device.at("name").get<std::string>());
  }
  return names;
}

std::vector<Gpu> check_gpus(const opencl::Catalog& catalog, bool as_owner) {
  std::multiset<std::string> reached = devices_of_installed_program();
  std::vector<Gpu> gpus;
  for (const opencl::DeviceInfo& device : catalog.devices) {
    if (!boinc::is_coprocessor(device)) continue;
    Gpu& gpu = gpus.emplace_back(Gpu{device.name, plan_class(boinc::coprocessor_type(device)), device.problem});
    if (as_owner && device.problem.empty()) gpu.is_reachable = !reached.extract(device.name).empty();
  }
  return gpus;
}

std::vector<std::string> remaining_steps(const Report& report, bool as_owner) {
  std::vector<std::string> steps;
  if (!as_owner) {
    steps.push_back(fmt::format(
        "Run this command again with sudo. Only then do the files belong to {0}, and is it checked that {0} can "
        "reach each GPU.",
        report.owner));
  }
  if (std::any_of(report.gpus.begin(), report.gpus.end(), [](const Gpu& gpu) { return gpu.is_reachable == false; })) {
    steps.push_back(
        fmt::format("Let {0} reach the GPUs, usually with: sudo usermod -aG video,render {0}", report.owner));
  }
  if (!report.cpu_device) steps.emplace_back("For fast CPU tasks, install PoCL: sudo apt install pocl-opencl-icd");
  if (as_owner && !boinc::project_url(".")) {
    steps.emplace_back("Attach the client to the project: boinccmd --project_attach URL ACCOUNT_KEY");
  }
  steps.emplace_back("Restart the client, which reads app_info.xml only then: sudo systemctl restart boinc-client");
  return steps;
}

}  // namespace

Report install_into(const fs::path& folder) {
  Report report{.folder = project_folder_at(folder)};
  std::vector<File> files = read_payload();
  const opencl::Catalog catalog = opencl::discover();
  const Offer offer = offer_for(catalog);
  for (const App& app : offer.apps) report.apps.push_back(app.name);
  if (const auto cpu = boinc::cpu_within(catalog, 1)) report.cpu_device = cpu->name;

  bool as_owner = false;
  try {
    // Root works as the owner, so that no link in that user's folder leads it to a file that the user could not touch.
    const bool exists = file_exists(report.folder);
    fs::current_path(exists ? report.folder : report.folder.parent_path());
    report.owner = system::owner_name(".");
    as_owner = system::become_owner_of(".");
    if (!exists) {
      create_folder(report.folder.filename());
      fs::current_path(report.folder.filename());
    }
    files.push_back({kAppInfoName, app_info_with(offer, {})});
    files.push_back({kAppConfigName, app_config_with(offer, {})});
    for (const File& file : files) put_in_place(file);
    report.gpus = check_gpus(catalog, as_owner);
  } catch (const InputError& error) {
    throw InputError{fmt::format("{}/{}", report.folder.string(), error.what())};
  } catch (const std::runtime_error& error) {
    throw DiskError{"install into", report.folder, fmt::format("{}{}", error.what(), as_owner ? "" : "; try sudo")};
  }
  report.steps = remaining_steps(report, as_owner);
  return report;
}

}  // namespace burro::install
