#include "workunits/data/tokens/corpus.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <nlohmann/json.hpp>

#include "nn/graph/limits.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/system.h"
#include "workunits/fields.h"

namespace burro {

Shard Shard::parse(const Json& object) {
  require_known_keys(object, {"file", "tokens", "highest", "digest"});
  const std::optional<std::string> name = text_field(object, "file");
  const std::optional<std::string> digest = text_field(object, "digest");
  const std::optional<std::uint64_t> count = count_field(object, "tokens", 1, std::uint64_t{1} << 48);
  const std::optional<std::uint64_t> highest = count_field(object, "highest", 0, kMaxTokens - 1);
  if (!name || !digest || !count || !highest)
    throw InputError{R"(a file of tokens is a name, or an object with "file", "tokens", "highest" and "digest")"};
  return {*name, TokenSurvey{*count, static_cast<std::uint32_t>(*highest), *digest}};
}

Json Shard::stated() const {
  const auto& [count, highest, digest] = survey.value();
  return {{"file", name}, {"tokens", count}, {"highest", highest}, {"digest", digest}};
}

Corpus::Corpus(std::vector<Shard> shards, std::optional<ElementType> bare_type, const Locate& locate)
    : shards_{std::move(shards)} {
  for (const Shard& shard : shards_) {
    const std::filesystem::path path = locate(shard.name);
    std::optional<TokenFile>& file = files_.emplace_back();
    if (!shard.survey || file_exists(path)) file.emplace(InputFile{path, shard.name}, bare_type);
  }
  survey_files();
  for (const Shard& shard : shards_) ends_.push_back((ends_.empty() ? 0 : ends_.back()) + shard.survey.value().count);
}

void Corpus::survey_files() {
  constexpr std::size_t kMostThreads = 4;
  const std::size_t threads = std::min<std::size_t>({system::usable_cores(), kMostThreads, files_.size()});
  const auto survey_share = [&](std::size_t first) {
    for (std::size_t i = first; i < files_.size(); i += threads) {
      const std::optional<TokenFile>& file = files_[i];
      if (!file) continue;
      const TokenSurvey found = file->survey();
      if (std::exchange(shards_[i].survey, found).value_or(found) != found)
        throw InputError{shards_[i].name + " does not hold the tokens that the unit states; copy or download it again"};
    }
  };
  std::vector<std::future<void>> shares;
  for (std::size_t i = 0; i < threads; ++i) shares.push_back(std::async(std::launch::async, survey_share, i));
  for (std::future<void>& share : shares) share.get();
}

std::size_t Corpus::shard_at(std::uint64_t token) const {
  return std::ranges::upper_bound(ends_, token) - ends_.begin();
}

bool Corpus::is_whole() const { return std::ranges::all_of(files_, &std::optional<TokenFile>::has_value); }

void Corpus::require_shard(std::size_t shard) const {
  if (!files_[shard]) throw InputError{fmt::format("the run reads {}, which is missing", shards_[shard].name)};
}

std::vector<float> Corpus::tokens(std::uint64_t first, std::uint64_t count) const {
  if (const std::uint64_t block = first / kBlockTokens, last = resident_block_.exchange(block); last != block) {
    const std::size_t end = std::min(shard_at((last + 1) * kBlockTokens) + 1, files_.size());
    for (std::size_t i = shard_at(last * kBlockTokens); i < end; ++i) {
      if (const std::optional<TokenFile>& file = files_[i]) file->release_pages();
    }
  }
  std::vector<float> tokens;
  for (std::size_t i = shard_at(first); tokens.size() < count; ++i) {
    require_shard(i);
    files_[i].value().append_tokens(first + tokens.size() - (i == 0 ? 0 : ends_[i - 1]), count - tokens.size(), tokens);
  }
  return tokens;
}

Json Corpus::canonical() const {
  Json list = Json::array();
  for (const Shard& shard : shards_)
    list.push_back({{"tokens", shard.survey.value().count}, {"digest", shard.survey.value().digest}});
  return list;
}

}  // namespace burro
