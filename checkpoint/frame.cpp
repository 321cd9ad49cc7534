#include "checkpoint/frame.h"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <future>
#include <new>
#include <vector>

#include "support/gzip.h"
#include "support/sha256.h"

namespace burro::checkpoint {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are copied as bytes");

constexpr std::size_t kVersionAt = kMagic.size();
constexpr std::size_t kDigestAt = kVersionAt + sizeof(std::uint32_t);
constexpr std::size_t kLengthAt = kDigestAt + kSha256Digits;
constexpr std::size_t kHeaderBytes = kLengthAt + sizeof(std::uint64_t);

template <typename Number>
Number number_at(std::string_view bytes, std::size_t offset) {
  Number number{};
  std::memcpy(&number, &bytes[offset], sizeof number);
  return number;
}

// zlib only reads its input, but takes no const pointer.
Bytef* zlib_bytes(std::string_view bytes) { return reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data())); }

std::uint32_t extended(std::uint32_t crc, std::string_view bytes) {
  return bytes.empty() ? crc : static_cast<std::uint32_t>(crc32_z(crc, zlib_bytes(bytes), bytes.size()));
}

// A net's numbers would shrink by a tenth, and hold up a stop for a second with every 30 MB.
bool is_worth_compressing(std::string_view state) {
  constexpr std::size_t kLargest = 4 << 20;
  constexpr std::size_t kSampleBytes = 32 << 10;
  if (state.size() <= kSampleBytes || state.size() > kLargest) return state.size() <= kLargest;
  // Within three quarters of its size, a sample fits only if it has shrunk by a quarter.
  std::vector<Bytef> room(kSampleBytes / 4 * 3);
  auto size = static_cast<uLongf>(room.size());
  return compress2(room.data(), &size, zlib_bytes(state.substr(state.size() - kSampleBytes)), kSampleBytes,
                   Z_BEST_SPEED) == Z_OK;
}

// Takes the bytes of a file, in parts of any length.
class Decoder {
 public:
  explicit Decoder(std::uint64_t most_bytes) : most_bytes_{most_bytes} {
    if (inflateInit(&stream_) != Z_OK) throw std::bad_alloc{};
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { inflateEnd(&stream_); }

  // The last four bytes so far are held back, since they may be the checksum.
  void add(std::string_view part) {
    held_ += part;
    const std::size_t sure = held_.size() - std::min(held_.size(), sizeof crc_);
    take(std::string_view{held_}.substr(0, sure));
    held_.erase(0, sure);
  }

  std::optional<Frame> finish() && {
    if (!header_.starts_with(kMagic) || header_.size() < kDigestAt || number_at<std::uint32_t>(held_, 0) != crc_) {
      return std::nullopt;
    }
    if (version() != kFormatVersion) return Frame{.version = version()};
    if (status_ != Z_STREAM_END || room() != 0) return std::nullopt;
    return Frame{.unit_digest = header_.substr(kDigestAt, kSha256Digits), .state = state_from(std::move(state_))};
  }

 private:
  [[nodiscard]] std::uint32_t version() const { return number_at<std::uint32_t>(header_, kVersionAt); }

  [[nodiscard]] std::size_t room() const { return zlib_bytes(state_) + state_.size() - stream_.next_out; }

  void take(std::string_view bytes) {
    crc_ = extended(crc_, bytes);
    if (const std::size_t missing = kHeaderBytes - header_.size(); missing > 0) {
      header_ += bytes.substr(0, missing);
      if (bytes.size() < missing) return;
      bytes.remove_prefix(missing);
      make_room();
    }
    if (status_ != Z_OK || bytes.empty()) return;
    stream_.next_in = zlib_bytes(bytes);
    stream_.avail_in = static_cast<uInt>(bytes.size());
    do {
      stream_.avail_out = static_cast<uInt>(std::min<std::size_t>(room(), 1 << 30));  // zlib counts in 32 bits
      status_ = inflate(&stream_, Z_NO_FLUSH);
    } while (status_ == Z_OK && stream_.avail_in != 0);
    if (status_ == Z_MEM_ERROR) throw std::bad_alloc{};
  }

  void make_room() {
    constexpr std::uint64_t kBestRatio = 1032;  // that deflate can reach
    const auto length = number_at<std::uint64_t>(header_, kLengthAt);
    if (version() != kFormatVersion || length > kMaxStateBytes || length / kBestRatio > most_bytes_) return;
    state_.resize(length);
    stream_.next_out = zlib_bytes(state_);
    status_ = Z_OK;
  }

  std::uint64_t most_bytes_;
  std::string held_;
  std::uint32_t crc_ = 0;
  std::string header_;
  std::string state_;
  z_stream stream_{};
  int status_ = Z_DATA_ERROR;  // until a sound header has come
};

}  // namespace

void encode(const Frame& frame, const ByteSink& sink) {
  std::uint32_t crc = 0;
  // The checksum, the sink and the making of the next part each take about as long, so they run at the same time, if
  // threads can be had.
  std::string held;
  std::future<std::uint32_t> summing;
  std::future<void> sinking;
  const auto wait = [&] {
    if (summing.valid()) crc = summing.get();
    if (sinking.valid()) sinking.get();
  };
  const ByteSink summed = [&](std::string_view part) {
    constexpr std::size_t kWorthThreads = 1 << 19;
    wait();
    held = part;
    const std::launch policy =
        (part.size() >= kWorthThreads ? std::launch::async : std::launch{}) | std::launch::deferred;
    summing = std::async(policy, extended, crc, std::string_view{held});
    sinking = std::async(policy, std::cref(sink), std::string_view{held});
  };
  const std::uint64_t length = frame.state->size();
  std::string header{kMagic};
  header.append(raw_bytes(std::span{&frame.version, 1})).append(frame.unit_digest);
  summed(header.append(raw_bytes(std::span{&length, 1})));
  const int level = is_worth_compressing(*frame.state) ? Z_BEST_SPEED : Z_NO_COMPRESSION;
  deflate_into(summed, *frame.state, level, DeflateWrapper::kZlib);
  wait();
  sink(raw_bytes(std::span{&crc, 1}));
}

std::optional<Frame> decode(const ByteSource& source, std::uint64_t most_bytes) {
  Decoder decoder{most_bytes};
  source([&](std::string_view part) { decoder.add(part); });
  return std::move(decoder).finish();
}

}  // namespace burro::checkpoint
