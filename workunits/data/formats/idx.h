// MNIST's format: two zero bytes, a type, the number of dimensions, each extent in 32 bits, the values. All big-endian.
#pragma once

#include <string>

#include "workunits/data/formats/array.h"

namespace burro {

bool is_idx(InputFile& file);
Array read_idx(InputFile& file, Mapping mapping = Mapping::kNever);

// Returns the SHA-256 of the array as a plain IDX file of bytes or of fp32.
std::string array_digest(const Array& array);
// Returns the SHA-256 of class numbers as a plain IDX file: of bytes if all fit, or else of int32.
std::string labels_digest(const std::vector<float>& labels);

}  // namespace burro
