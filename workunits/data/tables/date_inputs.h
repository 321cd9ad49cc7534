// A date as inputs that mean something for later dates too: the time that has passed, and where it lies in each cycle.
#pragma once

#include <vector>

#include "workunits/data/csv/table_columns.h"

namespace burro {

// `moments` are the training set's, and there is one at least.
DateInputs fitted_date_inputs(std::vector<double> moments, bool is_clock);

// Appends (moment - middle) / span, and then the cosine and the sine of each cycle's phase.
void append_date_inputs(double moment, const DateInputs& dates, std::vector<float>& inputs);

}  // namespace burro
