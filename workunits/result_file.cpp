#include "workunits/result_file.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/files.h"
#include "support/input_file.h"
#include "support/text.h"
#include "workunits/result.h"

namespace burro {

std::string ResultFile::read() const {
  InputFile file{path, path.string()};
  // The size on disk is limited too, since a gzip can hold any number of empty blocks.
  const bool is_swollen = std::filesystem::file_size(path) > most_bytes + most_bytes / 8;
  std::string bytes = is_swollen ? "" : file.read(most_bytes + 1);
  if (is_swollen || bytes.size() > most_bytes) file.fail("it is longer than the limit of " + format_bytes(most_bytes));
  return bytes;
}

std::filesystem::path plain_or_gzipped(const std::filesystem::path& path) {
  const std::filesystem::path packed = path.string() + ".gz";
  return !file_exists(path) && file_exists(packed) ? packed : path;
}

ResultFiles files_beside(const std::filesystem::path& result, const OtherOutputs& outputs) {
  ResultFiles files;
  for (const auto& [name, digest_key] : outputs)
    files[name] = {plain_or_gzipped(result.parent_path() / name), kMaxOtherOutputBytes};
  return files;
}

Json parse_result(const std::string& text) {
  Json result;
  try {
    result = parse_stored_json(text);
  } catch (const InputError& error) {
    throw InputError{fmt::format("it is no result: {}", error.what())};
  }
  const bool has_format = result.contains("format") && result["format"].is_number_unsigned();
  if (has_format && result["format"] != kResultFormat) {
    throw NewerResultError{fmt::format("it has format {}, and this version of Burro reads format {}. Upgrade Burro",
                                       natural_in(result["format"]), kResultFormat)};
  }
  if (!has_format || !result.value("unit", Json{}).is_object()) {
    throw InputError{R"(it is no result: that is a JSON object with "format" and "unit")"};
  }
  return result;
}

}  // namespace burro
