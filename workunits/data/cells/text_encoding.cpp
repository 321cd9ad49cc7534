#include "workunits/data/cells/text_encoding.h"

#include <boost/locale/encoding_utf.hpp>

#include "support/encoding.h"
#include "support/errors.h"

namespace burro {

bool is_utf8(std::string_view text) {
  return boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size()) == text;
}

std::string in_utf8(std::string bytes, const std::optional<std::string>& encoding, const InputFile& file) {
  if (!encoding && !bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff")) return bytes;
  try {
    return converted_to_utf8(std::move(bytes), encoding.value_or("utf-16"));
  } catch (const InputError& error) {
    file.fail(error.what());
  }
}

}  // namespace burro
