#include "support/input_file.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"

namespace burro {
namespace {

constexpr std::size_t kBlock = 1 << 18;
constexpr std::uint64_t kBestDeflateRatio = 1032;

}  // namespace

InputFile::InputFile(std::string name) : name_{std::move(name)}, file_{nullptr, gzclose} {}

InputFile InputFile::of_bytes(std::string bytes, std::string name) {
  InputFile file{std::move(name)};
  file.most_bytes_ = bytes.size();
  file.ahead_ = std::move(bytes);
  return file;
}

InputFile::InputFile(const std::filesystem::path& path, std::string name) : InputFile{std::move(name)} {
  path_ = path;
  std::error_code error;
  most_bytes_ = std::filesystem::file_size(path, error);
  if (!error) {
    file_.reset(gzopen(path.string().c_str(), "rb"));
    if (!file_) error.assign(errno, std::generic_category());
  }
  if (error) {
    const std::string message = fmt::format("cannot read {}: {}", path.string(), error.message());
    if (is_passing(error)) throw UnavailableError{message};
    throw InputError{message};
  }
  gzbuffer(file_.get(), kBlock / 2);
  if (gzdirect(file_.get()) == 0) most_bytes_ *= kBestDeflateRatio;
}

std::shared_ptr<const MappedFile> InputFile::mapped() const {
  return file_ && gzdirect(file_.get()) != 0 ? std::make_shared<MappedFile>(path_, name_) : nullptr;
}

std::uint64_t InputFile::position() const { return gztell(file_.get()) - ahead_.size(); }

std::string_view InputFile::peek(std::size_t count) {
  while (file_ && ahead_.size() < count) {
    const std::size_t had = ahead_.size();
    const auto wanted = static_cast<unsigned>(std::min(count - had, kBlock));
    ahead_.resize(had + wanted);
    const int got = gzread(file_.get(), &ahead_[had], wanted);
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw UnavailableError{fmt::format("{}: {}", name_, std::generic_category().message(errno))};
    if (status == Z_MEM_ERROR) throw std::bad_alloc{};
    if (status == Z_BUF_ERROR) fail("the gzip file is cut short; copy or download it again");
    if (status != Z_OK) fail("the gzip file is damaged; copy or download it again");
    ahead_.resize(had + got);
    if (got == 0) break;
  }
  return std::string_view{ahead_}.substr(0, count);
}

std::string InputFile::read(std::size_t count) {
  std::string rest = ahead_.substr(peek(count).size());
  ahead_.resize(ahead_.size() - rest.size());
  return std::exchange(ahead_, std::move(rest));
}

std::string InputFile::read_header(std::size_t count) {
  std::string bytes = read(count);
  if (bytes.size() < count) fail("the file ends within its header");
  return bytes;
}

std::uint64_t InputFile::measure(std::uint64_t limit) {
  // Without a header to state the size, only these keep a file from taking seconds to refuse.
  constexpr std::uint64_t kFairSample = 32 << 20;
  constexpr std::uint64_t kAnyRatioUpTo = 128 << 20;
  constexpr std::uint64_t kMostRatio = 250;
  if (gzdirect(file_.get()) != 0) return most_bytes_;
  const std::uint64_t file_bytes = most_bytes_ / kBestDeflateRatio;
  std::uint64_t size = 0;
  for (std::size_t got = kBlock; got == kBlock && size <= limit; size += got) {
    got = read(kBlock).size();
    const std::uint64_t packed = gzoffset(file_.get());
    if (size >= kFairSample && file_bytes / packed > limit / size) {
      fail(fmt::format("to judge by its start, it unpacks to over the limit of {}; if not, unpack it first",
                       format_bytes(limit)));
    }
    if (size > std::max(kAnyRatioUpTo, kMostRatio * packed)) {
      fail(fmt::format("it unpacks to over {} times its size; if that is right, unpack it first", kMostRatio));
    }
  }
  gzrewind(file_.get());
  return size;
}

void InputFile::require_end() {
  if (!peek(1).empty()) fail("the file is longer than its header says");
}

void InputFile::fail(std::string_view cause) const { throw InputError{fmt::format("{}: {}", name_, cause)}; }

}  // namespace burro
