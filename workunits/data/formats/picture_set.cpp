#include "workunits/data/formats/picture_set.h"

#include <algorithm>
#include <set>

#include "support/errors.h"
#include "support/log.h"
#include "support/text.h"
#include "workunits/data/cells/text_encoding.h"
#include "workunits/data/formats/picture.h"

namespace burro {

namespace fs = std::filesystem;

namespace {

// One in a format that cannot be decoded then counts as broken, so that no part of a set is quietly lost.
bool is_any_picture(const fs::path& path) {
  const std::set<std::string> others{".avif", ".bmp", ".gif", ".heic", ".jfif",
                                     ".pgm",  ".ppm", ".tif", ".tiff", ".webp"};
  return is_picture(path) || others.contains(lower_case(path.extension().string()));
}

// A camera of 12 bits, or a mask, leaves the upper byte all but empty.
void check_depth(const fs::path& deep, const Array& pixels) {
  constexpr int kLeastUpperByte = 16;
  const std::string fact = deep.string() + " has 16 bits a value, and only the upper 8 are read";
  if (std::ranges::max(pixels.bytes) < kLeastUpperByte)
    throw InputError{fact + ", which are all but empty here; save the data as .npy"};
  log::warning("{}; to keep all, save the data as .npy", fact);
}

}  // namespace

std::vector<fs::path> pictures_below(const fs::path& path, bool warns_of_others) try {
  std::set<fs::path> found;
  std::set<fs::path> others;
  fs::recursive_directory_iterator walk{path, fs::directory_options::follow_directory_symlink};
  for (const fs::directory_entry& entry : walk) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.') || name == "__MACOSX") {
      walk.disable_recursion_pending();
    } else if (!entry.is_directory()) {
      (is_any_picture(entry.path()) ? found : others).insert(entry.path());
    }
  }
  if (found.empty()) throw InputError{path.string() + " holds no PNG or JPEG pictures"};
  if (warns_of_others && !others.empty()) {
    log::warning("leaving out what is no picture: {}, and {} more", others.begin()->string(), others.size() - 1);
  }
  return {found.begin(), found.end()};
} catch (const fs::filesystem_error& error) {
  throw InputError{fmt::format("cannot read {}: {}", path.string(), error.code().message())};
}

void PictureSet::add(const fs::path& path) {
  std::error_code ignored;
  for (const fs::path& file : is_directory(path, ignored) ? pictures_below(path, true) : std::vector{path}) {
    files.push_back(file);
    const fs::path below = file.lexically_relative(path);
    folders.push_back(below.has_parent_path() ? composed(below.begin()->string()) : "");
  }
}

Array PictureSet::pixels(Shape shape) const {
  Array array{
      .file = files.front().string(), .count = files.size(), .extents = {shape.channels, shape.height, shape.width}};
  if (const std::uint64_t bytes = array.count * shape.size(); bytes > kMaxArrayBytes) {
    throw InputError{
        fmt::format("the pictures would take {}; the limit is {}", format_bytes(bytes), format_bytes(kMaxArrayBytes))};
  }
  for (const fs::path& file : files) {
    const std::vector<std::uint8_t> planes = read_picture(file, shape);
    array.bytes.insert(array.bytes.end(), planes.begin(), planes.end());
  }
  if (const auto deep = std::ranges::find_if(files, has_16_bits); deep != files.end()) check_depth(*deep, array);
  return array;
}

std::vector<std::string> PictureSet::drop_broken() {
  std::vector<std::string> faults;
  PictureSet whole;
  for (std::size_t i = 0; i < files.size(); ++i) {
    try {
      read_picture(files[i], {});
      whole.files.push_back(files[i]);
      whole.folders.push_back(folders[i]);
    } catch (const InputError& error) {
      faults.emplace_back(error.what());
    }
  }
  *this = std::move(whole);
  return faults;
}

bool PictureSet::has_numbered_classes() const {
  constexpr std::size_t kMostDigits = 3;  // a year would make a net of thousands of outputs
  return std::all_of(folders.begin(), folders.end(), [](const std::string& name) {
    const std::size_t digits = name.size() - std::min(name.find_first_not_of('0'), name.size());
    return !name.empty() && digits <= kMostDigits && name.find_first_not_of("0123456789") == std::string::npos;
  });
}

Array PictureSet::labels(bool as_words) const {
  Array array{.file = "the pictures' folders", .count = files.size()};
  for (const std::string& name : folders) {
    if (!is_utf8(name)) throw InputError{"the folder " + excerpt(name) + " has a name that is not UTF-8"};
    array.floats.push_back(as_words ? NAN : std::stof(name));
    if (as_words) array.words.push_back(trimmed(name));
  }
  return array;
}

}  // namespace burro
