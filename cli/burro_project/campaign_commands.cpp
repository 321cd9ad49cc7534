#include "cli/burro_project/commands.h"
#include "server/boinc/settings.h"
#include "server/project/audit.h"
#include "server/project/local.h"
#include "worker/terminal/terminal_host.h"
#include "workunits/exact_json.h"

namespace burro::server {
namespace {

void run_until_signalled(const Project& project, const std::string& name, const std::vector<std::string>& devices) {
  static std::atomic<int> signal{0};
  system::on_stop_signal([](int number) { signal = number; });
  log::set_editor(without_details_of_runs);
  run_locally(project.root(), name, devices, signal, exit_after_hang);
  if (signal == 0) return;
  log::info("Stopped, with checkpoints. The same command resumes it");
  system::exit_with_signal(signal);
}

void add_local(CommandLine& line) {
  const auto devices = std::make_shared<std::vector<std::string>>();
  CLI::App& local =
      line.add("local", "Run a campaign on this machine's devices, or resume it", "sweep.json", [&line, devices] {
        const std::string& subject = line.options.subject;
        const bool is_file =
            std::filesystem::is_regular_file(subject) || std::filesystem::path{subject}.has_extension();
        Project project{line.options.project, is_file ? Project::IfMissing::kCreate : Project::IfMissing::kRefuse};
        const std::string name = is_file ? project.adopt(subject, Project::Adoption::kEither) : subject;
        run_until_signalled(project, name, *devices);
        line.print_status(project, {name});
      });
  line.with_json(line.with_subject(local, "campaign", "A campaign file, or a campaign's name"));
  cli::add_option(local, "--device", "DEVICE", *devices,
                  "As for `burro run`; repeat it for more workers\n(default: every GPU, else as for `burro run`)")
      ->allow_extra_args(false);
}

// The campaign has been added by now, so a device that fails its trial is only a warning.
Json measured_audit_capacity(Project& project, const std::string& name) try {
  const AuditSettings settings = audit_settings_of(project.root());
  return audit_capacity(*project.campaign(name), settings.device, settings.share);
} catch (const std::runtime_error& error) {
  log::warning("cannot time an audit: {}", error.what());
  return nullptr;
}

void add_adoption(CommandLine& line, const std::string& command, const std::string& description,
                  Project::Adoption adoption) {
  const auto work = [&line, adoption] {
    Project project{line.options.project,
                    adoption == Project::Adoption::kAdd ? Project::IfMissing::kCreate : Project::IfMissing::kRefuse};
    const std::string name = project.adopt(line.options.subject, adoption);
    const std::unique_ptr<Campaign> campaign = project.campaign(name);
    campaign->log_advice();
    if (campaign->policy().has_legs) warn_if_clients_back_off(project.root());
    const Json capacity = measured_audit_capacity(project, name);
    line.print_status(project, {name}, {{"audit_capacity", capacity}},
                      capacity.is_null() ? "" : audit_capacity_text(capacity));
  };
  line.with_json(line.with_subject(line.add(command, description, "range.json", work), "file", "A campaign file"));
}

void add_switch(CommandLine& line, const std::string& command, const std::string& description, CampaignState state) {
  const auto work = [&line, state] {
    Project project{line.options.project};
    project.set_state(line.options.subject, state);
    line.print_status(project, {line.options.subject});
  };
  line.with_json(line.with_subject(line.add(command, description, "range", work), "name", "A campaign's name"));
}

// Each option stands for the key of its name, and its text is read as that key's value would be.
void add_set(CommandLine& line) {
  const auto texts = std::make_shared<std::map<std::string, std::optional<std::string>>>();
  CLI::App& command =
      line.add("set", "Change a campaign's priority, deadline or copies", "range --priority 5", [&line, texts] {
        Json changes = Json::object();
        for (const auto& [key, text] : *texts) {
          if (text) changes[key] = Json::accept(lower_case(*text)) ? parse_exact_json(lower_case(*text)) : Json(*text);
        }
        if (changes.empty()) throw InputError{"say what to change, as in `set range --priority 5`"};
        Project project{line.options.project};
        project.set_policy(line.options.subject, changes);
        line.print_status(project, {line.options.subject});
      });
  line.with_json(line.with_subject(command, "name", "A campaign's name"));
  cli::add_option(command, "--priority", "N", (*texts)["priority"], "Its share of the queues");
  cli::add_option(command, "--deadline-days", "DAYS", (*texts)["deadline_days"],
                  "The time that a volunteer has for a job");
  cli::add_option(command, "--copies", "N", (*texts)["copies"], "How many volunteers must agree");
  cli::add_option(command, "--adaptive", "true|false", (*texts)["adaptive"],
                  "Whether one copy from a proven host may do");
  cli::add_option(command, "--run-on", "DEVICES", (*texts)["run_on"], "cpu, gpu or any");
}

}  // namespace

void add_campaign_commands(CommandLine& line) {
  line.group = "Campaigns";
  add_local(line);
  add_adoption(line, "add", "Add a campaign", Project::Adoption::kAdd);
  add_adoption(line, "extend", "Give a campaign the further work of its edited file", Project::Adoption::kExtend);
  add_set(line);
  add_switch(line, "pause", "Hand out no more units for now", CampaignState::kPaused);
  add_switch(line, "resume", "Carry on, and try failed units again", CampaignState::kRunning);
  add_switch(line, "cancel", "Call back a campaign's jobs, and keep its results", CampaignState::kCancelled);
  CLI::App& removing = line.add("remove", "Delete a campaign that has ended, and its results", "range", [&line] {
    Project{line.options.project}.remove(line.options.subject);
    cli::print_text("The campaign {} and its results are deleted.\n", line.options.subject);
  });
  line.with_subject(removing, "name", "A campaign's name");
}

}  // namespace burro::server
