#include "support/sha256.h"

#include <fmt/ranges.h>
#include <sodium/crypto_hash_sha256.h>

#include <array>

namespace burro {

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, crypto_hash_sha256_BYTES> digest{};
  crypto_hash_sha256(digest.data(), reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace burro
