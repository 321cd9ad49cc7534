#include <fmt/ranges.h>

#include "cli/burro/commands.h"
#include "support/installation.h"
#include "worker/boinc/install/install.h"

namespace burro::cli {
namespace {

void print_summary_as_json(const install::Summary& summary) {
  Json answer{{"folder", summary.folder.string()},
              {"owner", summary.owner},
              {"apps", summary.apps},
              {"cpu_device", "cpu"},
              {"gpus", Json::array()},
              {"steps", summary.steps}};
  for (const install::Gpu& gpu : summary.gpus) {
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

void print_summary(const install::Summary& summary) {
  print_text("Installed {} in {}\n", fmt::join(summary.apps, " and "), summary.folder.string());
  print_text("  CPU: Burro's own engine, with {}\n", name_of(cpu::Processor{}.set));
  for (const install::Gpu& gpu : summary.gpus) print_text("  GPU: {} ({})\n", gpu.name, state_of(gpu, summary.owner));
  if (summary.gpus.empty())
    print_text("  GPU: none found. If you have one, install its OpenCL driver and run this again.\n");
  print_text("The client will run only this project's apps that app_info.xml lists. Settings are in app_config.xml.\n");
  print_text("\nWhat remains:\n");
  for (int number = 0; const std::string& step : summary.steps) print_text("  {}. {}\n", ++number, step);
}

}  // namespace

void add_install(CommandLine& line) {
  const auto folder = std::make_shared<std::string>();
  CLI::App& command = line.add_command("install", "Set Burro up in a BOINC client's project folder",
                                       fmt::format("Example, as root or an administrator:\n  burro install {}NAME",
                                                   system::conventions().projects_folder));
  add_operand(command, "folder", *folder, "The project's folder");
  command.callback(
      [&line, folder] { (line.shared.json ? print_summary_as_json : print_summary)(install::install_into(*folder)); });
}

}  // namespace burro::cli
