// Folders of pictures, one folder for each class.
#pragma once

#include <filesystem>

#include "nn/graph/shape.h"
#include "workunits/data/formats/array.h"

namespace burro {

// In the order of their names, without hidden files. Throws an InputError if there is none.
std::vector<std::filesystem::path> pictures_below(const std::filesystem::path& path, bool warns_of_others = false);

struct PictureSet {
  std::vector<std::filesystem::path> files;
  std::vector<std::string>
      folders;  // for each file, the subfolder that it lies in or below, in NFC; empty if there is none

  // Adds a picture, or all those below a folder.
  void add(const std::filesystem::path& path);

  // Decodes every picture, and drops those that fail. Returns a message for each of those.
  std::vector<std::string> drop_broken();

  // Returns bytes of the shape (N, C, H, W).
  [[nodiscard]] Array pixels(Shape shape) const;
  // The labels are the folders' names.
  [[nodiscard]] Array labels(bool as_words) const;
  [[nodiscard]] bool has_numbered_classes() const;
};

}  // namespace burro
