#include "worker/boinc/install/payload.h"

#include <regex>

#include "support/files.h"
#include "support/process.h"

namespace burro::install {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestFile = 1 << 30;
constexpr fs::perms kReadable{0644};
constexpr fs::perms kRunnable{0755};

}  // namespace

std::vector<File> read_payload(const fs::path& program) {
  const std::regex of_glibc{BURRO_GLIBC_LIBRARIES};
  const std::regex shared_with_drivers{BURRO_SPARE_LIBRARIES};
  std::vector<File> files;
  for (const fs::path& library : system::libraries_of(program)) {
    const std::string name = library.filename().string();
    if (std::regex_search(name, of_glibc)) continue;
    const fs::path folder = BURRO_PROJECT_LIBRARIES;
    files.push_back({(std::regex_search(name, shared_with_drivers) ? folder / "spare" : folder) / name,
                     read_file(library, kLargestFile)});
  }
  files.push_back({program_name(), read_file(program, kLargestFile), true});
  return files;
}

void put_in_place(const File& file) {
  fs::path folder;
  for (const fs::path& part : file.name.parent_path()) {
    if (file_exists(folder /= part)) continue;
    create_folder(folder);
    fs::permissions(folder, kRunnable);
  }
  const fs::perms wanted = file.is_program ? kRunnable : kReadable;
  const bool is_there = file_exists(file.name) && (fs::status(file.name).permissions() & wanted) == wanted &&
                        read_file(file.name, kLargestFile) == file.bytes;
  if (is_there) return;
  // Windows lets a running program be renamed, but not replaced.
  const bool must_step_aside = file.name.extension() == ".exe";
  write_file(file.name, file.bytes, must_step_aside ? fs::path{file.name} += ".old" : fs::path{});
  fs::permissions(file.name, wanted);
}

}  // namespace burro::install
