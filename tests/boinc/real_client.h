// Debian's BOINC client in a folder of its own, attached to a stand-in project, with all outside contact switched off.
#pragma once

#include "tests/boinc/stand_in_project.h"
#include "tests/harness/program_fixture.h"

namespace burro::test {

class RealClient {
 public:
  static constexpr std::string_view kAccountKey = "5ec2e7a11ce0fbeefcafe0123456789ab";

  explicit RealClient(const StandInProject& project);

  [[nodiscard]] std::filesystem::path project_folder() const;

  // The client and its tasks get this environment, and next to nothing else.
  void start(const Words& environment);
  void quit();
  void kill();

  // Throws if the client ends or hangs first.
  void wait_until(const std::function<bool()>& condition);
  // While no more than one task runs: for the next time that its log holds `text`.
  void wait_for_task_log(std::string_view text);
  // After a failure the client would keep quiet for minutes, so this prods it.
  StandInProject::Report wait_for_report(const std::string& task);

  // Makes the client ask the scheduler now.
  void update() const;
  // "suspend", "resume" or "abort"
  void command_task(const std::string& task, const std::string& command) const;
  // A field of the first task as `boinccmd --get_tasks` prints it, such as "PID"; 0 if there is none.
  [[nodiscard]] double task_number(const std::string& field) const;
  [[nodiscard]] std::string messages() const { return ask({"--get_messages"}); }

 private:
  [[nodiscard]] std::string ask(const Words& arguments) const;

  const StandInProject& project_;
  TemporaryFolder data_;
  std::string control_port_;
  std::optional<ChildProcess> process_;
  std::size_t task_log_seen_ = 0;
};

}  // namespace burro::test
