// It needs Windows 10 from 2019 or later, where the program's manifest makes every narrow string UTF-8.
#include <fcntl.h>
#include <fmt/core.h>
#include <io.h>
#include <windows.h>
// These need windows.h first.
#include <tlhelp32.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <memory>
#include <system_error>
#include <thread>

#include "support/errors.h"
#include "support/system.h"

namespace burro::system {
namespace {

namespace fs = std::filesystem;

using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

std::error_code last_error() { return {static_cast<int>(GetLastError()), std::system_category()}; }

bool is_held_by_another() {
  const DWORD error = GetLastError();
  return error == ERROR_SHARING_VIOLATION || error == ERROR_ACCESS_DENIED || error == ERROR_LOCK_VIOLATION;
}

// Repeats a call while another program has its file open. False if it still fails; GetLastError() then says why.
template <typename Call>
bool patiently(Seconds patience, Call call) {
  for (const Stopwatch waited; !call(); Sleep(20)) {
    if (!is_held_by_another() || waited.elapsed() > patience) return false;
  }
  return true;
}

template <typename Call>
void despite_scanners(Call call) {
  if (!patiently(Seconds{10}, call)) throw std::system_error{last_error()};
}

Seconds total_of(const FILETIME& kernel, const FILETIME& user) {
  return Seconds{1e-7} *
         (0x1p32 * kernel.dwHighDateTime + kernel.dwLowDateTime + 0x1p32 * user.dwHighDateTime + user.dwLowDateTime);
}

MEMORYSTATUSEX memory_status() {
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  GlobalMemoryStatusEx(&status);
  return status;
}

std::function<void(int)> stop_handler;

// Windows calls it on a thread of its own.
BOOL WINAPI take_console_event(DWORD event) {
  if (event == CTRL_LOGOFF_EVENT) return FALSE;  // a service hears of every user's
  const bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  stop_handler(is_key ? SIGINT : SIGTERM);
  // A closed window or a shutdown ends the process as soon as this returns, and else after five seconds.
  if (!is_key) Sleep(INFINITE);
  return TRUE;
}

HANDLE crashed = nullptr;
const char* crash_name = "";

// It runs on the crashed thread, where almost nothing is safe to call.
void hand_over_crash(const char* name) {
  constexpr DWORD kGraceMilliseconds = 10'000;
  crash_name = name;
  SetEvent(crashed);
  Sleep(kGraceMilliseconds);
}

UINT first_code_page = 0;

}  // namespace

void prepare_streams() {
  for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  first_code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  std::atexit([] { SetConsoleOutputCP(first_code_page); });
}

void append_stderr_to(const fs::path& path) {
  // With only this right, each write goes to the end, whoever makes it and however the log has been trimmed.
  HANDLE file = CreateFileW(path.c_str(), FILE_APPEND_DATA, kShareAll, nullptr, OPEN_ALWAYS, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE) throw DiskError{"write", path, last_error()};
  std::freopen("NUL", "wb", stderr);  // a process without a console has no descriptor to replace
  std::setvbuf(stderr, nullptr, _IONBF, 0);
  _dup2(_open_osfhandle(reinterpret_cast<std::intptr_t>(file), _O_BINARY), _fileno(stderr));
  SetStdHandle(STD_ERROR_HANDLE, file);
}

// A new file takes its folder's permissions.
void write_and_sync(const fs::path& path, const ByteSource& bytes, const fs::path& /*model*/) {
  HANDLE opened = nullptr;
  despite_scanners([&] {
    opened = CreateFileW(path.c_str(), GENERIC_WRITE, FILE_SHARE_READ, nullptr, CREATE_ALWAYS, 0, nullptr);
    return opened != INVALID_HANDLE_VALUE;
  });
  const Handle file{opened, CloseHandle};
  bytes([&](std::string_view part) {
    for (DWORD written = 0; !part.empty(); part.remove_prefix(written)) {
      const auto length = static_cast<DWORD>(std::min<std::size_t>(part.size(), 1 << 24));
      if (!WriteFile(opened, part.data(), length, &written, nullptr)) throw std::system_error{last_error()};
    }
  });
  if (!FlushFileBuffers(opened)) throw std::system_error{last_error()};
}

// rename() returns only once the new name is on the disk.
void sync_folder(const fs::path& /*path*/) {}

void rename(const fs::path& from, const fs::path& to) {
  despite_scanners(
      [&] { return MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH); });
}

