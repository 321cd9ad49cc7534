#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <semaphore.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <system_error>
#include <thread>

#include "support/errors.h"
#include "support/system.h"

namespace burro::system {
namespace {

// Repeats a call that a signal interrupted; throws if it failed.
template <typename Call>
auto checked(Call call) {
  while (true) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) throw std::system_error{errno, std::generic_category()};
  }
}

class OpenFile {
 public:
  OpenFile(const std::filesystem::path& path, int flags)
      : descriptor_{checked([&] { return open(path.c_str(), flags | O_CLOEXEC, 0666); })} {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// The number after `key`, in a file of the kernel's such as /proc/meminfo; 0 if there is none.
std::uint64_t number_after(const char* path, std::string_view key) {
  std::ifstream file{path};
  std::uint64_t number = 0;
  for (std::string word; file >> word;) {
    if (word == key && file >> number) break;
  }
  return number;
}

// `bytes`, or the room that the limits on this process and on its container leave, if that is less.
std::uint64_t within_memory_limits(std::uint64_t bytes) {
  const auto keep_within = [&](std::uint64_t limit, std::uint64_t used) {
    bytes = std::min(bytes, limit - std::min(limit, used));
  };
  if (std::uint64_t limit = 0, used = 0;
      std::ifstream{"/sys/fs/cgroup/memory.max"} >> limit && std::ifstream{"/sys/fs/cgroup/memory.current"} >> used) {
    // The kernel drops cached files to make room.
    for (const char* key : {"inactive_file", "active_file"}) limit += number_after("/sys/fs/cgroup/memory.stat", key);
    keep_within(limit, used);
  }
  for (const auto& [resource, key] : {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) {
      keep_within(limit.rlim_cur, 1024 * number_after("/proc/self/status", key));
    }
  }
  return bytes;
}

std::atomic<int> crash_signal = 0;
sem_t crashed;

// It runs on the crashed thread, where almost nothing is safe to call.
void hand_over_crash(int number) {
  constexpr int kGraceSeconds = 10;
  if (crash_signal.exchange(number) == 0) {
    std::array<void*, 8> frames{};
    backtrace_symbols_fd(frames.data(), backtrace(frames.data(), frames.size()), STDERR_FILENO);
    sem_post(&crashed);
  }
  sleep(kGraceSeconds);
  std::ignore = std::signal(number, SIG_DFL);
  std::ignore = std::raise(number);
}

void catch_as_crash(int number) {
  struct sigaction action {};
  action.sa_handler = hand_over_crash;
  sigfillset(&action.sa_mask);  // so that no timer cuts the grace short
  sigaction(number, &action, nullptr);
}

}  // namespace

void prepare_streams() {}

void append_stderr_to(const std::filesystem::path& path) try {
  const OpenFile file{path, O_WRONLY | O_CREAT | O_APPEND};
  checked([&] { return dup2(file.descriptor(), STDERR_FILENO); });
} catch (const std::system_error& error) {
  throw DiskError{"write", path, error.code()};
}

void write_and_sync(const std::filesystem::path& path, const ByteSource& bytes, const std::filesystem::path& model) {
  const OpenFile file{path, O_WRONLY | O_CREAT | O_TRUNC};
  // Where the file system or our rights do not allow these, the file is still worth writing.
  if (struct stat old{}, own{};
      stat(model.c_str(), &old) == 0 && fstat(file.descriptor(), &own) == 0 && S_ISREG(own.st_mode)) {
    if (fchown(file.descriptor(), old.st_uid, old.st_gid) != 0) std::ignore = fchown(file.descriptor(), -1, old.st_gid);
    fchmod(file.descriptor(), old.st_mode);
  }
  bytes([&](std::string_view part) {
    sync_file_range(file.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);  // the disk works while the next part is made
    while (!part.empty())
      part.remove_prefix(checked([&] { return write(file.descriptor(), part.data(), part.size()); }));
  });
  checked([&] { return fsync(file.descriptor()); });
}

void sync_folder(const std::filesystem::path& path) {
  const OpenFile folder{path, O_RDONLY | O_DIRECTORY};
  // Some network file systems have no way to sync a folder, and say so with EINVAL.
  checked([&] { return fsync(folder.descriptor()) == 0 || errno == EINVAL ? 0 : -1; });
}

void rename(const std::filesystem::path& from, const std::filesystem::path& to) { std::filesystem::rename(from, to); }

bool remove(const std::filesystem::path& path) { return std::filesystem::remove(path); }

std::shared_ptr<const char> map_file(const std::filesystem::path& path, std::uint64_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, OpenFile{path, O_RDONLY}.descriptor(), 0);
  if (start == MAP_FAILED) throw std::system_error{errno, std::generic_category()};
  return {static_cast<char*>(start), [bytes](char* mapped) { munmap(mapped, bytes); }};
}

void release_pages(std::string_view mapped) { madvise(const_cast<char*>(mapped.data()), mapped.size(), MADV_DONTNEED); }

std::string change_stamp(const std::filesystem::path& path) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0) return {};
  return fmt::format("{} {} {}.{}", file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
}

