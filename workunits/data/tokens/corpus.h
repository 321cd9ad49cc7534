// The tokens of several files, the shards, as one row. They stay on disk.
#pragma once

#include <atomic>

#include "workunits/data/tokens/token_file.h"
#include "workunits/json.h"
#include "workunits/locate.h"

namespace burro {

// Training shuffles the samples within blocks of so many tokens, and then the blocks. So one block at a time is in
// memory, and a part of a run reads only some shards.
inline constexpr std::uint64_t kBlockTokens = 1 << 26;

struct Shard {
  std::string name;
  // A unit may state it, and the file need then be there only if the run reads it.
  std::optional<TokenSurvey> survey;

  // These two read and write the object that stands for a file's name in such a unit.
  static Shard parse(const Json& object);
  [[nodiscard]] Json stated() const;
};

class Corpus {
 public:
  // Opens and surveys the files. Throws an InputError that names the one at fault.
  Corpus(std::vector<Shard> shards, std::optional<ElementType> bare_type, const Locate& locate);

  // Each has its survey.
  [[nodiscard]] const std::vector<Shard>& shards() const { return shards_; }
  [[nodiscard]] std::uint64_t size() const { return ends_.back(); }
  [[nodiscard]] std::size_t shard_at(std::uint64_t token) const;
  [[nodiscard]] bool is_whole() const;
  // Throws an InputError if its file is missing.
  void require_shard(std::size_t shard) const;
  [[nodiscard]] std::vector<float> tokens(std::uint64_t first, std::uint64_t count) const;
  [[nodiscard]] Json canonical() const;

 private:
  void survey_files();

  std::vector<Shard> shards_;
  std::vector<std::optional<TokenFile>> files_;
  std::vector<std::uint64_t> ends_;
  mutable std::atomic<std::uint64_t> resident_block_ = 0;
};

}  // namespace burro
