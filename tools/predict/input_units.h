// Brings samples into the units that a model was trained in, and refuses those that seem to be in others.
#pragma once

#include "tools/predict/inputs.h"
#include "workunits/data/formats/array.h"

namespace burro::predict {

// Which way an array's samples fit the shape. Throws an InputError if they do not; `verb` is "takes" or "gives".
Layout layout_that_fits(const Array& array, Shape shape, const StoredModel& model, std::string_view verb);

Samples inputs_from_array(Array array, const Sources& sources, const StoredModel& model);
Samples inputs_from_pictures(Array pixels, const Sources& sources, const StoredModel& model);

}  // namespace burro::predict
