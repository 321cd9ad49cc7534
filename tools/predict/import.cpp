#include "tools/predict/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"
#include "tools/predict/folder_layouts.h"
#include "workunits/data/formats/npy.h"
#include "workunits/data/formats/picture.h"
#include "workunits/data/formats/picture_set.h"
#include "workunits/data/samples/labels.h"

namespace burro::predict {
namespace {

namespace fs = std::filesystem;

// Returns the subfolders that have these names, in any letter case, in the order of the names.
std::vector<fs::path> subfolders(const fs::path& folder, std::initializer_list<std::string_view> names) {
  std::vector<fs::path> found;
  for (const std::string_view name : names) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator{folder, ignored}) {
      if (entry.is_directory() && lower_case(entry.path().filename().string()) == name) found.push_back(entry.path());
    }
  }
  return found;
}

PictureSet classes_in(const fs::path& folder) {
  if (std::error_code ignored; !fs::is_directory(folder, ignored)) throw InputError{folder.string() + " is no folder"};
  PictureSet set;
  set.add(folder);
  const auto stray = std::find(set.folders.begin(), set.folders.end(), "");
  if (stray != set.folders.end()) {
    throw InputError{fmt::format("{} has no class: put each picture into a folder that is named after its class",
                                 set.files[stray - set.folders.begin()].string())};
  }
  return set;
}

// Folders count as class numbers only if they run from 0 without a gap, or else some class would have no picture.
// A name such as 01 would come back as 1.
bool is_numbered_from_zero(const PictureSet& set) {
  const auto has_leading_zero = [](const std::string& name) { return name.size() > 1 && name[0] == '0'; };
  if (!set.has_numbered_classes() || std::ranges::any_of(set.folders, has_leading_zero)) return false;
  const std::vector<float> numbers = set.labels(/*as_words=*/false).floats;
  const std::set<float> classes{numbers.begin(), numbers.end()};
  return static_cast<std::size_t>(*classes.rbegin()) + 1 == classes.size();
}

// Returns the first of these folders that has classes, and warns that the others are left out.
std::optional<PictureSet> set_among(const std::vector<fs::path>& folders, std::string_view purpose) {
  std::optional<PictureSet> found;
  for (const fs::path& folder : folders) {
    PictureSet set;
    set.add(folder);
    const bool has_classes =
        std::any_of(set.folders.begin(), set.folders.end(), [](const std::string& name) { return !name.empty(); });
    if (found || !has_classes) {
      log::warning("leaving out {}, {}", folder.string(),
                   found ? fmt::format("since there is a {} set already", purpose)
                         : "which has no classes; `burro predict` takes it");
    } else {
      found = classes_in(folder);
    }
  }
  return found;
}

// The sets beside the training set, by the starts of their keys in a unit.
using ScoredSets = std::map<std::string, PictureSet>;

Shape shape_for(const PictureSet& set, std::optional<Extent> size, bool is_grey) {
  constexpr std::uint32_t kLargestKept = 128;
  constexpr std::uint32_t kUsualSide = 64;
  Shape shape = picture_shape(set.files.front());
  bool keeps_size = std::max(shape.height, shape.width) <= kLargestKept;
  for (const fs::path& file : set.files) {
    const Shape other = picture_shape(file);
    keeps_size = keeps_size && other.height == shape.height && other.width == shape.width;
    shape.channels = std::max(shape.channels, other.channels);
  }
  const Extent sides = size.value_or(keeps_size ? Extent{shape.height, shape.width} : Extent{kUsualSide, kUsualSide});
  return {is_grey ? 1 : shape.channels, sides.height, sides.width};
}

// Lists every broken picture, and gives their count.
std::uint64_t drop_broken_pictures(PictureSet& train, ScoredSets& scored, bool may_skip) {
  const std::set<std::string> classes{train.folders.begin(), train.folders.end()};
  std::vector<std::string> faults = train.drop_broken();
  for (auto& [prefix, set] : scored) std::ranges::move(set.drop_broken(), std::back_inserter(faults));
  for (const std::string& fault : faults) log::warning("{}", fault);
  if (!faults.empty() && !may_skip)
    throw InputError{fmt::format("{} {} broken; --skip-broken leaves such pictures out", faults.size(),
                                 faults.size() == 1 ? "picture is" : "pictures are")};
  if (train.files.empty()) throw InputError{"every training picture is broken"};
  for (const std::string& name : classes) {
    if (std::find(train.folders.begin(), train.folders.end(), name) == train.folders.end())
      log::warning("the class {} is left out, since all its pictures are broken", excerpt(name));
  }
  std::erase_if(scored, [](const auto& entry) { return entry.second.files.empty(); });
  return faults.size();
}

void require_known_classes(const PictureSet& set, const PictureSet& train, const fs::path& train_folder) {
  const std::set<std::string> known{train.folders.begin(), train.folders.end()};
  for (std::size_t i = 0; i < set.files.size(); ++i) {
    if (!known.contains(set.folders[i]))
      throw InputError{fmt::format("{} is of a class that {} lacks", set.files[i].string(), train_folder.string())};
  }
}

