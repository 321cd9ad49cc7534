#include "workunits/data/formats/npy.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <cmath>

#include "support/text.h"
#include "workunits/data/cells/numbers.h"
#include "workunits/scanner.h"

namespace burro {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::uint64_t kMaxHeaderBytes = 1 << 16;

class Header {
 public:
  explicit Header(InputFile& file) : file_{file} {
    const int version = static_cast<unsigned char>(file.read_header(kMagic.size() + 2)[kMagic.size()]);
    if (version < 1 || version > 3) file.fail(fmt::format("unknown .npy version {}; known are 1 to 3", version));
    const std::uint64_t length = unsigned_from(file.read_header(version == 1 ? 2 : 4), std::endian::little);
    if (length > kMaxHeaderBytes) file.fail("the .npy header is longer than " + format_bytes(kMaxHeaderBytes));
    text_ = file.read_header(length);
    std::erase(text_, ' ');
    std::replace(text_.begin(), text_.end(), '"', '\'');
  }

  [[nodiscard]] std::string_view descr() const {
    if (has("'descr':[")) {
      file_.fail("the array has named fields; save numpy.lib.recfunctions.structured_to_unstructured(array)");
    }
    return between("'descr':'", '\'');
  }

  [[nodiscard]] bool fortran_order() const {
    if (has("'fortran_order':True")) return true;
    if (!has("'fortran_order':False")) fail();
    return false;
  }

  [[nodiscard]] Extents shape() const {
    Extents shape;
    for (std::string_view rest = between("'shape':(", ')'); !rest.empty();) {
      const std::optional<std::uint64_t> extent = parsed_as<std::uint64_t>(take_digits(rest));
      if (!extent) fail();
      shape.push_back(*extent);
      take(rest, "L");  // Python 2's long integers
      take(rest, ",");
    }
    return shape;
  }

 private:
  [[nodiscard]] bool has(std::string_view part) const { return text_.find(part) != std::string::npos; }

  [[nodiscard]] std::string_view between(std::string_view opening, char closing) const {
    if (!has(opening)) fail();
    const std::size_t start = text_.find(opening) + opening.size();
    const std::size_t end = text_.find(closing, start);
    if (end == std::string::npos) fail();
    return std::string_view{text_}.substr(start, end - start);
  }

  [[noreturn]] void fail() const { file_.fail("the .npy header is damaged: " + excerpt(text_)); }

  const InputFile& file_;
  std::string text_;  // without spaces
};

// A dtype such as "<f4" gives the byte order, the kind and the size.
struct Dtype {
  std::endian order = std::endian::little;
  char letter = 0;  // 0 if the text has another form
  unsigned size = 0;
};

Dtype parse_dtype(std::string_view descr) {
  if (descr.size() < 2) return {};
  Dtype type{descr[0] == '>' ? std::endian::big : std::endian::little, descr[1]};
  const char* end = descr.data() + descr.size();
  return std::from_chars(descr.data() + 2, end, type.size).ptr == end ? type : Dtype{};
}

ElementType element_type(const InputFile& file, std::string_view descr) {
  using Kind = ElementType::Kind;
  const auto [order, letter, size] = parse_dtype(descr);
  if (letter == 'O')
    file.fail("the array holds Python objects; save array.astype('float32'), or astype(str) for words");
  if (std::has_single_bit(size) && size <= 8) {
    if (letter == 'b') return {Kind::kBool, size, order};
    if (letter == 'u') return {Kind::kUnsigned, size, order};
    if (letter == 'i') return {Kind::kSigned, size, order};
    if (letter == 'f' && size > 1) return {Kind::kFloat, size, order};
  }
  file.fail(fmt::format("cannot use the dtype {}; save array.astype('float32')", excerpt(descr)));
}

// 'S' is bytes and 'U' is UTF-32, both padded with zeros.
std::string decode_word(std::string_view bytes, const Dtype& type) {
  std::string word{bytes};
  if (type.letter == 'U') {
    std::u32string letters;
    for (std::size_t at = 0; at < bytes.size(); at += 4) {
      letters += static_cast<char32_t>(unsigned_from(bytes.substr(at, 4), type.order));
    }
    word = boost::locale::conv::utf_to_utf<char>(letters);
  }
  return trimmed(word.substr(0, word.find('\0')));
}

Array read_words(InputFile& file, const Extents& shape, const Dtype& type) {
  if (type.size == 0 || type.size > kMaxWordBytes) {
    file.fail(fmt::format("the words have {} letters; a label may have 1 to {}", type.size, kMaxWordBytes));
  }
  const std::size_t size = type.letter == 'U' ? 4 * type.size : type.size;
  Array array = declared_array(file, shape, size);
  if (array.sample_size() != 1) file.fail("the array holds text, which can only be labels, one for each sample");
  for (std::uint64_t i = 0; i < array.count; ++i) {
    const std::string bytes = file.read(size);
    if (bytes.size() < size) {
      file.fail(fmt::format("the file is too short: it ends in record {} of {}", i + 1, array.count));
    }
    array.words.push_back(decode_word(bytes, type));
    array.floats.push_back(static_cast<float>(read_number(array.words.back(), '.').value_or(NAN)));
  }
  file.require_end();
  return array;
}

}  // namespace

bool is_npy(InputFile& file) { return file.peek(kMagic.size()) == kMagic; }

std::pair<ElementType, Extents> read_npy_header(InputFile& file) {
  const Header header{file};
  return {element_type(file, header.descr()), header.shape()};
}

Array read_npy(InputFile& file, Mapping mapping) {
  const Header header{file};
  const Dtype dtype = parse_dtype(header.descr());
  if (dtype.letter == 'U' || dtype.letter == 'S') return read_words(file, header.shape(), dtype);
  const ElementType type = element_type(file, header.descr());
  Array array = declared_array(file, header.shape(), type.size);
  read_values(file, type, header.fortran_order(), mapping, array);
  return array;
}

std::string npy_bytes(const Array& array) {
  std::string type = array.bytes.empty() ? "<f4" : "|u1";
  std::string values{array.bytes.begin(), array.bytes.end()};
  values.append(reinterpret_cast<const char*>(array.floats.data()), array.floats.size() * sizeof(float));
  if (!array.words.empty()) {
    std::size_t longest = 1;
    for (const std::string& word : array.words) longest = std::max(longest, word.size());
    type = fmt::format("<U{}", longest);
    values.clear();
    for (const std::string& word : array.words) {
      std::u32string letters = boost::locale::conv::utf_to_utf<char32_t>(word);
      letters.resize(longest);
      values.append(reinterpret_cast<const char*>(letters.data()), longest * sizeof(char32_t));
    }
  }
  // Spaces and a line end fill the header to 128 bytes, which hold any shape within our limits.
  const std::string shape = array.extents.empty() ? fmt::format("({},)", array.count) : array.shape_text();
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", type, shape);
  return std::string{"\x93NUMPY\1\0\x76\0", 10} + fmt::format("{:<117}\n", header) + values;
}

}  // namespace burro
