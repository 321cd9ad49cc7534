// The labels or targets that come with the samples of a prediction, in the form of the model's outputs.
#pragma once

#include "tools/predict/questions.h"
#include "workunits/data/array.h"
#include "workunits/data/picture_set.h"

namespace burro::predict {

void take_true_answers(Array answers, const StoredModel& model, Questions& questions);

// Folders give labels only if each is one of the model's classes.
std::vector<float> labels_of_folders(const PictureSet& set, const StoredModel& model);

}  // namespace burro::predict