// Blocks halve the picture until it is 4 to 7 pixels across. A small set gets more epochs.
std::string starter_unit(const Imported& imported, bool has_names, const ScoredSets& scored) {
  constexpr std::uint64_t kBatch = 32;
  constexpr std::uint64_t kSteps = 1500;
  const std::uint32_t side = std::min(imported.shape.height, imported.shape.width);
  std::string net = side >= 16 ? "rt2-" : "";
  for (std::uint32_t left = side, filters = 16; left >= 8; left /= 2, filters = std::min(2 * filters, 64U)) {
    net += fmt::format("{}c3z-bn-relu-mp2-", filters);
  }
  std::string sets = scored.empty() ? R"(, "holdout": 0.2, "stratify": true)" : "";
  for (const auto& [prefix, set] : scored) sets += fmt::format(R"(, "{0}x": "{0}x.npy", "{0}y": "{0}y.npy")", prefix);
  return fmt::format(
      R"({{
  "kind": "train",
  "data": {{"x": "x.npy", "y": "y.npy", "layout": "chw"{}{}}},
  "net": "{}64n-relu-{}n",
  "optimizer": "adam",
  "schedule": "cosine",
  "batch": {},
  "epochs": {}
}}
)",
      has_names ? R"(, "label_names": true)" : "", sets, net, imported.classes.size(), kBatch,
      std::clamp<std::uint64_t>(kSteps * kBatch / imported.training_pictures, 5, 100));
}

}  // namespace

Imported import_pictures(const fs::path& folder, const fs::path& out, const ImportRules& rules) {
  for (const char* name :
       {"unit.json", "x.npy", "y.npy", "test_x.npy", "test_y.npy", "holdout_x.npy", "holdout_y.npy"}) {
    if (file_exists(out / name))
      throw InputError{fmt::format("{} is there already; choose another folder with --out", (out / name).string())};
  }
  if (std::error_code ignored; !rules.folders_are_classes && fs::is_directory(folder, ignored)) {
    std::vector<MaskedPicture> pairs = masked_pictures_in(folder, rules.masks);
    if (!pairs.empty()) return import_masked_pictures(std::move(pairs), out, rules);
  }
  if (!rules.masks.empty() || rules.unlabelled)
    throw InputError{fmt::format("--masks and --void need pictures and their masks, and {} has none", folder.string())};
  // A folder named `train` is the training set if a test folder lies beside it, and otherwise a class.
  const std::vector<fs::path> train_folders = subfolders(folder, {"train", "training"});
  const std::vector<fs::path> test_folders = subfolders(folder, {"test", "testing"});
  const std::vector<fs::path> validation_folders = subfolders(folder, {"val", "valid", "validation"});
  const bool is_split = !train_folders.empty() && !(test_folders.empty() && validation_folders.empty());
  PictureSet train = classes_in(is_split ? train_folders.front() : folder);
  ScoredSets scored;
  if (auto set = is_split ? set_among(validation_folders, "validation") : std::nullopt)
    scored["holdout_"] = std::move(*set);
  if (auto set = is_split ? set_among(test_folders, "test") : std::nullopt) scored["test_"] = std::move(*set);
  const std::uint64_t skipped = drop_broken_pictures(train, scored, rules.skips_broken);
  if (!rules.folders_are_classes) refuse_folders_that_are_no_classes(train, is_split ? train_folders.front() : folder);
  if (std::set(train.folders.begin(), train.folders.end()).size() < 2) {
    throw InputError{fmt::format("{} has the one class {}; it needs a folder for each of two or more", folder.string(),
                                 excerpt(train.folders.front()))};
  }
  const bool as_words = !is_numbered_from_zero(train);
  const Array labels = train.labels(as_words);
  Imported imported{.unit = out / "unit.json",
                    .shape = shape_for(train, rules.size, rules.is_grey),
                    .training_pictures = train.files.size(),
                    .classes = class_names_of(labels, /*as_spelled=*/true),
                    .skipped_pictures = skipped};
  for (const float number : as_words ? std::set<float>{} : std::set(labels.floats.begin(), labels.floats.end()))
    imported.classes.push_back(fmt::format("{}", number));
  std::map<std::string, std::string> files{{"x.npy", npy_bytes(train.pixels(imported.shape))},
                                           {"y.npy", npy_bytes(labels)}};
  for (const auto& [prefix, set] : scored) {
    require_known_classes(set, train, train_folders.front());
    (prefix == "test_" ? imported.test_pictures : imported.validation_pictures) = set.files.size();
    files[prefix + "x.npy"] = npy_bytes(set.pixels(imported.shape));
    files[prefix + "y.npy"] = npy_bytes(set.labels(as_words));
  }
  create_folder(out);
  for (const auto& [name, bytes] : files) write_file(out / name, bytes);
  write_file(imported.unit, starter_unit(imported, as_words, scored));
  return imported;
}

}  // namespace burro::predict