char* map_shared_memory(const std::filesystem::path& file, const std::string& /*name*/, std::size_t bytes) try {
  const OpenFile shared{file, O_RDWR};
  if (std::filesystem::file_size(file) < bytes) return nullptr;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, shared.descriptor(), 0);
  return memory != MAP_FAILED ? static_cast<char*>(memory) : nullptr;
} catch (const std::system_error&) {
  return nullptr;
}

FolderLock::FolderLock(const std::filesystem::path& folder)
    : handle_{open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)} {
  const auto descriptor = static_cast<int>(handle_);
  if (descriptor < 0) throw DiskError{"open", folder, std::generic_category().message(errno)};
  // A killed run keeps its lock until the driver has let go of the device, which takes a moment.
  constexpr Seconds kPatience{1};
  // Any other failure means a file system without locks, which is no reason to refuse the work.
  for (const Stopwatch waited; flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;) {
    if (waited.elapsed() > kPatience) {
      close(descriptor);
      throw UnavailableError{
          fmt::format("another run is using {}; wait for it, or choose another folder", folder.string())};
    }
    std::this_thread::sleep_for(kPatience / 50);
  }
}

FolderLock::~FolderLock() { close(static_cast<int>(handle_)); }

void on_stop_signal(std::function<void(int)> handler) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  // A closed terminal stops the run too, unless nohup has said otherwise.
  struct sigaction hang_up {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread{[signals, handler = std::move(handler)] {
    for (int number = 0; sigwait(&signals, &number) == 0;) handler(number);
  }}.detach();

  // Ctrl-C on `burro run 2>&1 | tee log` ends tee first. Writing to its pipe must not end us before the checkpoint.
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
}

void on_crash(std::function<void(std::string_view)> last_words) {
  void* frame = nullptr;
  backtrace(&frame, 1);  // its first call loads a library, which a handler may not
  sem_init(&crashed, 0, 0);
  std::thread{[last_words = std::move(last_words)] {
    checked([] { return sem_wait(&crashed); });
    last_words(strsignal(crash_signal));
  }}.detach();
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) catch_as_crash(number);
}

void reclaim_abort_signal() { catch_as_crash(SIGABRT); }

void skip_exit_handlers() {
  on_exit([](int status, void* /*unused*/) { std::_Exit(status); }, nullptr);
}

void exit_now(int status) { std::_Exit(status); }

void nap(Seconds duration) { std::this_thread::sleep_for(duration); }

std::optional<int> terminal_columns() {
  if (isatty(STDERR_FILENO) == 0 || environment("TERM") == "dumb") return std::nullopt;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

bool stdout_is_terminal() { return isatty(STDOUT_FILENO) != 0; }

std::filesystem::path user_cache_folder() {
  if (const std::filesystem::path cache = environment("XDG_CACHE_HOME"); !cache.empty()) return cache / "burro";
  if (const std::filesystem::path home = environment("HOME"); !home.empty()) return home / ".cache" / "burro";
  return {};
}

std::filesystem::path driver_cache_folder() {
  if (const std::string_view folder = environment("POCL_CACHE_DIR"); !folder.empty()) return folder;
  const std::filesystem::path ours = user_cache_folder();
  return ours.empty() ? "/tmp" : ours.parent_path();
}

void set_environment(const char* name, const std::filesystem::path& value) { setenv(name, value.c_str(), 1); }

void* find_symbol(const char* library, const char* name) {
  void* loaded = dlopen(library, RTLD_NOW);
  return loaded != nullptr ? dlsym(loaded, name) : nullptr;
}

int parent_process_id() { return getppid(); }

bool has_ended(int process_id) { return kill(process_id, 0) != 0 && errno == ESRCH; }

unsigned usable_cores() {
  cpu_set_t allowed;
  unsigned cores =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : std::thread::hardware_concurrency();
  if (unsigned quota = 0, period = 0; std::ifstream{"/sys/fs/cgroup/cpu.max"} >> quota >> period && period != 0) {
    cores = std::min(cores, (quota + period - 1) / period);
  }
  return std::max(cores, 1U);
}

std::uint64_t physical_memory() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

std::uint64_t available_memory() { return within_memory_limits(1024 * number_after("/proc/meminfo", "MemAvailable:")); }

std::uint64_t allocatable_memory() {
  const std::uint64_t free =
      number_after("/proc/meminfo", "MemAvailable:") + number_after("/proc/meminfo", "SwapFree:");
  return within_memory_limits(free != 0 ? 1024 * free : physical_memory());  // a sandbox may hide /proc
}

void trim_heap() { malloc_trim(0); }

void prefer_large_pages(std::span<char> memory) {
  constexpr std::size_t kLargePage = 2 << 20;
  void* start = memory.data();
  if (std::size_t size = memory.size(); std::align(kLargePage, kLargePage, start, size) != nullptr)
    madvise(start, size - size % kLargePage, MADV_HUGEPAGE);
}

bool claim_tile_registers() {
#ifdef SYS_arch_prctl
  constexpr int kRequestPermission = 0x1023;
  constexpr int kTileData = 18;
  return syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
#else
  return false;
#endif
}

Seconds cpu_time() { return Seconds{static_cast<double>(std::clock()) / CLOCKS_PER_SEC}; }

Seconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

}  // namespace burro::system
