#include "kernels/opencl/program_cache.h"

#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "support/sha256.h"

namespace burro::opencl {

std::optional<std::string> ProgramCache::load(std::string_view key) const try {
  constexpr std::uint64_t kLargestEntry = 256 << 20;
  const auto path = entry(key);
  if (!enabled() || !file_exists(path)) return std::nullopt;
  const std::string bytes = read_file(path, kLargestEntry);
  std::string binary = bytes.substr(std::min(bytes.size(), kSha256Digits));
  if (!bytes.starts_with(sha256(binary))) throw DiskError{"use", path, "it is damaged"};
  return binary;
} catch (const DiskError& error) {
  log::warning("rebuilding a cached program: {}", error.what());
  return std::nullopt;
}

void ProgramCache::store(std::string_view key, std::string_view binary) const try {
  create_folder(folder_);
  write_file(entry(key), sha256(binary).append(binary));
} catch (const DiskError& error) {
  log::warning("the next start will compile again: {}", error.what());
}

std::filesystem::path ProgramCache::entry(std::string_view key) const { return folder_ / (sha256(key) + ".bin"); }

}  // namespace burro::opencl
