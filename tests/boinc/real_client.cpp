#include "tests/boinc/real_client.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <unistd.h>

#include <csignal>

#include "support/clock.h"
#include "tests/harness/fallbacks.h"

namespace burro::test {
namespace {

constexpr std::string_view kPassword = "test";
constexpr std::string_view kTaskLog = "slots/0/stderr.txt";

std::string free_port() {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof address;
  auto* any_address = reinterpret_cast<sockaddr*>(&address);
  const bool found = bind(listener, any_address, length) == 0 && getsockname(listener, any_address, &length) == 0;
  close(listener);
  if (!found) throw std::runtime_error{"no port is free on loopback"};
  return std::to_string(ntohs(address.sin_port));
}

std::string each_set_to(int value, const Words& tags) {
  std::string lines;
  for (const std::string& tag : tags) lines += fmt::format("<{0}>{1}</{0}>\n", tag, value);
  return lines;
}

// A proxy in our environment would draw the client's requests away from loopback.
Command without_our_environment(const Words& environment, const Words& words) {
  Command command{.words = {"env", "--ignore-environment", fmt::format("PATH={}", std::getenv("PATH"))}};
  command.words.insert(command.words.end(), environment.begin(), environment.end());
  command.words.insert(command.words.end(), words.begin(), words.end());
  return command;
}

}  // namespace

RealClient::RealClient(const StandInProject& project) : project_{project} {
  data_.write("cc_config.xml", "<cc_config>\n<options>\n" +
                                   each_set_to(1, {"dont_contact_ref_site", "no_info_fetch", "skip_cpu_benchmarks",
                                                   "report_results_immediately", "allow_multiple_clients"}) +
                                   "</options>\n</cc_config>\n");
  data_.write("global_prefs_override.xml",
              "<global_preferences>\n" +
                  each_set_to(1, {"run_if_user_active", "run_gpu_if_user_active", "run_on_batteries", "disk_interval",
                                  "leave_apps_in_memory"}) +
                  each_set_to(0, {"suspend_cpu_usage", "disk_min_free_gb"}) + each_set_to(100, {"disk_max_used_pct"}) +
                  "</global_preferences>\n");
  data_.write(fmt::format("account_{}.xml", project.short_name()),
              fmt::format("<account>\n<master_url>{}</master_url>\n<authenticator>{}</authenticator>\n</account>\n",
                          project.url(), kAccountKey));
  data_.write("gui_rpc_auth.cfg", kPassword);
  std::filesystem::create_directories(project_folder());
}

std::filesystem::path RealClient::project_folder() const { return data_ / "projects" / project_.short_name(); }

void RealClient::start(const Words& environment) {
  control_port_ = free_port();
  Words variables = environment;
  for (const char* name : {"POCL_CACHE_DIR", "POCL_WORK_GROUP_SPECIALIZATION"}) {
    variables.push_back(fmt::format("{}={}", name, std::getenv(name)));
  }
  // The client looks for GPUs by running itself again, which takes its full path.
  const std::string program = run_to_end({.words = {"sh", "-c", "command -v boinc"}}).out;
  if (program.empty()) throw std::runtime_error{"the BOINC client is missing; `./dev test` fetches it"};
  // At its usual idle priority, a task would stand still for as long as other tests keep the cores busy.
  process_.emplace(
      without_our_environment(variables, {program.substr(0, program.find('\n')), "--dir", data_.path(),
                                          "--no_info_fetch", "--no_priority_change", "--gui_rpc_port", control_port_}));
}

void RealClient::quit() {
  static_cast<void>(ask({"--quit"}));
  process_->wait();
}

void RealClient::kill() {
  process_->send_signal(SIGKILL);
  process_->wait();
}

void RealClient::wait_until(const std::function<bool()>& condition) {
  const auto patiently = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
    return condition();
  };
  if (!process_->has_ended()) return process_->wait_until(patiently);
  // A task that outlives its client has long seen to that by then.
  for (const Stopwatch waited; !patiently();) {
    if (waited.elapsed() > std::chrono::minutes{1}) throw std::runtime_error{"waited in vain, without a client"};
  }
}

void RealClient::wait_for_task_log(std::string_view text) {
  wait_until([&] {
    const std::size_t found = data_.has(kTaskLog) ? data_.read(kTaskLog).find(text, task_log_seen_) : std::string::npos;
    if (found != std::string::npos) task_log_seen_ = found + text.size();
    return found != std::string::npos;
  });
}

void RealClient::update() const { static_cast<void>(ask({"--project", project_.url(), "update"})); }

StandInProject::Report RealClient::wait_for_report(const std::string& task) {
  wait_until([&] {
    if (ask({"--get_tasks"}).find("ready to report: yes") != std::string::npos) update();
    std::this_thread::sleep_for(std::chrono::milliseconds{400});
    return project_.report_of(task).has_value();
  });
  StandInProject::Report report = project_.report_of(task).value();
  expect_no_fallback_in(report.log);
  return report;
}

void RealClient::command_task(const std::string& task, const std::string& command) const {
  static_cast<void>(ask({"--task", project_.url(), task, command}));
}

double RealClient::task_number(const std::string& field) const {
  const std::string tasks = ask({"--get_tasks"});
  const std::string label = "   " + field + ": ";
  const std::size_t found = tasks.find(label);
  return found == std::string::npos ? 0 : std::stod(tasks.substr(found + label.size()));
}

std::string RealClient::ask(const Words& arguments) const {
  Words words{"boinccmd", "--host", "127.0.0.1:" + control_port_, "--passwd", std::string{kPassword}};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return run_to_end(without_our_environment({}, words)).out;
}

}  // namespace burro::test
