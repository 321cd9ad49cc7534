#include <fmt/core.h>
#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <memory>

#include "support/encoding.h"
#include "support/errors.h"
#include "support/text.h"

namespace burro {

std::string converted_to_utf8(std::string bytes, const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    throw InputError{fmt::format("the encoding {} is unknown; windows-1252 and shift_jis are two", excerpt(encoding))};
  const std::unique_ptr<void, int (*)(iconv_t)> converter{opened, iconv_close};
  std::string text;
  std::string block(1 << 16, '\0');
  char* from = bytes.data();
  for (std::size_t left = bytes.size(); left > 0;) {
    char* to = block.data();
    std::size_t room = block.size();
    if (iconv(opened, &from, &left, &to, &room) == static_cast<std::size_t>(-1) && errno != E2BIG)
      throw InputError{
          fmt::format("byte {} is no text in the encoding {}", bytes.size() - left + 1, excerpt(encoding))};
    text.append(block.data(), to);
  }
  return text;
}

}  // namespace burro
