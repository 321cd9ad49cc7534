#include "workunits/side_file.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/files.h"
#include "support/input_file.h"
#include "support/log.h"
#include "support/text.h"

namespace burro {
namespace {

constexpr const char* kSideFormatKey = "burro_format";
constexpr unsigned kSideFormat = 1;
constexpr std::uint64_t kMaxSideFileBytes = 128 << 20;

std::string bytes_of_side_file(const std::filesystem::path& path) {
  InputFile file{path, path.string()};
  if (file.measure(kMaxSideFileBytes) > kMaxSideFileBytes)
    file.fail(fmt::format("it is larger than the limit of {}", format_bytes(kMaxSideFileBytes)));
  return file.read(kMaxSideFileBytes);
}

bool is_ours(std::string_view bytes) {
  constexpr std::size_t kStart = 64;  // the key sorts before all others
  return bytes.substr(0, kStart).find(kSideFormatKey) != std::string_view::npos;
}

}  // namespace

std::string side_file_text(Json object) {
  object[kSideFormatKey] = kSideFormat;
  return object.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

void read_side_file(const std::filesystem::path& path, const std::function<void(const Json&)>& read) {
  const std::string bytes = bytes_of_side_file(path);
  try {
    const Json object = parse_stored_json(bytes);
    if (object.at(kSideFormatKey) != kSideFormat) throw InputError{"a newer Burro wrote it"};
    read(object);
  } catch (const InputError& error) {
    throw InputError{fmt::format("{}: {}", path.string(), error.what())};
  } catch (const Json::exception& error) {
    throw InputError{fmt::format("{} is damaged: {}", path.string(), error.what())};
  }
}

bool is_side_file(const std::filesystem::path& path) {
  std::error_code error;
  return file_size(path, error) <= kMaxSideFileBytes && !error && is_ours(bytes_of_side_file(path));
}

void update_side_files(const std::filesystem::path& folder, const SideFiles& files) {
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = folder / name;
    std::error_code error;
    const std::string old =
        file_size(path, error) <= kMaxSideFileBytes && !error ? read_file(path, kMaxSideFileBytes) : "";
    if (old == text) continue;
    if (file_exists(path) && !is_ours(old)) {
      if (!text.empty()) log::warning("{} is not Burro's, so it is not replaced", path.string());
    } else if (text.empty()) {
      remove_file(path);
    } else {
      write_file(path, text);
    }
  }
}

}  // namespace burro
