#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

struct crypto_hash_sha256_state;

namespace burro {

inline constexpr std::size_t kSha256Digits = 64;

// The digest in lower-case hexadecimal.
std::string sha256(std::string_view bytes);

// The digest of bytes that come in parts.
class Sha256 {
 public:
  Sha256();
  ~Sha256();

  void add(std::string_view bytes);
  // Call it once.
  std::string finish();

 private:
  std::unique_ptr<crypto_hash_sha256_state> state_;
};

}  // namespace burro
