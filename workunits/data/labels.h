// From what a file holds to class numbers.
#pragma once

#include <string>
#include <vector>

#include "workunits/data/array.h"

namespace burro {

// Drops a heading that a file of nothing but words could not show to be one, if there is one word too many.
void drop_heading(Array& labels, std::uint64_t samples);

// The training set's words, sorted. None if its labels are numbers.
std::vector<std::string> class_names_of(const Array& labels);

// One for each sample: whole, and below kMaxClasses.
std::vector<float> class_numbers(const Array& labels, const std::vector<std::string>& class_names);

}  // namespace burro
