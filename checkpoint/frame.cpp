#include "checkpoint/frame.h"

#include <zlib.h>

#include <array>
#include <bit>
#include <cstring>
#include <new>

#include "support/sha256.h"

namespace burro::checkpoint {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are copied as bytes");

template <typename Number>
void append_number(std::string& bytes, Number number) {
  const auto raw = std::bit_cast<std::array<char, sizeof number>>(number);
  bytes.append(raw.data(), raw.size());
}

template <typename Number>
Number take_number(std::string_view& bytes) {
  Number number{};
  std::memcpy(&number, bytes.data(), sizeof number);
  bytes.remove_prefix(sizeof number);
  return number;
}

const Bytef* zlib_bytes(std::string_view bytes) { return reinterpret_cast<const Bytef*>(bytes.data()); }

std::uint32_t checksum(std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32_z(0, zlib_bytes(bytes), bytes.size()));
}

std::string deflated(std::string_view state) {
  // A large state is a net's numbers, which would shrink by a tenth and hold up a stop for seconds.
  constexpr std::size_t kLargestToCompress = 4 << 20;
  const int level = state.size() <= kLargestToCompress ? Z_BEST_SPEED : Z_NO_COMPRESSION;
  uLongf size = compressBound(state.size());
  std::string packed(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size, zlib_bytes(state), state.size(), level) != Z_OK) {
    throw std::bad_alloc{};
  }
  packed.resize(size);
  return packed;
}

std::optional<std::string> inflated(std::string_view packed, std::uint64_t length) {
  constexpr std::uint64_t kBestRatio = 1032;  // that deflate can reach
  if (length > kMaxStateBytes || length > packed.size() * kBestRatio) return std::nullopt;
  std::string state(length, '\0');
  uLongf size = length;
  const int status = uncompress(reinterpret_cast<Bytef*>(state.data()), &size, zlib_bytes(packed), packed.size());
  if (status == Z_MEM_ERROR) throw std::bad_alloc{};
  if (status != Z_OK || size != length) return std::nullopt;
  return state;
}

}  // namespace

std::string encode(const Frame& frame) {
  std::string bytes{kMagic};
  append_number(bytes, frame.version);
  bytes += frame.unit_digest;
  append_number<std::uint64_t>(bytes, frame.state.size());
  bytes += deflated(frame.state);
  append_number(bytes, checksum(bytes));
  return bytes;
}

std::optional<Frame> decode(std::string_view bytes) {
  if (!bytes.starts_with(kMagic) || bytes.size() < kMagic.size() + 2 * sizeof(std::uint32_t)) return std::nullopt;
  std::string_view trailer = bytes.substr(bytes.size() - sizeof(std::uint32_t));
  bytes.remove_suffix(trailer.size());
  if (take_number<std::uint32_t>(trailer) != checksum(bytes)) return std::nullopt;

  bytes.remove_prefix(kMagic.size());
  Frame frame{.version = take_number<std::uint32_t>(bytes)};
  if (frame.version != kFormatVersion) return frame;
  if (bytes.size() < kSha256Digits + sizeof(std::uint64_t)) return std::nullopt;
  frame.unit_digest = bytes.substr(0, kSha256Digits);
  bytes.remove_prefix(kSha256Digits);
  const auto length = take_number<std::uint64_t>(bytes);
  std::optional<std::string> state = inflated(bytes, length);
  if (!state) return std::nullopt;
  frame.state = std::move(*state);
  return frame;
}

}  // namespace burro::checkpoint
