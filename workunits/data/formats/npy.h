// NumPy's format: magic, version, the header's length, a Python dict of descr, fortran_order and shape, the values.
#pragma once

#include "workunits/data/formats/array.h"

namespace burro {

bool is_npy(InputFile& file);
Array read_npy(InputFile& file, Mapping mapping = Mapping::kNever);
// Reads only the header of an array of numbers, and gives their type and the array's shape.
std::pair<ElementType, Extents> read_npy_header(InputFile& file);

// Returns the .npy file for an array of bytes, of floats or of words.
std::string npy_bytes(const Array& array);

}  // namespace burro
