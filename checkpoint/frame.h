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
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "support/byte_stream.h"

namespace burro::checkpoint {

inline constexpr std::string_view kMagic = "BURROCKP";
inline constexpr std::uint32_t kFormatVersion = 1;
inline constexpr std::uint64_t kMaxStateBytes = std::uint64_t{12} << 30;

// A job's saved state. That of a large net takes gigabytes, so it is shared and never copied.
using State = std::shared_ptr<const std::string>;

inline State state_from(std::string bytes) { return std::make_shared<std::string>(std::move(bytes)); }

// The state's memory for another use, unless someone else still holds the state.
inline std::string recycled(State state) {
  const auto bytes = std::const_pointer_cast<std::string>(std::move(state));
  return bytes.use_count() == 1 ? std::move(*bytes) : std::string{};
}

struct Frame {
  std::uint32_t version = kFormatVersion;
  // These two are empty if the version is not ours.
  std::string unit_digest;
  State state = state_from({});
};

// Both work a block at a time, and need no memory beyond the state's.
void encode(const Frame& frame, const ByteSink& sink);
// Nothing if the bytes are damaged. `most_bytes` bounds their length, and so what a forged header can make us allocate.
std::optional<Frame> decode(const ByteSource& source, std::uint64_t most_bytes);

}  // namespace burro::checkpoint
