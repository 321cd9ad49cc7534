#pragma once

#include "support/byte_stream.h"

namespace burro {

enum class DeflateWrapper : std::uint8_t { kZlib, kGzip };

// In place of a level: looks for no repeats. That shrinks floats as much as any level, in a fraction of the time.
inline constexpr int kHuffmanOnly = 10;

// Compresses a block at a time. `level` is zlib's, from 0 to 9.
void deflate_into(const ByteSink& sink, std::string_view bytes, int level, DeflateWrapper wrapper);

inline bool is_gzipped(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

inline std::string gzipped(std::string_view bytes, int level = 6) {
  return all_bytes_of([&](const ByteSink& sink) { deflate_into(sink, bytes, level, DeflateWrapper::kGzip); });
}

}  // namespace burro
