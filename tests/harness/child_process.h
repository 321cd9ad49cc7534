// Runs a real program, and collects what it prints.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/harness/temporary_folder.h"

namespace burro::test {

struct Command {
  std::vector<std::string> words;        // the program, by path or from PATH, then its arguments
  std::filesystem::path folder = ".";    // in which it runs
  std::vector<std::string> environment;  // "NAME=value", added to ours
};

struct Outcome {
  int status = 0;  // the exit status, or minus the number of the signal that ended it
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// A wait that lasts for minutes is taken for a hang, and throws.
class ChildProcess {
 public:
  explicit ChildProcess(const Command& command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  // Kills it if it still runs.
  ~ChildProcess();

  // Both throw if the process ends first.
  void wait_until(const std::function<bool()>& condition);
  void wait_for_log(std::string_view text);

  // Does nothing once the process has ended.
  void send_signal(int number);
  bool has_ended();
  Outcome wait();

 private:
  [[nodiscard]] Outcome outcome() const;

  TemporaryFolder streams_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

inline Outcome run_to_end(const Command& command) { return ChildProcess{command}.wait(); }

}  // namespace burro::test
