// A file of tokens in one row: a .npy array, a shard of llm.c, or bare numbers.
#pragma once

#include <optional>

#include "support/input_file.h"
#include "workunits/data/formats/elements.h"

namespace burro {

// What one reading of the whole file shows. None of it depends on the format or on the type of the numbers.
struct TokenSurvey {
  std::uint64_t count = 0;
  std::uint32_t highest = 0;
  std::string digest;

  bool operator==(const TokenSurvey&) const = default;
};

bool is_llmc_shard(InputFile& file);

// A plain file is mapped. Only a gzipped one is loaded.
class TokenFile {
 public:
  // `bare_type` is for a file without a header. Throws an InputError that names the file.
  TokenFile(InputFile file, std::optional<ElementType> bare_type);

  [[nodiscard]] std::uint64_t count() const { return stored().size() / type_.size; }
  // Refuses a number that is no token.
  [[nodiscard]] TokenSurvey survey() const;
  void append_tokens(std::uint64_t first, std::uint64_t count, std::vector<float>& tokens) const;
  void release_pages() const;

 private:
  [[nodiscard]] std::string_view stored() const;
  [[nodiscard]] std::string highest_and_digest() const;
  void refuse_wrong_bare_type() const;
  [[noreturn]] void fail(std::string_view cause) const;

  std::string name_;
  ElementType type_;
  std::shared_ptr<const MappedFile> mapped_;
  std::uint64_t header_bytes_ = 0;
  std::string unzipped_;
};

}  // namespace burro
