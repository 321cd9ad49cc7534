// A language model's cross-entropy on the tokens that follow, and the perplexity, which is e to that power.
#pragma once

#include "tools/predict/inputs.h"
#include "tools/predict/scores.h"
#include "worker/inference/loaded_model.h"

namespace burro::predict {

// Holds the logits of only one batch at a time. Throws an InputError if the text has only one token.
Scores scores_of_text(inference::LoadedModel& loaded, const Inputs& text);

}  // namespace burro::predict
