#include "tools/predict/text_inputs.h"

#include <fmt/core.h>

#include <cmath>

#include "support/errors.h"
#include "support/text.h"
#include "workunits/data/formats/idx.h"
#include "workunits/data/formats/npy.h"
#include "workunits/data/samples/whole_numbers.h"
#include "workunits/data/sequence_data.h"
#include "workunits/train/checks/cross_checks.h"

namespace burro::predict {
namespace {

bool may_be_text(const Sources& sources, const StoredModel& model) {
  if (sources.is_text && !model.is_language_model()) throw InputError{"--text needs a language model"};
  return model.is_language_model() && sources.labels.empty() && sources.label_columns.empty() &&
         sources.id_column.empty() && sources.ignored_columns.empty();
}

// The first line may hold headings.
bool looks_like_table(InputFile& file) {
  const std::string start = trimmed(file.peek(1 << 16));
  const std::size_t second_line = start.find('\n') + 1;  // or 0, if there is none
  return !start.empty() && start.find_first_not_of("0123456789.eE+,;\"\t\r\n ", second_line) == std::string::npos;
}

}  // namespace

std::optional<Array> tokens_if_text(const SpooledInput& input, const CsvOptions& options, const Sources& sources,
                                    const StoredModel& model) {
  if (!may_be_text(sources, model)) return std::nullopt;
  InputFile start{input.path(), input.name()};
  if (is_llmc_shard(start)) {
    const TokenFile shard{std::move(start), {}};
    Array tokens{.file = input.name(), .count = shard.count()};
    shard.append_tokens(0, shard.count(), tokens.floats);
    return tokens;
  }
  if (!model.was_trained_on_text || is_npy(start) || is_idx(start) || (!sources.is_text && looks_like_table(start)))
    return std::nullopt;
  InputFile file{input.path(), input.name()};
  const std::string text = bytes_of_text(file, options);
  if (text.empty()) file.fail("the text is empty");
  return Array{.file = input.name(), .count = text.size(), .bytes = {text.begin(), text.end()}};
}

bool is_one_text(const Array& tokens, const Sources& sources, const StoredModel& model) {
  const bool is_list = tokens.sample_size() == 1 || tokens.count == 1;
  return may_be_text(sources, model) && (sources.is_text || (is_list && tokens.sample_size() != model.input().size()));
}

Inputs inputs_of_text(Array tokens, const StoredModel& model) {
  tokens.unpack();
  const Extents one_sample{tokens.sample_size()};
  WholeNumbers numbers = whole_numbers_in(std::move(tokens), one_sample, "token", kMaxTokens);
  check_tokens(model.net, numbers.highest);
  if (numbers.highest.number >= model.output().channels) {
    throw InputError{fmt::format("{}: the model gives no probability to the token {}", numbers.highest.place,
                                 numbers.highest.number)};
  }
  Inputs inputs{.samples = std::move(numbers.samples), .is_text = true};
  Samples& samples = inputs.samples;
  const std::uint64_t length = samples.count * samples.shape.size();
  samples.shape = model.input();
  samples.count = (length - 1) / samples.shape.size() + 1;
  inputs.labels.assign(samples.count * samples.shape.size(), NAN);
  if (samples.bytes.empty()) {
    std::copy(samples.floats.begin() + 1, samples.floats.end(), inputs.labels.begin());
    samples.floats.resize(inputs.labels.size());
  } else {
    std::copy(samples.bytes.begin() + 1, samples.bytes.end(), inputs.labels.begin());
    samples.bytes.resize(inputs.labels.size());
  }
  return inputs;
}

}  // namespace burro::predict