bool remove(const fs::path& path) {
  if (!fs::exists(path)) return false;
  despite_scanners([&] { return DeleteFileW(path.c_str()); });
  return true;
}

std::shared_ptr<const char> map_file(const fs::path& path, std::uint64_t bytes) {
  const Handle file{CreateFileW(path.c_str(), GENERIC_READ, kShareAll, nullptr, OPEN_EXISTING, 0, nullptr),
                    CloseHandle};
  if (file.get() == INVALID_HANDLE_VALUE) throw std::system_error{last_error()};
  const Handle mapping{CreateFileMappingW(file.get(), nullptr, PAGE_READONLY, 0, 0, nullptr), CloseHandle};
  void* start = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, bytes) : nullptr;
  if (start == nullptr) throw std::system_error{last_error()};
  return {static_cast<char*>(start), UnmapViewOfFile};
}

// Unlocking pages that are not locked takes them out of the working set.
void release_pages(std::string_view mapped) { VirtualUnlock(const_cast<char*>(mapped.data()), mapped.size()); }

std::string change_stamp(const fs::path& path) {
  const Handle file{CreateFileW(path.c_str(), 0, kShareAll, nullptr, OPEN_EXISTING, 0, nullptr), CloseHandle};
  FILE_BASIC_INFO times{};
  if (GetFileInformationByHandleEx(file.get(), FileBasicInfo, &times, sizeof times) == 0 ||
      times.ChangeTime.QuadPart == 0)
    return {};
  return fmt::format("{} {}", times.CreationTime.QuadPart, times.ChangeTime.QuadPart);
}

// A client that runs as a service shares it with all sessions.
char* map_shared_memory(const fs::path& /*file*/, const std::string& name, std::size_t bytes) {
  for (const std::string& full_name : {"Global\\" + name, name}) {
    if (HANDLE mapping = OpenFileMappingA(FILE_MAP_WRITE, FALSE, full_name.c_str())) {
      return static_cast<char*>(MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, bytes));
    }
  }
  return nullptr;
}

// The lock is a file that nobody else may open, and that Windows deletes when the process ends in any way.
FolderLock::FolderLock(const fs::path& folder) : handle_{-1} {
  const bool is_locked = patiently(Seconds{1}, [&] {
    handle_ = reinterpret_cast<std::intptr_t>(CreateFileW((folder / "burro.lock").c_str(), GENERIC_WRITE, 0, nullptr,
                                                          OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE, nullptr));
    return handle_ != -1;
  });
  // Any other failure means a folder that cannot be written, which the first write reports.
  if (is_locked || GetLastError() != ERROR_SHARING_VIOLATION) return;
  throw UnavailableError{
      fmt::format("another run is using {}; wait for it, or choose another folder", folder.string())};
}

FolderLock::~FolderLock() { CloseHandle(reinterpret_cast<HANDLE>(handle_)); }

void on_stop_signal(std::function<void(int)> handler) {
  stop_handler = std::move(handler);
  SetConsoleCtrlHandler(take_console_event, TRUE);
}

void on_crash(std::function<void(std::string_view)> last_words) {
  crashed = CreateEventW(nullptr, TRUE, FALSE, nullptr);
  std::thread{[last_words = std::move(last_words)] {
    WaitForSingleObject(crashed, INFINITE);
    last_words(crash_name);
  }}.detach();
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);  // nobody is there to close a dialog
  SetUnhandledExceptionFilter([](EXCEPTION_POINTERS* crash) -> LONG {
    hand_over_crash(crash->ExceptionRecord->ExceptionCode == EXCEPTION_ACCESS_VIOLATION ? "Access violation"
                                                                                        : "Exception");
    return EXCEPTION_EXECUTE_HANDLER;
  });
  reclaim_abort_signal();
}

void reclaim_abort_signal() {
  std::signal(SIGABRT, [](int /*number*/) { hand_over_crash("Aborted"); });
}

