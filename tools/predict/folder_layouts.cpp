#include "tools/predict/folder_layouts.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "support/errors.h"
#include "support/text.h"
#include "workunits/data/formats/picture.h"

namespace burro::predict {
namespace {

namespace fs = std::filesystem;

using FilesByFolder = std::map<std::string, std::vector<fs::path>>;

constexpr std::string_view kIfTheyAreClasses = "If the folders are classes after all, say --classes";

bool is_named_like(const std::string& folder, std::initializer_list<std::string_view> words) {
  const std::string name = lower_case(folder);
  return std::ranges::any_of(words, [&](std::string_view word) { return name.find(word) != std::string::npos; });
}

// Whether the first few pictures each have no more greys than a mask has classes.
bool have_few_greys(const std::vector<fs::path>& files) {
  constexpr std::size_t kTried = 4;
  constexpr std::size_t kFew = 12;
  return std::ranges::all_of(std::span{files}.first(std::min(kTried, files.size())), [](const fs::path& file) {
    const Shape shape = picture_shape(file);
    const std::vector<std::uint8_t> greys = read_picture(file, {1, shape.height, shape.width});
    return std::set(greys.begin(), greys.end()).size() <= kFew;
  });
}

// A mask is named as its picture is, or with more after that: 7.png or 7_mask.png for 7.jpg.
bool are_paired(const std::vector<fs::path>& pictures, const std::vector<fs::path>& masks) {
  std::set<std::string> stems;
  for (const fs::path& mask : masks) stems.insert(mask.stem().string());
  return pictures.size() == masks.size() && std::ranges::all_of(pictures, [&](const fs::path& picture) {
           const auto next = stems.lower_bound(picture.stem().string());
           return next != stems.end() && next->starts_with(picture.stem().string());
         });
}

void refuse_masks(const PictureSet& set) {
  constexpr std::size_t kMostFolders = 6;
  FilesByFolder folders;
  for (std::size_t i = 0; i < set.files.size(); ++i) folders[set.folders[i]].push_back(set.files[i]);
  if (folders.size() > kMostFolders) return;
  for (const auto& [of_masks, masks] : folders) {
    for (const auto& [of_pictures, pictures] : folders) {
      if (of_masks == of_pictures) continue;
      const bool are_so_named = is_named_like(of_masks, {"mask", "label", "annot", "seg", "truth", "trimap"}) &&
                                is_named_like(of_pictures, {"image", "img", "input", "photo", "picture", "frame"}) &&
                                !is_named_like(of_pictures, {"mask", "label"});
      const auto look_so = [](const auto& many, const auto& few) {
        return many.size() > 1 && are_paired(many, few) && have_few_greys(few) && !have_few_greys(many);
      };
      if (!are_so_named && !look_so(pictures, masks)) continue;
      throw InputError{fmt::format(
          R"({} seems to hold the masks of {}; if so, import the latter, and name the former with --masks. {})",
          excerpt(of_masks), excerpt(of_pictures), kIfTheyAreClasses)};
    }
  }
}

// Sets of samples, such as my_train and my_test, each hold the same folders. Classes seldom do.
void refuse_sets(const PictureSet& set, const fs::path& folder) {
  std::map<std::string, std::set<std::string>> holders;  // by the name of an inner folder
  for (std::size_t i = 0; i < set.files.size(); ++i) {
    const fs::path below = set.files[i].lexically_relative(folder);
    if (std::distance(below.begin(), below.end()) > 2)
      holders[std::next(below.begin())->string()].insert(set.folders[i]);
  }
  std::vector<std::string> shared;
  for (const auto& [name, classes] : holders) {
    if (classes.size() > 1) shared.push_back(excerpt(name));
  }
  if (shared.size() < 2) return;
  throw InputError{fmt::format(
      R"(several of the classes' folders hold {}; if those are the classes, name the outer folders "train" and "test". {})",
      listed(shared), kIfTheyAreClasses)};
}

}  // namespace

void refuse_folders_that_are_no_classes(const PictureSet& set, const fs::path& folder) {
  refuse_masks(set);
  refuse_sets(set, folder);
}

}  // namespace burro::predict
