#include "workunits/data/formats/other_formats.h"

#include <fmt/core.h>

#include <array>

#include "support/text.h"

namespace burro {
namespace {

using namespace std::string_view_literals;

struct OtherFormat {
  std::string_view magic;
  std::string_view name;
  std::string_view advice;
  std::size_t offset = 0;
};

// A magic of plain letters includes the bytes after it, so that no heading is taken for it.
constexpr std::array<OtherFormat, 24> kOtherFormats{{
    {"PK\x03\x04", "a zip archive, such as .npz or .xlsx", "unzip it and name a file inside, or save a sheet as CSV"},
    {"\xd0\xcf\x11\xe0", "an Excel workbook", "save the sheet as CSV"},
    {"\x1f\x8b", "gzipped twice", "unpack it once"},
    {"1AY&SY", "packed with bzip2", "unpack it with: bunzip2 -k FILE", 4},
    {"\xfd"
     "7zXZ",
     "packed with xz", "unpack it with: unxz -k FILE"},
    {"\x28\xb5\x2f\xfd", "packed with Zstandard", "unpack it with: unzstd FILE"},
    {"\x04\x22\x4d\x18", "packed with LZ4", "unpack it with: unlz4 FILE"},
    {"7z\xbc\xaf", "a 7z archive", "unpack it with: 7z x FILE"},
    {"Rar!\x1a", "a RAR archive", "unpack it with: unrar x FILE"},
    {"ustar\0"sv, "a tar archive", "unpack it with: tar xf FILE", 257},
    {"ustar  \0"sv, "a tar archive", "unpack it with: tar xf FILE", 257},
    {"PAR1\x15", "a Parquet file",
     "convert it in Python with: pandas.read_parquet(FILE).to_csv('table.csv', index=False)"},
    {"ARROW1\0"sv, "an Arrow or Feather file",
     "convert it in Python with: pandas.read_feather(FILE).to_csv('table.csv', index=False)"},
    {"ORC\n", "an ORC file", "convert it in Python with: pandas.read_orc(FILE).to_csv('table.csv', index=False)"},
    {"\x89HDF", "an HDF5 file", "convert it in Python with: numpy.save('x.npy', h5py.File(FILE)[NAME])"},
    {"MATLAB 5.0 MAT-file", "a MATLAB file",
     "convert it in Python with: numpy.save('x.npy', scipy.io.loadmat(FILE)[NAME])"},
    {"MATLAB 7.3 MAT-file", "a MATLAB file", "convert it in Python with: numpy.save('x.npy', h5py.File(FILE)[NAME])"},
    {"SQLite format 3\0"sv, "an SQLite database",
     "convert it with: sqlite3 -csv -header FILE 'SELECT * FROM name' > table.csv"},
    {"<stata_dta>", "a Stata file",
     "convert it in Python with: pandas.read_stata(FILE).to_csv('table.csv', index=False)"},
    {"$FL2", "an SPSS file", "convert it in Python with: pandas.read_spss(FILE).to_csv('table.csv', index=False)"},
    {"X\n\0\0\0"sv, "an RDS file", "convert it in R with: write.csv(readRDS(FILE), 'table.csv', row.names = FALSE)"},
    {"%PDF-", "a PDF file", "take out its text with: pdftotext FILE"},
    {"\x80", "a Python pickle", "save the array with numpy.save()"},
    {"version https://git-lfs", "only a pointer to the data", "fetch that with: git lfs pull"},
}};

}  // namespace

std::optional<std::string> other_format_of(InputFile& file) {
  for (const auto& [magic, name, advice, offset] : kOtherFormats) {
    const std::string_view start = file.peek(offset + magic.size());
    if (start.size() == offset + magic.size() && start.ends_with(magic))
      return fmt::format("this is {}; {}", name, advice);
  }
  return std::nullopt;
}

void refuse_other_formats(InputFile& file) {
  if (const std::optional<std::string> format = other_format_of(file)) file.fail(*format);
  const std::string start = lower_case(file.peek(16));
  if (start.starts_with("<!doctype") || start.starts_with("<html"))
    file.fail("this is a web page; download the data again");
  if (start.starts_with("\x89png") || start.starts_with("\xff\xd8\xff"))
    file.fail("this is a picture; `burro import` makes a data set of folders of them");
  if (start.starts_with("{\"") || start.starts_with("[{")) {
    file.fail(
        "this is JSON; convert it in Python with: pandas.read_json(FILE).to_csv('table.csv', index=False), and "
        "lines=True if each line is an object");
  }
  if (start.starts_with("@relation"))
    file.fail(
        "this is an ARFF file; convert it in Python with: "
        "pandas.DataFrame(scipy.io.arff.loadarff(FILE)[0]).to_csv('table.csv', index=False)");
}

}  // namespace burro
