// Plays the Windows side of BOINC's client for a task that Linux's client has started under Wine. It offers the slot's
// shared file under a name, as Windows' client does, runs burro.exe from its own folder, and gives that one's status.
#include <windows.h>

#include <filesystem>
#include <fstream>
#include <regex>
#include <string>

namespace {

HANDLE job = CreateJobObjectA(nullptr, nullptr);

void limit_job(DWORD flags) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{.BasicLimitInformation = {.LimitFlags = flags}};
  SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

// Ctrl-C says that the client has died. We stand for the client, so we end and leave the task running.
BOOL WINAPI leave_task_alone(DWORD /*event*/) {
  limit_job(0);
  return TerminateProcess(GetCurrentProcess(), 1);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string id = std::to_string(GetCurrentProcessId());
  HANDLE file = CreateFileA("boinc_mmap_file", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                            nullptr, OPEN_EXISTING, 0, nullptr);
  CreateFileMappingA(file, nullptr, PAGE_READWRITE, 0, 0, ("shm_boinc_" + id).c_str());

  std::string init_data;
  std::getline(std::ifstream{"init_data.xml", std::ios::binary}, init_data, '\0');
  init_data =
      std::regex_replace(init_data, std::regex{"<client_pid>\\d+</client_pid>"},
                         "<client_pid>" + id + "</client_pid>\n<comm_obj_name>boinc_" + id + "</comm_obj_name>");
  std::ofstream{"init_data.xml", std::ios::binary} << init_data;

  STARTUPINFOW streams{.cb = sizeof streams};
  PROCESS_INFORMATION task{};
  if (!CreateProcessW(std::filesystem::path{argv[0]}.replace_filename("burro.exe").c_str(), GetCommandLineW(), nullptr,
                      nullptr, FALSE, 0, nullptr, nullptr, &streams, &task)) {
    return 1;
  }
  // The client takes us for the task, so a kill that is meant for it must reach it.
  limit_job(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
  AssignProcessToJobObject(job, task.hProcess);
  SetConsoleCtrlHandler(leave_task_alone, TRUE);
  DWORD status = 1;
  WaitForSingleObject(task.hProcess, INFINITE);
  GetExitCodeProcess(task.hProcess, &status);
  return static_cast<int>(status);
}
