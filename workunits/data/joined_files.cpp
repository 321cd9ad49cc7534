#include "workunits/data/joined_files.h"

#include <fmt/core.h>

#include "workunits/data/formats/idx.h"
#include "workunits/data/formats/npy.h"
#include "workunits/data/formats/other_formats.h"

namespace burro {
namespace {

Array read_array(InputFile& file, Mapping mapping) {
  return is_idx(file) ? read_idx(file, mapping) : read_npy(file, mapping);
}

}  // namespace

bool is_array_file(InputFile& file) { return is_idx(file) || is_npy(file); }

Array joined_arrays(InputFile& first, const FileNames& files, const Locate& locate, Mapping mapping) {
  Array array = read_array(first, files.names.size() == 1 ? mapping : Mapping::kNever);
  for (const std::string& name : std::span{files.names}.subspan(1)) {
    InputFile file{locate(name), name};
    if (!is_array_file(file)) file.fail(fmt::format("this is no array, so it cannot be joined to {}", first.name()));
    array.append(read_array(file, Mapping::kNever));
  }
  array.file = files.text();
  return array;
}

// The later files lose their titles and headers.
CsvTable joined_tables(InputFile& first, const FileNames& files, const Locate& locate, const CsvOptions& options,
                       bool holds_inputs) {
  refuse_other_formats(first);
  CsvTable table{first, options, holds_inputs};
  for (const std::string& name : std::span{files.names}.subspan(1)) {
    InputFile file{locate(name), name};
    if (is_array_file(file)) file.fail(fmt::format("this is no table, so it cannot be joined to {}", first.name()));
    refuse_other_formats(file);
    const CsvTable next{file, options, holds_inputs};
    if (next.headings != table.headings || next.width != table.width)
      file.fail(fmt::format("its columns or their headings are not those of {}, in that order", first.name()));
    if (next.text.separator() != table.text.separator())
      file.fail(
          fmt::format("its separator is not that of {}, so its numbers may be written otherwise too", first.name()));
    table.text.append(next.text, next.first_row, files.text());
  }
  return table;
}

}  // namespace burro
