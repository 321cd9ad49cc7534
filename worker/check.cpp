#include "worker/check.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"
#include "worker/kind.h"
#include "workunits/data/input_file.h"
#include "workunits/exact_json.h"
#include "workunits/result.h"

namespace burro {
namespace {

// Counts brackets, so that nothing is built for a text that is nested too deeply.
bool is_shallow(std::string_view text) {
  std::size_t depth = 0;
  bool is_quoted = false;
  for (std::size_t i = 0; i < text.size() && depth <= kMaxJsonDepth; ++i) {
    if (text[i] == '"') is_quoted = !is_quoted;
    if (is_quoted && text[i] == '\\') ++i;
    if (is_quoted) continue;
    if (text[i] == '[' || text[i] == '{') ++depth;
    if ((text[i] == ']' || text[i] == '}') && depth > 0) --depth;
  }
  return depth <= kMaxJsonDepth;
}

}  // namespace

std::string ResultFile::read() const {
  InputFile file{path, path.string()};
  // A gzip can also be padded without end with blocks that hold nothing.
  const bool is_swollen = std::filesystem::file_size(path) > most_bytes + most_bytes / 8;
  std::string bytes = is_swollen ? "" : file.read(most_bytes + 1);
  if (is_swollen || bytes.size() > most_bytes) file.fail("it is longer than the limit of " + format_bytes(most_bytes));
  return bytes;
}

std::filesystem::path plain_or_gzipped(const std::filesystem::path& path) {
  const std::filesystem::path packed = path.string() + ".gz";
  return !file_exists(path) && file_exists(packed) ? packed : path;
}

Json parse_result(const std::string& text) {
  if (!is_shallow(text)) throw InputError{fmt::format("it is nested more than {} deep", kMaxJsonDepth)};
  Json result = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!result.is_object() || !result.contains("format") || !result.contains("unit")) {
    throw InputError{R"(it is no result: that is a JSON object with "format" and "unit")"};
  }
  if (result["format"] != kResultFormat) {
    throw InputError{fmt::format("it has format {}, and this version of Burro reads format {}",
                                 excerpt(result["format"].dump()), kResultFormat)};
  }
  return result;
}

std::string check_result(const Json& result, const std::string& text, const ResultFiles& files) try {
  std::string checked = kind_of(result).check(result, files);
  require_claim(text == result_text(result.at("unit"), result), "its bytes are not laid out as Burro writes them");
  return checked;
} catch (const Json::exception& error) {
  const std::string_view message = error.what();
  throw WrongResult{"a field is missing or has the wrong type: " + excerpt(message.substr(message.find("] ") + 2))};
} catch (const InputError& error) {
  throw WrongResult{error.what()};
}

std::string audit_result(const Json& result, std::uint64_t parts, const Target& target) {
  const Kind& kind = kind_of(result);
  if (kind.audit == nullptr) {
    throw InputError{"this kind of result cannot be audited in parts; run its unit again, and compare the bytes"};
  }
  return kind.audit(result, parts, target);
}

}  // namespace burro
