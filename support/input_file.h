// A data or model file, plain or gzipped, read once from its start. Every failure names it: an InputError if
// the file is at fault, and an UnavailableError if the machine is.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "support/mapped_file.h"

struct gzFile_s;

namespace burro {

class InputFile {
 public:
  // `name` is what messages call it.
  InputFile(const std::filesystem::path& path, std::string name);
  // Stands for a plain file with these contents. It cannot be measured.
  static InputFile of_bytes(std::string bytes, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  // The contents are no longer than this, whatever their header says.
  [[nodiscard]] std::uint64_t most_bytes() const { return most_bytes_; }

  // Null for a gzipped file. The bytes that read() has not given yet begin at position().
  [[nodiscard]] std::shared_ptr<const MappedFile> mapped() const;
  [[nodiscard]] std::uint64_t position() const;

  // These give fewer bytes only at the end of the file.
  std::string_view peek(std::size_t count);
  std::string read(std::size_t count);

  std::string read_header(std::size_t count);
  // The size of the unzipped contents, or some number above `limit`. Call it before the first read.
  std::uint64_t measure(std::uint64_t limit);
  // Also checks a gzip's checksum.
  void require_end();

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  explicit InputFile(std::string name);

  std::string name_;
  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::uint64_t most_bytes_ = 0;
  std::string ahead_;  // peeked at, but not yet read
};

}  // namespace burro
