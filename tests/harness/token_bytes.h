// Files of tokens, as other programs write them.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <vector>

namespace burro::test {

inline std::string bare_tokens(const std::vector<std::int64_t>& tokens, unsigned size) {
  std::string bytes;
  for (const std::int64_t token : tokens) {
    for (unsigned i = 0; i < size; ++i) bytes += static_cast<char>(token >> 8 * i);
  }
  return bytes;
}

inline std::string llmc_shard(const std::vector<std::int64_t>& tokens, unsigned size) {
  std::string header = bare_tokens({size == 2 ? 20240520 : 20240801, size == 2 ? 1 : 7, std::ssize(tokens)}, 4);
  header.resize(1024);
  return header + bare_tokens(tokens, size);
}

// Of signed integers.
inline std::string npy_tokens(const std::vector<std::int64_t>& tokens, unsigned size) {
  const std::string header =
      fmt::format("{{'descr': '<i{}', 'fortran_order': False, 'shape': ({},), }}", size, tokens.size());
  return std::string{"\x93NUMPY\1\0\x76\0", 10} + fmt::format("{:<117}\n", header) + bare_tokens(tokens, size);
}

}  // namespace burro::test
