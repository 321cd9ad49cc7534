// Loaded with LD_PRELOAD, it counts the file operations within the folder BURRO_TEST_DISK_FOLDER. At the one numbered
// BURRO_TEST_DISK_OPERATION it says so on stderr, and plays the fault in BURRO_TEST_DISK_FAULT:
//
//   fail         that operation fails
//   full         so do all later ones that write
//   kill         the process is killed before it
//   lose-bytes   and each file of the folder goes back to the bytes that it had when it was last synced
//   lose-all     and the folder also goes back to the names that it had when it was last synced
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdarg>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <sstream>
#include <utility>

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

namespace fs = std::filesystem;

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path path_of(int descriptor) {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
}

class Disk {
 public:
  // Whether the operation is to fail.
  static bool stops(const fs::path& path, bool writes = true) {
    return with_disk([&](Disk& disk) { return disk.holds(path) && disk.count(writes); });
  }

  static void note_synced(const fs::path& path) {
    with_disk([&](Disk& disk) {
      if (path == disk.folder_) disk.synced_names_ = disk.names();
      if (path.parent_path() == disk.folder_) disk.keep_bytes_of(path);
      return false;
    });
  }

 private:
  Disk() {
    synced_names_ = names();
    for (const auto& [path, inode] : synced_names_) keep_bytes_of(path);
  }

  // Our own file operations pass through.
  static bool with_disk(const std::function<bool(Disk&)>& action) {
    thread_local bool is_inside = false;
    if (std::exchange(is_inside, true)) return false;
    static Disk* const disk = new Disk;  // it must outlive the program's last write
    const bool result = action(*disk);
    is_inside = false;
    if (result) errno = ENOSPC;
    return result;
  }

  [[nodiscard]] bool holds(const fs::path& path) const {
    return !path.empty() && fs::absolute(path).lexically_normal().string().starts_with(folder_.string());
  }

  // The file is kept open, so that no other gets its number.
  static ino_t inode_of(const fs::path& path) {
    struct stat status {};
    fstat(open(path.c_str(), O_RDONLY | O_CLOEXEC), &status);
    return status.st_ino;
  }

  [[nodiscard]] std::map<fs::path, ino_t> names() const {
    std::map<fs::path, ino_t> found;
    if (!fault_.starts_with("lose")) return found;
    for (const fs::path& path : fs::directory_iterator{folder_}) found[path] = inode_of(path);
    return found;
  }

  void keep_bytes_of(const fs::path& path) {
    if (fault_.starts_with("lose"))
      synced_bytes_[inode_of(path)] = (std::ostringstream{} << std::ifstream{path}.rdbuf()).str();
  }

  bool count(bool writes) {
    if (--left_ != 0) return left_ < 0 && writes && fault_ == "full";
    fputs("The disk's fault is played\n", stderr);
    if (fault_ == "fail" || fault_ == "full") return true;
    const std::map<fs::path, ino_t> present = names();
    for (const auto& [path, inode] : present) fs::remove(path);
    for (const auto& [path, inode] : fault_ == "lose-all" ? synced_names_ : present)
      std::ofstream{path} << synced_bytes_[inode];
    return raise(SIGKILL) != 0;
  }

  fs::path folder_ = fs::weakly_canonical(setting("BURRO_TEST_DISK_FOLDER"));
  std::string fault_ = setting("BURRO_TEST_DISK_FAULT");
  long left_ = std::stol(setting("BURRO_TEST_DISK_OPERATION"));
  std::map<fs::path, ino_t> synced_names_;
  std::map<ino_t, std::string> synced_bytes_;
};

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return Disk::stops(path, (flags & O_CREAT) != 0) ? -1 : REAL(open)(path, flags, mode);
}

FILE* fopen64(const char* path, const char* mode) {
  return Disk::stops(path, mode[0] != 'r') ? nullptr : REAL(fopen64)(path, mode);
}

ssize_t read(int descriptor, void* bytes, size_t count) {
  return Disk::stops(path_of(descriptor), false) ? -1 : REAL(read)(descriptor, bytes, count);
}

ssize_t write(int descriptor, const void* bytes, size_t count) {
  return Disk::stops(path_of(descriptor)) ? -1 : REAL(write)(descriptor, bytes, count);
}

ssize_t pwrite64(int descriptor, const void* bytes, size_t count, off64_t offset) {
  return Disk::stops(path_of(descriptor)) ? -1 : REAL(pwrite64)(descriptor, bytes, count, offset);
}

int fsync(int descriptor) {
  if (Disk::stops(path_of(descriptor))) return -1;
  Disk::note_synced(path_of(descriptor));
  return 0;
}

int fdatasync(int descriptor) { return fsync(descriptor); }

int rename(const char* from, const char* to) noexcept { return Disk::stops(to) ? -1 : REAL(rename)(from, to); }

int remove(const char* path) noexcept { return Disk::stops(path, false) ? -1 : REAL(remove)(path); }

int mkdir(const char* path, mode_t mode) noexcept { return Disk::stops(path) ? -1 : REAL(mkdir)(path, mode); }

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
