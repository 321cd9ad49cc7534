#pragma once

#include <fmt/ranges.h>
#include <sodium/crypto_hash_sha256.h>

#include <array>
#include <string>
#include <string_view>

namespace burro {

inline constexpr std::size_t kSha256Digits = 64;

// The digest of bytes that come in parts.
class Sha256 {
 public:
  Sha256() { crypto_hash_sha256_init(&state_); }

  Sha256& add(std::string_view bytes) {
    crypto_hash_sha256_update(&state_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    return *this;
  }

  // The digest in lower-case hexadecimal. Call it once.
  std::string finish() {
    std::array<unsigned char, crypto_hash_sha256_BYTES> digest{};
    crypto_hash_sha256_final(&state_, digest.data());
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

 private:
  crypto_hash_sha256_state state_{};
};

inline std::string sha256(std::string_view bytes) { return Sha256{}.add(bytes).finish(); }

}  // namespace burro
