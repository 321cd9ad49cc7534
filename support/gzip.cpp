#include "support/gzip.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>

namespace burro {

std::string gzipped(std::string_view bytes) {
  constexpr int kGzipWindow = MAX_WBITS + 16;
  constexpr std::size_t kLongestInput = 1 << 30;  // zlib counts in 32 bits
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc{};
  }
  std::string packed;
  std::array<char, 1 << 16> block{};
  for (int status = Z_OK; status != Z_STREAM_END;) {
    const std::string_view rest = bytes.substr(stream.total_in);
    // zlib only reads its input, but takes no const pointer.
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(rest.data()));
    stream.avail_in = static_cast<uInt>(std::min(rest.size(), kLongestInput));
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    status = deflate(&stream, rest.size() <= kLongestInput ? Z_FINISH : Z_NO_FLUSH);
    packed.append(block.data(), block.size() - stream.avail_out);
  }
  deflateEnd(&stream);
  return packed;
}

}  // namespace burro
