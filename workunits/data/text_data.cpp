#include "workunits/data/text_data.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.h"
#include "support/sha256.h"
#include "support/text.h"
#include "workunits/data/cells/text_encoding.h"
#include "workunits/data/formats/npy.h"
#include "workunits/data/formats/other_formats.h"
#include "workunits/data/samples/whole_numbers.h"

namespace burro {
namespace {

// Tokens of 16 or 32 bits, and most other binary data, are full of control characters that no text has.
bool looks_binary(std::string_view text) {
  const std::string_view start = text.substr(0, 1 << 16);
  const auto is_odd = [](unsigned char byte) { return byte < '\b' || (byte > '\r' && byte < '\x1a'); };
  return 50 * std::ranges::count_if(start, is_odd) > std::ssize(start);
}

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
    file.fail(
        R"(this is no text, but binary data, such as tokens. Give tokens as "x" and "y", in .npy files of the shape )"
        R"((N, length); or name the text's "encoding"; or say "encoding": "bytes" to learn these bytes as they are)");
  }
  return text;
}

// `used` begins `offset` bytes into the file.
std::pair<Samples, Highest> samples_of_text(const InputFile& file, std::string_view used, std::size_t offset,
                                            std::uint32_t context) {
  std::vector<std::uint8_t> bytes(used.begin(), used.end());
  const auto highest = std::max_element(bytes.begin(), bytes.end());
  const Highest where{*highest, fmt::format("{}, byte {}", file.name(), offset + (highest - bytes.begin()) + 1)};
  return {samples_of_bytes({1, 1, context}, std::move(bytes)), where};
}

}  // namespace

DataSet read_text_data(const DataOptions& options, const DataNeeds& needs, const Locate& locate) {
  if (!needs.takes_tokens) throw InputError{R"(a "text" needs a net that begins with an embedding, such as embed64)"};
  if (!needs.are_labels) throw InputError{R"(a "text" needs the loss cross_entropy)"};
  InputFile file{locate(*options.text), *options.text};
  const std::string text = bytes_of_text(file, options.csv);
  const std::uint64_t context = options.context;
  const std::uint64_t least = (options.holdout.exists() ? 2 : 1) * context + 1;
  if (text.size() < least) {
    file.fail(fmt::format(R"(the text has {} bytes, but a "context" of {}{} needs at least {})", text.size(), context,
                          options.holdout.exists() ? R"( with a "holdout")" : "", least));
  }
  const std::uint64_t used = (text.size() - 1) / context * context;
  DataSet set{.context = options.context, .holdout = options.holdout};
  set.holdout.by = Holdout::By::kChance;  // a text's holdout is always its end, so its canonical form does not say so
  set.identity.digests["text"] = sha256(text);
  const std::string_view all = text;
  std::tie(set.train.x, set.highest_token) = samples_of_text(file, all.substr(0, used), 0, options.context);
  std::tie(set.train.y, set.highest_label) = samples_of_text(file, all.substr(1, used), 1, options.context);
  return set;
}

}  // namespace burro
