// Layouts of pictures whose folders are not classes, though they could be taken for them.
#pragma once

#include "workunits/data/formats/picture_set.h"

namespace burro::predict {

// Throws an InputError for pictures beside their masks, and for sets of samples that each hold the classes.
void refuse_folders_that_are_no_classes(const PictureSet& set, const std::filesystem::path& folder);

}  // namespace burro::predict
