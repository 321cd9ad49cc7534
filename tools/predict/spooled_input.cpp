#include "tools/predict/spooled_input.h"

#include <fmt/core.h>

#include <fstream>
#include <iostream>
#include <random>

#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"
#include "workunits/data/csv/csv_text.h"

namespace burro::predict {
namespace {

void copy_stream(std::istream& stream, const std::string& name, const ByteSink& sink) {
  std::string block(1 << 16, '\0');
  for (std::uint64_t size = 0; stream;) {
    const auto count = static_cast<std::size_t>(stream.read(block.data(), std::ssize(block)).gcount());
    if ((size += count) > kMaxCsvBytes)
      throw InputError{
          fmt::format("{}: a pipe may bring at most {}; save the data as a file", name, format_bytes(kMaxCsvBytes))};
    sink(std::string_view{block}.substr(0, count));
  }
}

}  // namespace

SpooledInput::SpooledInput(const std::string& operand) : name_{operand == "-" ? "stdin" : operand}, path_{operand} {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (operand != "-" && !fs::is_fifo(path_, ignored)) return;
  std::random_device random;
  own_folder_ = fs::temp_directory_path() / fmt::format("burro-{:08x}{:08x}", random(), random());
  create_folder(own_folder_);
  fs::permissions(own_folder_, fs::perms::owner_all, ignored);
  std::ifstream pipe;
  if (operand != "-") pipe.open(path_, std::ios::binary);
  path_ = own_folder_ / "input";
  try {
    write_file(path_,
               ByteSource{[&](const ByteSink& sink) { copy_stream(operand == "-" ? std::cin : pipe, name_, sink); }});
  } catch (const std::exception&) {
    fs::remove_all(own_folder_, ignored);
    throw;
  }
}

SpooledInput::~SpooledInput() {
  if (std::error_code ignored; !own_folder_.empty()) std::filesystem::remove_all(own_folder_, ignored);
}

}  // namespace burro::predict
