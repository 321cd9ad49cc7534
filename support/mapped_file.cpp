#include "support/mapped_file.h"

#include <fmt/core.h>

#include <fstream>

#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "support/sha256.h"
#include "support/system.h"

namespace burro {

MappedFile::MappedFile(std::filesystem::path path, std::string name)
    : path_{std::move(path)}, name_{std::move(name)}, stamp_{system::change_stamp(path_)} {
  try {
    written_ = last_write_time(path_);
    size_ = file_size(path_);
    start_ = system::map_file(path_, size_);
  } catch (const std::system_error& error) {
    throw UnavailableError{fmt::format("cannot map {} into memory: {}", name_, error.code().message())};
  }
}

void MappedFile::release_pages() const { system::release_pages(bytes()); }

// A file that was deleted or moved keeps its bytes while it is mapped.
void MappedFile::require_unchanged() const {
  std::error_code error;
  const std::filesystem::file_time_type written = last_write_time(path_, error);
  if (!error && (written != written_ || file_size(path_, error) != size_))
    throw InputError{name_ + " was changed while the run was reading it; with its old contents, the run can go on"};
}

// An entry is the answer, after a digest of it and of the file's stamp. So a stale or damaged one is never used.
std::string MappedFile::remembered(std::string_view question, const std::function<std::string()>& survey) const {
  constexpr std::uint64_t kLeastWorthKeeping = 1 << 20;
  const std::filesystem::path cache = system::user_cache_folder();
  if (size_ < kLeastWorthKeeping || cache.empty() || stamp_.empty()) return survey();
  std::error_code ignored;
  const std::filesystem::path entry =
      cache / "digests" / Sha256{}.add(question).add(weakly_canonical(path_, ignored).string()).finish();
  const auto sealed = [&](const std::string& answer) {
    return sha256(fmt::format("{} {} {} {}", stamp_, size_, written_.time_since_epoch().count(), answer)) + answer;
  };
  std::string kept;
  std::getline(std::ifstream{entry}, kept);
  if (kept.size() > kSha256Digits && kept == sealed(kept.substr(kSha256Digits))) return kept.substr(kSha256Digits);

  log::detail("Hashing {}", name_);
  std::string answer = survey();
  require_unchanged();
  try {
    create_folder(entry.parent_path());
    if (system::change_stamp(path_) == stamp_) write_file(entry, sealed(answer));
  } catch (const DiskError& error) {
    log::detail("{} will be hashed again next time: {}", name_, error.what());
  }
  return answer;
}

}  // namespace burro
