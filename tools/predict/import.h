// Turns folders of pictures into a data set and a unit that trains on it.
#pragma once

#include <filesystem>
#include <optional>

#include "nn/graph/shape.h"

namespace burro::predict {

struct Imported {
  std::filesystem::path unit;
  Shape shape;
  std::uint64_t training_pictures = 0;
  std::uint64_t test_pictures = 0;
  std::uint32_t classes = 0;
};

// `folder` holds a folder for each class, or `train` and `test` that each do. Without a size, pictures keep theirs if
// it is the same for all, and small. Refuses to overwrite a file.
Imported import_pictures(const std::filesystem::path& folder, const std::filesystem::path& out,
                         std::optional<Extent> size, bool is_grey);

}  // namespace burro::predict
