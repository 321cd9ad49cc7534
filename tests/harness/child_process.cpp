#include "tests/harness/child_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ostream>
#include <system_error>
#include <thread>

#include "support/clock.h"
#include "tests/harness/fallbacks.h"

namespace burro::test {

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << "\nstdout:\n" << outcome.out << "\nstderr:\n" << outcome.err;
}

ChildProcess::ChildProcess(const Command& command) {
  // env becomes the program, so signals reach it directly.
  std::vector<std::string> words{"env", "--default-signal", "--chdir", command.folder};
  words.insert(words.end(), command.environment.begin(), command.environment.end());
  words.insert(words.end(), command.words.begin(), command.words.end());
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  streams_.write("out", "");
  streams_.write("err", "");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (streams_ / "out").c_str(), O_WRONLY | O_APPEND, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (streams_ / "err").c_str(), O_WRONLY | O_APPEND, 0);
  const int error = posix_spawnp(&id_, "env", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error{error, std::generic_category(), "cannot start " + command.words.at(0)};
}

ChildProcess::~ChildProcess() {
  expect_no_fallback_in(streams_.read("err"));
  if (has_ended()) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

void ChildProcess::wait_until(const std::function<bool()>& condition) {
  constexpr std::chrono::minutes kHang{15};  // Oclgrind takes five on a busy machine
  for (const Stopwatch stopwatch; stopwatch.elapsed() < kHang;) {
    const bool had_ended = has_ended();
    if (condition()) return;
    if (had_ended) throw std::runtime_error{"the process ended too soon:\n" + outcome().err};
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }
  throw std::runtime_error{"the process hangs:\n" + outcome().err};
}

void ChildProcess::wait_for_log(std::string_view text) {
  wait_until([&] { return streams_.read("err").find(text) != std::string::npos; });
}

void ChildProcess::send_signal(int number) {
  if (!has_ended()) kill(id_, number);
}

bool ChildProcess::has_ended() {
  if (int raw = 0; !status_ && waitpid(id_, &raw, WNOHANG) == id_) {
    status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : -WTERMSIG(raw);
  }
  return status_.has_value();
}

Outcome ChildProcess::wait() {
  wait_until([this] { return has_ended(); });
  return outcome();
}

Outcome ChildProcess::outcome() const {
  return {.status = status_.value_or(0), .out = streams_.read("out"), .err = streams_.read("err")};
}

}  // namespace burro::test
