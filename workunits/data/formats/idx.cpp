#include "workunits/data/formats/idx.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/endian/arithmetic.hpp>

#include "support/byte_stream.h"
#include "support/sha256.h"

namespace burro {
namespace {

enum TypeCode : char { kByte = 0x08, kInt8 = 0x09, kInt16 = 0x0B, kInt32 = 0x0C, kFloat32 = 0x0D, kFloat64 = 0x0E };

ElementType element_type(const InputFile& file, char code) {
  using Kind = ElementType::Kind;
  if (code == kByte) return {Kind::kUnsigned, 1, std::endian::big};
  if (code == kInt8) return {Kind::kSigned, 1, std::endian::big};
  if (code == kInt16) return {Kind::kSigned, 2, std::endian::big};
  if (code == kInt32) return {Kind::kSigned, 4, std::endian::big};
  if (code == kFloat32) return {Kind::kFloat, 4, std::endian::big};
  if (code == kFloat64) return {Kind::kFloat, 8, std::endian::big};
  file.fail(fmt::format("wrong magic number: IDX has no type 0x{:02X}", static_cast<unsigned char>(code)));
}

void append_word(std::uint64_t word, std::string& bytes) {
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(word >> shift);
}

std::string header(TypeCode type, std::uint64_t count, const Extents& extents) {
  std::string bytes{0, 0, type, static_cast<char>(extents.size() + 1)};
  append_word(count, bytes);
  for (const std::uint64_t extent : extents) append_word(extent, bytes);
  return bytes;
}

void add_floats(std::span<const float> values, Sha256& hash) {
  constexpr std::size_t kBlock = 1 << 14;
  std::vector<boost::endian::big_uint32_t> words;
  for (; !values.empty(); values = values.subspan(words.size())) {
    words.resize(std::min(kBlock, values.size()));
    for (std::size_t i = 0; i < words.size(); ++i) words[i] = std::bit_cast<std::uint32_t>(values[i]);
    hash.add(raw_bytes(std::span{words}));
  }
}

}  // namespace

bool is_idx(InputFile& file) { return file.peek(2) == std::string_view{"\0\0", 2}; }

Array read_idx(InputFile& file, Mapping mapping) {
  const std::string magic = file.read_header(4);
  const ElementType type = element_type(file, magic[2]);
  Extents shape(static_cast<unsigned char>(magic[3]));
  for (std::uint64_t& extent : shape) extent = unsigned_from(file.read_header(4), std::endian::big);
  Array array = declared_array(file, shape, type.size);
  read_values(file, type, /*column_major=*/false, mapping, array);
  return array;
}

std::string array_digest(const Array& array) {
  const auto digest = [&] {
    Sha256 hash;
    hash.add(header(array.all_bytes().empty() ? kFloat32 : kByte, array.count, array.extents));
    if (array.one_hots.empty()) add_floats(array.all_floats(), hash);
    for (std::uint64_t sample = 0; sample < array.count && !array.one_hots.empty(); ++sample)
      add_floats(array.one_hots.sample_in_full(array.floats, sample), hash);
    return hash.add(raw_bytes(array.all_bytes())).finish();
  };
  return array.mapped.file ? array.mapped.file->remembered("array", digest) : digest();
}

std::string labels_digest(const std::vector<float>& labels) {
  const bool fit = std::all_of(labels.begin(), labels.end(), [](float label) { return label >= 0 && label < 256; });
  std::string bytes = header(fit ? kByte : kInt32, labels.size(), {});
  for (const float label : labels) {
    const auto number = static_cast<std::uint32_t>(static_cast<std::int32_t>(label));
    if (fit) {
      bytes += static_cast<char>(number);
    } else {
      append_word(number, bytes);
    }
  }
  return sha256(bytes);
}

}  // namespace burro
