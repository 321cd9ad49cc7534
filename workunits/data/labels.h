// Turns a file's labels, be they words, numbers or one-hot rows, into class numbers.
#pragma once

#include <string>
#include <vector>

#include "workunits/data/array.h"
#include "workunits/data/data_set.h"

namespace burro {

// In a file of words, a heading looks like a label. This drops a unique first word if there is one label too many.
void drop_heading(Array& labels, std::uint64_t samples);

// Rows that are all one-hot give one label each, unless the net has an embedding.
bool has_labels_for_positions(const Array& labels, const DataNeeds& needs);

// Returns the training set's distinct words, sorted, or none if its labels are numbers.
std::vector<std::string> class_names_of(const Array& labels);

// Returns a class number for each sample, which is whole and below kMaxClasses.
std::vector<float> class_numbers(const Array& labels, const std::vector<std::string>& class_names);

}  // namespace burro
