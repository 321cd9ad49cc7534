// A text as the inputs of a language model. It is cut into samples of one context, as in training, and each position's
// label is the token after it. The last sample is padded with zeros, which have no labels.
#pragma once

#include "tools/predict/inputs.h"
#include "tools/predict/spooled_input.h"
#include "workunits/data/formats/array.h"

namespace burro::predict {

// The tokens of a shard of llm.c. Or the file's bytes, if the model takes bytes and the file is no array or table of
// their numbers.
std::optional<Array> tokens_if_text(const SpooledInput& input, const CsvOptions& options, const Sources& sources,
                                    const StoredModel& model);

// Whether the array is one list of tokens, and not samples of a context each.
bool is_one_text(const Array& tokens, const Sources& sources, const StoredModel& model);

Inputs inputs_of_text(Array tokens, const StoredModel& model);

}  // namespace burro::predict
