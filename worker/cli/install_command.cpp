#include <fmt/ranges.h>

#include "worker/cli/commands.h"
#include "worker/cli/json_answer.h"
#include "worker/install/install.h"

namespace burro::cli {
namespace {

void print_report_as_json(const install::Report& report) {
  Json answer{{"folder", report.folder.string()},
              {"owner", report.owner},
              {"apps", report.apps},
              {"cpu_device", report.cpu_device ? Json(*report.cpu_device) : Json{}},
              {"gpus", Json::array()},
              {"steps", report.steps}};
  for (const install::Gpu& gpu : report.gpus) {
    answer["gpus"].push_back({{"name", gpu.name},
                              {"plan_class", gpu.plan_class},
                              {"problem", problem_or_null(gpu.problem)},
                              {"reachable", gpu.is_reachable}});
  }
  print_answer(answer);
}

std::string state_of(const install::Gpu& gpu, const std::string& owner) {
  if (!gpu.problem.empty()) return "not offered, because " + gpu.problem;
  return fmt::format("{}; {} {} reach it", gpu.plan_class, owner, gpu.is_reachable ? "can" : "CANNOT");
}

void print_report(const install::Report& report) {
  print_text("Installed {} in {}\n", fmt::join(report.apps, " and "), report.folder.string());
  print_text("  CPU: {}\n", report.cpu_device.value_or("no OpenCL device, so plain C++, which is far slower"));
  for (const install::Gpu& gpu : report.gpus) print_text("  GPU: {} ({})\n", gpu.name, state_of(gpu, report.owner));
  if (report.gpus.empty())
    print_text("  GPU: none found. If you have one, install its OpenCL driver and run this again.\n");
  print_text("The client will run only this project's apps that app_info.xml lists. Settings are in app_config.xml.\n");
  print_text("\nWhat remains:\n");
  for (int number = 0; const std::string& step : report.steps) print_text("  {}. {}\n", ++number, step);
}

}  // namespace

void add_install(CommandLine& line) {
  const auto folder = std::make_shared<std::string>();
  CLI::App& command = line.add_command("install", "Set Burro up in a BOINC client's project folder",
                                       "Example:\n  sudo burro install /var/lib/boinc-client/projects/NAME");
  command.add_option("folder", *folder, "The project's folder")->type_name("")->required();
  command.callback(
      [&line, folder] { (line.shared.json ? print_report_as_json : print_report)(install::install_into(*folder)); });
}

}  // namespace burro::cli
