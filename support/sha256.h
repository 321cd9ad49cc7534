#pragma once

#include <fmt/ranges.h>
#include <nettle/sha2.h>

#include <array>
#include <string>
#include <string_view>

namespace burro {

inline constexpr std::size_t kSha256Digits = 64;

// The digest of bytes that come in parts.
class Sha256 {
 public:
  Sha256() { sha256_init(&state_); }

  Sha256& add(std::string_view bytes) {
    sha256_update(&state_, bytes.size(), reinterpret_cast<const unsigned char*>(bytes.data()));
    return *this;
  }

  // The digest in lower-case hexadecimal. Call it once.
  std::string finish() {
    std::array<unsigned char, SHA256_DIGEST_SIZE> digest{};
    sha256_digest(&state_, digest.size(), digest.data());
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

 private:
  sha256_ctx state_{};
};

inline std::string sha256(std::string_view bytes) { return Sha256{}.add(bytes).finish(); }

}  // namespace burro
