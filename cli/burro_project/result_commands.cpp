#include "cli/burro_project/commands.h"
#include "server/boinc/privacy.h"
#include "server/boinc/publisher.h"
#include "server/project/damage.h"
#include "server/project/export.h"
#include "server/sqlite_file.h"
#include "support/files.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> chosen_campaigns(const CommandLine& line, Project& project) {
  return line.options.words.empty() ? project.campaign_names() : line.options.words;
}

void add_status(CommandLine& line) {
  const auto checks = std::make_shared<bool>();
  CLI::App& status = line.add("status", "Say how the campaigns and the server stand", "--json", [&line, checks] {
    Project project{line.options.project};
    const std::vector<std::string> damage = *checks ? find_damage(project) : std::vector<std::string>{};
    try {
      const bool has_warned = line.print_status(project, chosen_campaigns(line, project), Json::object(), "", damage);
      if (*checks && has_warned) line.status = kFaultFoundStatus;
    } catch (const DamageError&) {
      if (damage.empty()) throw;
      for (const std::string& finding : damage) log::warning("{}", finding);
      line.status = kFaultFoundStatus;
    }
  });
  line.with_json(status).add_flag("--check", *checks, "Also look for damage, and exit with 1 on any warning");
  status.add_option("names", line.options.words, "Only these campaigns")->type_name("");
}

void add_report(CommandLine& line) {
  CLI::App& report = line.add("report", "Write that as a web page, with charts", "--out html/user/burro.html", [&line] {
    const fs::path path = line.options.out.empty() ? "report.html" : line.options.out;
    Publisher publisher{path};
    line.in_rounds(std::chrono::minutes{1}, [&](Project& project) {
      InputPaths inputs;
      inputs.add(project.folder());
      if (path.extension() != ".html") inputs.refuse_to_overwrite(path);  // no campaign keeps a page
      publisher.publish(project, chosen_campaigns(line, project));
    });
    cli::print_text("{}\n", path.string());
  });
  cli::add_option(report, "--out", "FILE", line.options.out, "The page (default: report.html)");
  report.add_flag("--watch", line.options.watch, "Write it again every minute");
  report.add_option("names", line.options.words, "Only these campaigns")->type_name("");
}

void add_export(CommandLine& line) {
  const auto unit = std::make_shared<std::optional<std::int64_t>>();
  CLI::App& exporting =
      line.add("export", "Write a campaign's tables as CSV, and its winning model", "sweep --out best", [&line, unit] {
        Project project{line.options.project};
        try_to_sync_profiles(project);
        // The daemons may change the ledger meanwhile, and the files must agree with each other.
        project.ledger().file().hold_still([&] {
          const std::unique_ptr<Campaign> campaign = project.campaign(line.options.subject);
          const std::string usual = campaign->row().name + (*unit ? fmt::format("-{}", **unit) : "-export");
          const fs::path folder = line.options.out.empty() ? usual : line.options.out;
          for (const fs::path& file :
               *unit ? export_unit(*campaign, **unit, folder) : export_answer(project.ledger(), *campaign, folder))
            cli::print_text("{}\n", file.string());
        });
      });
  line.with_subject(exporting, "name", "A campaign's name");
  cli::add_option(exporting, "--out", "DIR", line.options.out, "The folder (default: NAME-export, or NAME-N)");
  cli::add_option(exporting, "--unit", "N", *unit, "Write only this unit and its outputs");
}

}  // namespace

void add_result_commands(CommandLine& line) {
  line.group = "Results";
  add_status(line);
  add_report(line);
  add_export(line);
}

}  // namespace burro::server
