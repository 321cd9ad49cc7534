// The labels or targets that come with the samples of a prediction, in the form of the model's outputs.
#pragma once

#include "tools/predict/inputs.h"
#include "workunits/data/formats/array.h"
#include "workunits/data/formats/picture_set.h"

namespace burro::predict {

void take_ground_truth(Array truth, const StoredModel& model, Inputs& inputs);

// Folders give labels only if each is one of the model's classes.
std::vector<float> labels_of_folders(const PictureSet& set, const StoredModel& model);

}  // namespace burro::predict
