// Finds pictures and their masks in the layouts that data sets for segmentation come in.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace burro::predict {

struct MaskedPicture {
  enum class Set : std::uint8_t { kTraining, kValidation, kTest };  // as a folder's name says

  std::filesystem::path picture;
  std::filesystem::path mask;  // either is empty if the other has no partner
  Set set = Set::kTraining;
};

// A mask lies below `masks`, if that is not empty; or else in a folder such as "labels", or has a name such as
// 7_mask.png. Its picture has the same name but for such words. Returns nothing unless the files seem to be such pairs.
std::vector<MaskedPicture> masked_pictures_in(const std::filesystem::path& folder, const std::filesystem::path& masks);

}  // namespace burro::predict