// ExitProcess() would call each driver's DLL, which may wait for a device that hangs.
void exit_now(int status) {
  SetConsoleOutputCP(first_code_page);
  for (;;) TerminateProcess(GetCurrentProcess(), status);
}

void nap(Seconds duration) {
  constexpr DWORD kHighResolution = 2;
  thread_local HANDLE timer = CreateWaitableTimerExW(nullptr, nullptr, kHighResolution, TIMER_ALL_ACCESS);
  const LARGE_INTEGER due{.QuadPart = -static_cast<LONGLONG>(duration / Seconds{1e-7})};  // negative means "from now"
  if (due.QuadPart >= 0) return;
  if (!SetWaitableTimer(timer, &due, 0, nullptr, nullptr, FALSE)) return std::this_thread::sleep_for(duration);
  WaitForSingleObject(timer, INFINITE);
}

std::optional<int> terminal_columns() {
  HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode = 0;
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  const bool can_redraw = GetConsoleMode(console, &mode) &&
                          SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) &&
                          GetConsoleScreenBufferInfo(console, &screen);
  return can_redraw ? std::optional{screen.srWindow.Right - screen.srWindow.Left + 1} : std::nullopt;
}

bool stdout_is_terminal() {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(STD_OUTPUT_HANDLE), &mode);
}

fs::path user_cache_folder() {
  if (const wchar_t* cache = _wgetenv(L"XDG_CACHE_HOME"); cache != nullptr && *cache != 0)
    return fs::path{cache} / "burro";
  const wchar_t* folder = _wgetenv(L"LOCALAPPDATA");
  return folder != nullptr && *folder != L'\0' ? fs::path{folder} / "burro" : fs::path{};
}

fs::path driver_cache_folder() {
  const fs::path ours = user_cache_folder();
  return ours.empty() ? fs::temp_directory_path() : ours.parent_path();
}

void set_environment(const char* name, const fs::path& value) { _wputenv_s(fs::path{name}.c_str(), value.c_str()); }

int parent_process_id() {
  static const DWORD parent = [] {
    const Handle all{CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0), CloseHandle};
    PROCESSENTRY32W entry{.dwSize = sizeof entry};
    for (BOOL found = Process32FirstW(all.get(), &entry); found; found = Process32NextW(all.get(), &entry)) {
      if (entry.th32ProcessID == GetCurrentProcessId()) return entry.th32ParentProcessID;
    }
    return ~DWORD{};
  }();
  return static_cast<int>(parent);
}

// While the handle is open, no other process can get that id. Another account's process refuses a handle while it
// lives.
bool has_ended(int process_id) {
  static HANDLE process = OpenProcess(SYNCHRONIZE, FALSE, process_id);
  if (process != nullptr) return WaitForSingleObject(process, 0) == WAIT_OBJECT_0;
  const Handle again{OpenProcess(SYNCHRONIZE, FALSE, process_id), CloseHandle};
  return !again && GetLastError() != ERROR_ACCESS_DENIED;
}

unsigned usable_cores() { return std::max(std::thread::hardware_concurrency(), 1U); }

std::uint64_t physical_memory() { return memory_status().ullTotalPhys; }
std::uint64_t available_memory() { return memory_status().ullAvailPhys; }
std::uint64_t allocatable_memory() { return memory_status().ullAvailPageFile; }

// The heap returns large blocks by itself.
void trim_heap() {}

// They need a privilege that users do not have.
void prefer_large_pages(std::span<char> /*memory*/) {}

bool claim_tile_registers() { return false; }

Seconds cpu_time() {
  FILETIME unused, kernel, user;
  GetProcessTimes(GetCurrentProcess(), &unused, &unused, &kernel, &user);
  return total_of(kernel, user);
}

Seconds thread_cpu_time() {
  FILETIME unused, kernel, user;
  GetThreadTimes(GetCurrentThread(), &unused, &unused, &kernel, &user);
  return total_of(kernel, user);
}

void* find_symbol(const char* library, const char* name) {
  HMODULE module = LoadLibraryExA(library, nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  return module != nullptr ? reinterpret_cast<void*>(GetProcAddress(module, name)) : nullptr;
}

}  // namespace burro::system
