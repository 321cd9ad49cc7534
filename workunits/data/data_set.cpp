#include "workunits/data/data_set.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.h"
#include "support/log.h"
#include "workunits/data/holdout/overlapping_windows.h"
#include "workunits/data/samples/pooling.h"
#include "workunits/data/samples/range_check.h"
#include "workunits/data/sequence_data.h"
#include "workunits/data/split_builder.h"

namespace burro {
namespace {

void check_holdout(const Holdout& holdout, const DataSet& set, const DataNeeds& needs, const std::string& file) {
  const std::uint64_t least = std::max(holdout.folds, 2U);
  if (holdout.exists() && set.train.x.count < least) {
    throw InputError{holdout.folds == 0 ? file + R"(: "holdout" needs at least two samples)"
                                        : fmt::format(R"({}: {} "folds" need at least as many samples)", file, least)};
  }
  if (!holdout.groups.empty() && std::ranges::max(holdout.groups) + 1 < least)
    throw InputError{
        fmt::format(R"({}: the holdout needs {} groups or more in the column of "holdout_by")", file, least)};
  if (holdout.stratifies && (!needs.may_have_words() || !set.train.y || set.train.y->shape.size() != 1))
    throw InputError{R"("stratify" needs one label for each sample)"};
}

// The first edition always drew by chance.
void hold_out_windows_from_the_end(const DataOptions& options, DataSet& set) {
  if (!set.holdout.exists() || options.says_holdout_by || options.csv.edition.is_first ||
      !are_overlapping_windows(set.train.x))
    return;
  log::detail(
      R"({}: the samples are windows that overlap, so the holdout is one block of them; "holdout_by" can say otherwise)",
      options.x.text());
  set.holdout.by = Holdout::By::kEnd;
  set.holdout.seed.reset();
}

Pooling checked_pooling(const DataOptions& options, const Samples& inputs) {
  if (!options.pooling) return options.csv.edition.is_first ? Pooling::kChannels : pooling_for(inputs);
  if (options.pooling == Pooling::kColumns && inputs.shape.size() > kMaxMeansOfColumns)
    throw InputError{
        fmt::format(R"("standardize": "columns" takes at most {} values in a sample)", kMaxMeansOfColumns)};
  // A choice that changes nothing has the plain canonical form.
  const auto has_indicator = [&] {
    return std::ranges::any_of(indicator_counts(inputs), [](const auto& ones) { return ones.has_value(); });
  };
  const bool matters = options.pooling == Pooling::kNumbers ? has_indicator()
                       : options.pooling == Pooling::kRows  ? inputs.shape.height > 1
                                                            : inputs.shape.width > 1;
  return matters ? *options.pooling : Pooling::kChannels;
}

GivenStatistics for_each_channel(GivenStatistics given, std::uint32_t channels) {
  for (std::vector<float>* numbers : {&given.means, &given.deviations}) {
    if (numbers->size() == 1) *numbers = std::vector(channels, numbers->front());
    if (numbers->empty() || numbers->size() == channels) continue;
    throw InputError{fmt::format(R"("standardize" has a list of {}, but the samples have {} channel{})",
                                 numbers->size(), channels, channels == 1 ? "" : "s")};
  }
  return given;
}

void check_units_of(const Split& scored, const FileNames& files, std::vector<std::string> names,
                    const DataOptions& options, const DataSet& set) {
  if (set.train.x.are_bytes() || options.takes_test_as_is) return;
  const RangeCheck check{files.text(), std::move(names), trained_ranges_of(set.train.x), set.columns,
                         set.identity.scale.value_or(1)};
  if (const std::optional<std::string> fault = check.fault_in(scored.x))
    options.csv.edition.refuse(*fault + R"(. If that is meant, say "test_as_is": true)");
}

std::vector<std::string> value_names_of(const std::optional<ArrayPair>& pair) {
  return pair ? pair->x.value_names : std::vector<std::string>{};
}

}  // namespace

std::uint64_t DataSet::mean_count() const {
  const Shape shape = train.x.shape;
  if (pooling == Pooling::kColumns) return shape.size();
  return pooling == Pooling::kRows ? std::uint64_t{shape.channels} * shape.height : shape.channels;
}

std::vector<const Samples*> DataSet::all_samples() const {
  std::vector<const Samples*> all;
  for (const Split* split : {&train, given_holdout ? &*given_holdout : nullptr, test ? &*test : nullptr}) {
    if (split == nullptr) continue;
    all.push_back(&split->x);
    if (split->y) all.push_back(&*split->y);
  }
  return all;
}

DataSet DataSet::load(const Json& data, const DataNeeds& needs, const Locate& locate) {
  const auto expand = [&](const std::string& pattern) { return files_that_fit(pattern, locate); };
  DataOptions options = DataOptions::parse(with_patterns_expanded(data, expand), needs.edition);
  if (options.context != 0) return read_sequence_data(options, needs, locate);
  if (options.columns_file) {
    const std::filesystem::path path = locate(*options.columns_file);
    options.follow(TableColumns::read(is_directory(path) ? path / kColumnsName : path));
  }
  DataFiles files = read_data_files(options, needs, locate);
  DataSet set{.holdout = options.holdout, .columns = std::move(files.columns)};
  set.holdout.groups = std::move(files.groups);
  std::vector<std::string> test_names = value_names_of(files.test);
  std::vector<std::string> holdout_names = value_names_of(files.holdout);
  build_splits(options, needs, std::move(files), set);
  if (!needs.takes_tokens) {
    set.pooling = checked_pooling(options, set.train.x);
    set.given = for_each_channel(options.given, set.train.x.shape.channels);
    if (set.given_holdout)
      check_units_of(*set.given_holdout, options.holdout_x, std::move(holdout_names), options, set);
    if (set.test) check_units_of(*set.test, options.test_x, std::move(test_names), options, set);
  }
  check_holdout(set.holdout, set, needs, options.x.text());
  hold_out_windows_from_the_end(options, set);
  return set;
}

}  // namespace burro
