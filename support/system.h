// All that depends on the operating system. A port supplies one file beside system_posix.cpp.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include "support/clock.h"

namespace burro::system {

// Both throw std::system_error.
// The file gets the permissions and the group of `model`, if there is one: it may hold a password.
void write_and_sync(const std::filesystem::path& path, std::string_view bytes, const std::filesystem::path& model);
void sync_folder(const std::filesystem::path& path);

// Keeps other runs out of a folder until it is destroyed or the process dies. Leaves no file behind.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

// Calls `handler` with the signal's number, on a thread of its own, when the user or the system asks us to stop.
// Call it once, before any other thread starts: drivers then cannot catch these signals for themselves.
void on_stop_signal(std::function<void(int)> handler);

// Ends the process at once, with the status that a shell expects after this signal.
[[noreturn]] void exit_with_signal(int number);

// The width of the terminal on stderr, if stderr is a terminal that can redraw a line.
std::optional<int> terminal_columns();

// Where this user's compiled kernels are kept; empty if there is no such place.
std::filesystem::path user_cache_folder();

// Before any other thread starts.
void set_environment(const char* name, const std::filesystem::path& value);

// Changes when the process that started us ends.
int parent_process_id();

// In bytes.
std::uint64_t physical_memory();
// What can still be used without swapping, or passing the limit of a container.
std::uint64_t available_memory();

// Processor time used so far by all threads of this process.
Seconds cpu_time();
// And by the calling thread.
Seconds thread_cpu_time();

}  // namespace burro::system
