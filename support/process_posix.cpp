#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <sstream>
#include <system_error>

#include "support/errors.h"
#include "support/installation.h"
#include "support/process.h"

namespace burro::system {

Ending run_program(const Invocation& invocation) {
  std::vector<std::string> words = invocation.words;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw DiskError{"run", words.front(), std::generic_category().message(errno)};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, invocation.input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  if (invocation.drops_stderr) posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
#if __GLIBC_PREREQ(2, 29)  // only the server names a folder, and it is never built for an older one
  posix_spawn_file_actions_addchdir_np(&actions, invocation.folder.c_str());
#endif
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  Ending ending;
  std::array<char, 4096> block{};
  for (ssize_t got = 1; got > 0 || (got < 0 && errno == EINTR);) {
    got = read(ends[0], block.data(), block.size());
    if (got > 0) ending.output.append(block.data(), got);
  }
  close(ends[0]);
  if (error != 0) throw DiskError{"run", words.front(), std::generic_category().message(error)};
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  ending.succeeded = status == 0;
  return ending;
}

std::vector<std::filesystem::path> libraries_of(const std::filesystem::path& program) {
#ifdef BURRO_PORTABLE
  if (program == program_path()) return {};  // it needs only glibc's
#endif
  const Ending listing = run_program({.words = {"/usr/bin/ldd", program.string()}});
  if (!listing.succeeded || listing.output.find("not found") != std::string::npos) {
    throw DiskError{"list the libraries of", program, listing.output};
  }
  // A line is "NAME => PATH (ADDRESS)".
  std::vector<std::filesystem::path> libraries;
  std::istringstream lines{listing.output};
  for (std::string line; std::getline(lines, line);) {
    const std::size_t arrow = line.find(" => ");
    if (arrow != std::string::npos) libraries.emplace_back(line.substr(arrow + 4, line.rfind(" (") - arrow - 4));
  }
  return libraries;
}

}  // namespace burro::system
