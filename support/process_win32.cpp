#include <windows.h>

#include <array>

#include "support/errors.h"
#include "support/process.h"

namespace burro::system {

// No word may hold a quotation mark, or end in a backslash.
Ending run_program(const Invocation& invocation) {
  std::string command;
  for (const std::string& word : invocation.words) command += '"' + word + "\" ";
  SECURITY_ATTRIBUTES inherited{.nLength = sizeof inherited, .bInheritHandle = TRUE};
  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  CreatePipe(&reading, &writing, &inherited, 0);
  SetHandleInformation(reading, HANDLE_FLAG_INHERIT, 0);
  STARTUPINFOA streams{.cb = sizeof streams,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdOutput = writing,
                       .hStdError = invocation.drops_stderr ? nullptr : writing};
  PROCESS_INFORMATION child{};
  const bool has_started = CreateProcessA(invocation.words.front().c_str(), command.data(), nullptr, nullptr, TRUE, 0,
                                          nullptr, invocation.folder.string().c_str(), &streams, &child);
  const std::error_code cause{static_cast<int>(GetLastError()), std::system_category()};
  CloseHandle(writing);

  Ending ending;
  std::array<char, 4096> block{};
  for (DWORD got = 0; ReadFile(reading, block.data(), block.size(), &got, nullptr);)
    ending.output.append(block.data(), got);
  CloseHandle(reading);
  if (!has_started) throw DiskError{"run", invocation.words.front(), cause};
  DWORD status = 1;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &status);
  CloseHandle(child.hProcess);
  CloseHandle(child.hThread);
  ending.succeeded = status == 0;
  return ending;
}

// burro.exe needs only Windows' own.
std::vector<std::filesystem::path> libraries_of(const std::filesystem::path& /*program*/) { return {}; }

}  // namespace burro::system
