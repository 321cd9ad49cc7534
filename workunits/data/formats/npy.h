// NumPy's format: magic, version, the header's length, a Python dict of descr, fortran_order and shape, the values.
#pragma once

#include "workunits/data/formats/array.h"

namespace burro {

bool is_npy(InputFile& file);
Array read_npy(InputFile& file);

// Returns the .npy file for an array of bytes, of floats or of words.
std::string npy_bytes(const Array& array);

}  // namespace burro
