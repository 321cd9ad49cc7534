#include <fmt/core.h>
#include <windows.h>

#include <boost/locale/encoding_utf.hpp>
#include <cstdlib>
#include <map>

#include "support/encoding.h"
#include "support/errors.h"
#include "support/text.h"

namespace burro {
namespace {

// Returns 0 for a name that Windows lacks.
UINT code_page_of(const std::string& name) {
  const std::map<std::string, UINT> pages{
      {"utf-8", CP_UTF8}, {"utf8", CP_UTF8}, {"ascii", 20127},  {"latin1", 28591}, {"latin2", 28592},
      {"shift_jis", 932}, {"sjis", 932},     {"gbk", 936},      {"gb2312", 936},   {"gb18030", 54936},
      {"big5", 950},      {"euc-kr", 949},   {"euc-jp", 20932}, {"koi8-r", 20866}, {"macintosh", 10000}};
  for (const auto& [prefix, base] :
       {std::pair<std::string_view, UINT>{"windows-", 0}, {"cp", 0}, {"iso-8859-", 28590}}) {
    if (name.starts_with(prefix))
      return base + static_cast<UINT>(std::strtoul(name.c_str() + prefix.size(), nullptr, 10));
  }
  return pages.contains(name) ? pages.at(name) : 0;
}

// UTF-16 is Windows' own form, so it has no code page.
std::wstring wide_from_utf16(const std::string& bytes, bool is_big_endian) {
  std::wstring wide;
  for (std::size_t at = 0; at + 2 <= bytes.size(); at += 2) {
    const auto byte = [&](bool is_high) {
      return static_cast<unsigned char>(bytes[at + (is_high == is_big_endian ? 0 : 1)]);
    };
    wide += static_cast<wchar_t>(byte(true) << 8 | byte(false));
  }
  return wide;
}

}  // namespace

std::string converted_to_utf8(std::string bytes, const std::string& encoding) {
  if (encoding == "utf-16" || encoding == "utf-16le" || encoding == "utf-16be") {
    const std::wstring wide = wide_from_utf16(bytes, encoding == "utf-16be" || bytes.starts_with("\xfe\xff"));
    const bool drops_mark = encoding == "utf-16" && wide.starts_with(L'\xfeff');  // as iconv does
    return boost::locale::conv::utf_to_utf<char>(wide.substr(drops_mark ? 1 : 0));
  }
  const UINT page = code_page_of(encoding);
  if (page == 0 || IsValidCodePage(page) == 0)
    throw InputError{fmt::format("the encoding {} is unknown; windows-1252 and shift_jis are two", excerpt(encoding))};
  std::wstring wide(bytes.size(), L'\0');
  const int size = static_cast<int>(bytes.size());
  wide.resize(MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, bytes.data(), size, wide.data(), size));
  if (wide.empty() && !bytes.empty())
    throw InputError{fmt::format("it is no text in the encoding {}", excerpt(encoding))};
  return boost::locale::conv::utf_to_utf<char>(wide);
}

}  // namespace burro
