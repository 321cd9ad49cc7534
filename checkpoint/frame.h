// The bytes of a checkpoint file. Numbers are little-endian.
//
//   offset  size
//        0     8  "BURROCKP"
//        8     4  format version
//       12    64  the unit's digest, in hexadecimal
//       76     8  length of the state
//       84     n  the state, compressed by zlib
//   84 + n     4  CRC-32 of all the bytes before it
//
// Every version keeps the first two fields and the last, so that a newer file can be told from a damaged one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace burro::checkpoint {

inline constexpr std::string_view kMagic = "BURROCKP";
inline constexpr std::uint32_t kFormatVersion = 1;
inline constexpr std::uint64_t kMaxStateBytes = std::uint64_t{1} << 31;

struct Frame {
  std::uint32_t version = kFormatVersion;
  // These two are empty if the version is not ours.
  std::string unit_digest;
  std::string state;
};

std::string encode(const Frame& frame);

// Nothing if the bytes are damaged.
std::optional<Frame> decode(std::string_view bytes);

}  // namespace burro::checkpoint
