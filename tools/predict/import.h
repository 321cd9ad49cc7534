// Turns folders of pictures into a data set and a unit that trains on it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "nn/graph/shape.h"
#include "tools/predict/mask_pairs.h"

namespace burro::predict {

struct Imported {
  std::filesystem::path unit;
  Shape shape;
  std::uint64_t training_pictures = 0;
  std::uint64_t test_pictures = 0;
  std::vector<std::string> classes;  // by number
  std::uint64_t skipped_pictures = 0;
  std::uint64_t validation_pictures = 0;
};

struct ImportRules {
  std::optional<Extent> size;  // without one, pictures keep theirs if it is the same for all, and small
  bool is_grey = false;
  bool skips_broken = false;
  bool folders_are_classes = false;       // whatever they look like
  std::filesystem::path masks;            // their folder, if its name does not tell
  std::optional<std::string> unlabelled;  // the masks' value that is no class, or "none"
};

// `folder` holds a folder for each class, or `train`, `val` and `test` that each do; or pictures and their masks.
// Refuses to overwrite a file.
Imported import_pictures(const std::filesystem::path& folder, const std::filesystem::path& out,
                         const ImportRules& rules);
Imported import_masked_pictures(std::vector<MaskedPicture> pairs, const std::filesystem::path& out,
                                const ImportRules& rules);

}  // namespace burro::predict
