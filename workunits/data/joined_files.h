// Reads the files of one key as one array, or as one table.
#pragma once

#include "workunits/data/csv/csv_table.h"
#include "workunits/data/file_names.h"
#include "workunits/data/formats/array.h"

namespace burro {

// Whether it is an IDX or .npy file.
bool is_array_file(InputFile& file);

// In both, `first` is the first of the files, not yet read. Only a single array can be mapped.
Array joined_arrays(InputFile& first, const FileNames& files, const Locate& locate, Mapping mapping);
CsvTable joined_tables(InputFile& first, const FileNames& files, const Locate& locate, const CsvOptions& options,
                       bool holds_inputs);

}  // namespace burro
