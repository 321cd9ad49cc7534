// All that depends on the operating system. system_posix.cpp and system_win32.cpp each define it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "support/byte_stream.h"
#include "support/clock.h"

namespace burro::system {

// Call it first. It makes the standard streams carry UTF-8, with a plain \n at the end of each line.
void prepare_streams();
// Throws a DiskError.
void append_stderr_to(const std::filesystem::path& path);

// These four throw std::system_error.
// The file gets the permissions and the group of `model`, if there is one: it may hold a password.
void write_and_sync(const std::filesystem::path& path, const ByteSource& bytes, const std::filesystem::path& model);
void sync_folder(const std::filesystem::path& path);
// On Windows these two wait some seconds for another program, such as a virus scanner, that has the file open.
void rename(const std::filesystem::path& from, const std::filesystem::path& to);
bool remove(const std::filesystem::path& path);

// Memory that another process has shared: through a file on POSIX, and under a name on Windows. Null if there is none.
char* map_shared_memory(const std::filesystem::path& file, const std::string& name, std::size_t bytes);

// The first bytes of a file, which the system reads as they are used. Throws std::system_error.
std::shared_ptr<const char> map_file(const std::filesystem::path& path, std::uint64_t bytes);
// Takes a mapped file's pages out of this process's memory. They come back when they are next used.
void release_pages(std::string_view mapped);
// A text that any change to the file changes, even one that keeps its size and its date. Empty if there is none.
std::string change_stamp(const std::filesystem::path& path);

// Keeps other runs out of a folder until it is destroyed or the process dies. Leaves no file behind.
// Throws an UnavailableError if another process holds the lock.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  std::intptr_t handle_;
};

// Calls `handler` with the signal's number, on a thread of its own, when the user or the system asks us to stop.
// Call it once, before any other thread starts: drivers then cannot catch these signals for themselves.
void on_stop_signal(std::function<void(int)> handler);

// After a crash, such as a driver's, calls `last_words` on a thread of its own, which must end the process. If it does
// not within some seconds, because the crashed thread holds a lock, the crash takes its course. Call it once.
void on_crash(std::function<void(std::string_view signal_name)> last_words);

// LLVM, in a driver that has compiled, takes over the signal of abort() and does not pass it on. This takes it back.
void reclaim_abort_signal();

// Makes exit() pass over the handlers that libraries have set so far. A driver's may wait for a device that hangs.
void skip_exit_handlers();

// Ends the process without running any code of a library or a driver.
[[noreturn]] void exit_now(int status);
// The same, with the status that a shell expects after this signal.
[[noreturn]] inline void exit_with_signal(int number) { exit_now(128 + number); }

// Waits for a device. Windows' ordinary sleep lasts a multiple of 15.6 ms, in which a GPU would run dry.
void nap(Seconds duration);

// The width of the terminal on stderr, if stderr is a terminal that can redraw a line.
std::optional<int> terminal_columns();

bool stdout_is_terminal();

// Where this user's compiled kernels and digests of files are kept; empty if there is no such place.
std::filesystem::path user_cache_folder();

// Where OpenCL drivers keep their compiled kernels.
std::filesystem::path driver_cache_folder();

// Call it before any other thread starts.
void set_environment(const char* name, const std::filesystem::path& value);

// Loads one of the system's shared libraries for good. Null if it, or the name, is missing.
void* find_symbol(const char* library, const char* name);

// On POSIX it changes when the process that started us ends.
int parent_process_id();
// Always ask about the same process.
bool has_ended(int process_id);

// The cores that this process may use, by its affinity and its container's quota.
unsigned usable_cores();

// Asks for the use of AMX's registers. Only Linux grants it.
bool claim_tile_registers();

// In bytes.
std::uint64_t physical_memory();
// What can still be used without swapping, or passing a limit on this process or its container.
std::uint64_t available_memory();
// Available memory plus free swap: using more would fail, or get a process killed.
std::uint64_t allocatable_memory();
// Returns to the system what has been freed but is still resident, such as the heap of a driver's compiler.
void trim_heap();
// Advises the system to back this memory with large pages, which are several times as quick to get.
void prefer_large_pages(std::span<char> memory);

// Processor time used so far by all threads of this process.
Seconds cpu_time();
// Processor time used so far by the calling thread.
Seconds thread_cpu_time();

}  // namespace burro::system
