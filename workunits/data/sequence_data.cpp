#include "workunits/data/sequence_data.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "support/errors.h"
#include "support/sha256.h"
#include "support/text.h"
#include "workunits/data/cells/text_encoding.h"
#include "workunits/data/formats/npy.h"
#include "workunits/data/formats/other_formats.h"

namespace burro {
namespace {

// Tokens of 16 or 32 bits, and most other binary data, are full of control characters that no text has.
bool looks_binary(std::string_view text) {
  const std::string_view start = text.substr(0, 1 << 16);
  const auto is_odd = [](unsigned char byte) { return byte < '\b' || (byte > '\r' && byte < '\x1a'); };
  return 50 * std::ranges::count_if(start, is_odd) > std::ssize(start);
}

// `used` begins `offset` bytes into the text.
Samples samples_of_text(const std::string& name, std::string_view used, std::size_t offset, std::uint32_t context,
                        Highest& highest) {
  Samples samples{.shape = {1, 1, context}, .count = used.size() / context, .bytes = {used.begin(), used.end()}};
  std::iota(samples.levels.begin(), samples.levels.end(), 0.0F);  // each byte stands for its own number
  const auto most = std::ranges::max_element(samples.bytes);
  highest.raise_to({*most, fmt::format("{}, byte {}", name, offset + (most - samples.bytes.begin()) + 1)});
  return samples;
}

// The samples that so many tokens make. One more token is the last sample's last target.
std::uint64_t sample_count(const std::string& name, std::uint64_t length, const DataOptions& options) {
  const std::uint64_t context = options.context;
  if (const std::uint64_t least = (options.holdout.exists() ? 2 : 1) * context + 1; length < least) {
    throw InputError{fmt::format(
        R"({}: {}, but a "context" of {}{} needs at least {})", name,
        options.text ? fmt::format("the text has {} bytes", length) : fmt::format("there are {} tokens", length),
        context, options.holdout.exists() ? R"( with a "holdout")" : "", least)};
  }
  if ((length - 1) / context > kMaxSamples)
    throw InputError{fmt::format(R"({}: the limit is {} samples; raise the "context")", name, kMaxSamples)};
  return (length - 1) / context;
}

Split split_of_text(const FileNames& files, const std::string& key, const DataOptions& options, const Locate& locate,
                    DataSet& set) {
  std::string text;
  for (const std::string& name : files.names) {
    InputFile file{locate(name), name};
    std::string part = bytes_of_text(file, options.csv);
    if (text.size() + part.size() > kMaxTextBytes)
      file.fail(fmt::format("the joined text is longer than the limit of {}", format_bytes(kMaxTextBytes)));
    text.empty() ? text = std::move(part) : text += part;
  }
  const std::uint64_t used = sample_count(files.text(), text.size(), options) * options.context;
  set.identity.digests[key] = sha256(text);
  const std::string_view all = text;
  return {samples_of_text(files.text(), all.substr(0, used), 0, options.context, set.highest_token),
          samples_of_text(files.text(), all.substr(1, used), 1, options.context, set.highest_label)};
}

Split split_of_corpus(const std::vector<Shard>& shards, const DataOptions& options, const Locate& locate,
                      DataSet& set) {
  Samples x{.shape = {1, 1, options.context}, .corpus = std::make_shared<Corpus>(shards, options.token_type, locate)};
  FileNames files;
  for (const Shard& shard : x.corpus->shards()) {
    files.names.push_back(shard.name);
    set.highest_token.raise_to({shard.survey.value().highest, shard.name});
  }
  set.highest_label = set.highest_token;
  x.count = sample_count(files.text(), x.corpus->size(), options);
  Samples y = x;
  y.first_token = 1;
  return {std::move(x), std::move(y)};
}

// A pattern for the training shards easily takes in the held-out one.
void refuse_shared_shards(const Corpus& trained, const Corpus& held_out) {
  for (const Shard& shard : held_out.shards()) {
    const auto same = std::ranges::find(trained.shards(), shard.survey, &Shard::survey);
    if (same != trained.shards().end())
      throw InputError{fmt::format("{} is held out, but its tokens are trained on, as {}", shard.name, same->name)};
  }
}

}  // namespace

std::string bytes_of_text(InputFile& file, const CsvOptions& options) {
  const std::string too_long = fmt::format("the text is longer than the limit of {}", format_bytes(kMaxTextBytes));
  const std::uint64_t size = file.measure(kMaxTextBytes);
  if (size > kMaxTextBytes) file.fail(too_long);
  const bool takes_any_bytes = options.encoding == "bytes" || options.edition.is_first;
  if (const std::optional<std::string> format = other_format_of(file); format && !takes_any_bytes) file.fail(*format);
  const bool is_array = is_npy(file);
  std::string text = file.read(size);
  file.require_end();
  if (takes_any_bytes) return text;
  text = in_utf8(std::move(text), options.encoding, file);
  if (text.size() > kMaxTextBytes) file.fail(too_long);
  if (is_array || looks_binary(text)) {
    file.fail(R"(this is no text, but binary data, such as tokens. Give those as "tokens"; or )"
              R"(name the text's "encoding"; or say "encoding": "bytes" to learn these bytes as they are)");
  }
  return text;
}

DataSet read_sequence_data(const DataOptions& options, const DataNeeds& needs, const Locate& locate) {
  const char* subject = options.text ? R"(a "text")" : R"("tokens")";
  if (!needs.takes_tokens)
    throw InputError{fmt::format("{} needs a net that begins with an embedding, such as embed64", subject)};
  if (!needs.are_labels) throw InputError{fmt::format("{} needs the loss cross_entropy", subject)};
  DataSet set{.context = options.context, .holdout = options.holdout};
  set.holdout.by = Holdout::By::kChance;  // the holdout is always the end, so the canonical form does not say so
  set.train = options.text ? split_of_text(options.text, "text", options, locate, set)
                           : split_of_corpus(options.tokens, options, locate, set);
  if (options.holdout_text)
    set.given_holdout = split_of_text(options.holdout_text, "holdout_text", options, locate, set);
  if (!options.holdout_tokens.empty()) {
    set.given_holdout = split_of_corpus(options.holdout_tokens, options, locate, set);
    refuse_shared_shards(*set.train.x.corpus, *set.given_holdout->x.corpus);
  }
  return set;
}

}  // namespace burro
