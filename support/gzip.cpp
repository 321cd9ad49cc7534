#include "support/gzip.h"

#include <zlib.h>

#include <algorithm>
#include <memory>

namespace burro {

void deflate_into(const ByteSink& sink, std::string_view bytes, int level, DeflateWrapper wrapper) {
  const int window = wrapper == DeflateWrapper::kGzip ? MAX_WBITS + 16 : MAX_WBITS;
  constexpr std::size_t kLongestInput = 1 << 30;  // zlib counts in 32 bits
  z_stream stream{};
  const int strategy = level == kHuffmanOnly ? Z_HUFFMAN_ONLY : Z_DEFAULT_STRATEGY;
  if (deflateInit2(&stream, std::min(level, Z_BEST_COMPRESSION), Z_DEFLATED, window, 8, strategy) != Z_OK)
    throw std::bad_alloc{};
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> closer{&stream, deflateEnd};
  std::string block(1 << 20, '\0');
  for (int status = Z_OK; status != Z_STREAM_END;) {
    // zlib only reads its input, but takes no const pointer.
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    const std::size_t offered = std::min(bytes.size(), kLongestInput);
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = static_cast<uInt>(block.size());
    status = deflate(&stream, offered == bytes.size() ? Z_FINISH : Z_NO_FLUSH);
    bytes.remove_prefix(offered - stream.avail_in);
    sink({block.data(), block.size() - stream.avail_out});
  }
}

}  // namespace burro
