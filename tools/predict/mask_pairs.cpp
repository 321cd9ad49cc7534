#include "tools/predict/mask_pairs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "support/errors.h"
#include "support/text.h"
#include "workunits/data/formats/mask.h"
#include "workunits/data/formats/picture_set.h"

namespace burro::predict {
namespace {

namespace fs = std::filesystem;
using Set = MaskedPicture::Set;

// Runs of letters, and runs of digits, in lower case.
std::vector<std::string> words_of(const fs::path& name) {
  std::vector<std::string> words;
  int last_kind = 0;
  for (const char letter : lower_case(composed(name.string()))) {
    const auto byte = static_cast<unsigned char>(letter);
    const int kind = std::isdigit(byte) != 0 ? 1 : std::isalpha(byte) != 0 || byte > 127 ? 2 : 0;
    if (kind != 0 && kind != last_kind) words.emplace_back();
    if (kind != 0) words.back() += letter;
    last_kind = kind;
  }
  return words;
}

// What its path says of a file.
struct Role {
  fs::path file;
  Set set = Set::kTraining;
  bool is_mask = false;
  bool is_among_pictures = false;  // by its folder's name
  std::string name;                // without the words that say the above
  std::string folders;             // likewise

  Role(fs::path path, const fs::path& root) : file{std::move(path)} {
    for (const fs::path& folder : file.lexically_relative(root).parent_path()) read_folder(folder);
    const std::set<std::string> of_masks{"mask", "masks",  "gt",           "seg",       "label",
                                         "anno", "labels", "segmentation", "annotation"};
    const std::set<std::string> of_either{"image", "img", "sat"};
    for (const std::string& word : words_of(file.stem())) {
      is_mask = is_mask || (of_masks.contains(word) && !is_among_pictures);
      if (!of_masks.contains(word) && !of_either.contains(word)) name += word + " ";
    }
  }

  // An inner folder overrules an outer one.
  void read_folder(const fs::path& folder) {
    const std::vector<std::string> words = words_of(folder);
    const auto has = [&](std::initializer_list<std::string_view> parts, bool at_start) {
      return std::ranges::any_of(parts, [&](std::string_view part) {
        return std::ranges::any_of(words, [&](const std::string& word) {
          return at_start ? word.starts_with(part) : word.find(part) != std::string::npos;
        });
      });
    };
    const bool of_masks = has({"mask", "label", "annot", "truth", "trimap"}, false) || has({"seg", "gt"}, true);
    const bool of_pictures = has({"image", "img", "input", "photo", "picture", "frame"}, false);
    if (of_masks || of_pictures) std::tie(is_mask, is_among_pictures) = std::pair{of_masks, !of_masks};
    if (has({"train", "val", "test"}, true)) {
      set = has({"train"}, true) ? Set::kTraining : has({"val"}, true) ? Set::kValidation : Set::kTest;
    } else if (!of_masks && !of_pictures) {
      folders += folder.string() + "/";
    }
  }
};

// Returns nothing if two files claim one place, and names them in `clash`.
std::vector<MaskedPicture> paired(const std::vector<Role>& roles, bool by_folders, std::string& clash) {
  std::map<std::pair<Set, std::string>, MaskedPicture> pairs;
  for (const Role& role : roles) {
    MaskedPicture& pair = pairs[{role.set, (by_folders ? role.folders : "") + role.name}];
    fs::path& place = role.is_mask ? pair.mask : pair.picture;
    if (!place.empty()) {
      clash = fmt::format("{} and {}", place.string(), role.file.string());
      return {};
    }
    place = role.file;
    pair.set = role.set;
  }
  std::vector<MaskedPicture> list;
  for (auto& [key, pair] : pairs) list.push_back(std::move(pair));
  return list;
}

// A class of photographs may be called "mask" too. In a true one, most pixels repeat their neighbour.
bool looks_like_mask(const fs::path& file) try {
  const std::vector<std::uint32_t> values = Mask::read(file).values;
  return std::set(values.begin(), values.end()).size() <= 256 &&
         2 * std::inner_product(values.begin() + 1, values.end(), values.begin(), std::size_t{0}, std::plus{},
                                std::equal_to{}) >
             values.size();
} catch (const InputError&) {
  return false;
}

}  // namespace

std::vector<MaskedPicture> masked_pictures_in(const fs::path& folder, const fs::path& masks) {
  std::vector<Role> roles;
  std::set<fs::path> named;
  for (const fs::path& file : masks.empty() ? std::vector<fs::path>{} : pictures_below(masks)) {
    roles.emplace_back(file, masks).is_mask = true;
    named.insert(weakly_canonical(file));
  }
  for (const fs::path& file : pictures_below(folder)) {
    Role role{file, folder};
    if (masks.empty() || (!role.is_mask && !named.contains(weakly_canonical(file)))) roles.push_back(std::move(role));
  }
  const auto mask = std::ranges::find_if(roles, &Role::is_mask);
  if (mask == roles.end() || std::ranges::all_of(roles, &Role::is_mask)) return {};
  const bool are_so_named = !masks.empty() || std::ranges::any_of(roles, &Role::is_among_pictures);
  if (!are_so_named && !looks_like_mask(mask->file)) return {};
  std::string clash;
  std::vector<MaskedPicture> pairs = paired(roles, /*by_folders=*/false, clash);
  if (pairs.empty()) pairs = paired(roles, /*by_folders=*/true, clash);
  if (std::ranges::any_of(pairs, [](const auto& pair) { return !pair.picture.empty() && !pair.mask.empty(); }))
    return pairs;
  if (!are_so_named) return {};
  throw InputError{fmt::format(
      "{} seems to be a mask, but {}. Name the folder of the pictures, and that of their masks, alone",
      mask->file.string(), pairs.empty() ? clash + " have like names" : "no mask has the name of a picture")};
}

}  // namespace burro::predict
