#include "workunits/data/data_set.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.h"
#include "support/log.h"
#include "workunits/data/holdout/overlapping_windows.h"
#include "workunits/data/samples/pooling.h"
#include "workunits/data/samples/range_check.h"
#include "workunits/data/split_builder.h"
#include "workunits/data/text_data.h"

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
      options.x);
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

void check_units_of_test_set(const DataOptions& options, const DataSet& set, std::vector<std::string> names) {
  if (!set.test || !set.train.x.bytes.empty() || options.takes_test_as_is) return;
  const RangeCheck check{options.test_x.value(), std::move(names), trained_ranges_of(set.train.x), set.columns,
                         set.identity.scale.value_or(1)};
  if (const std::optional<std::string> fault = check.fault_in(set.test->x))
    options.csv.edition.refuse(*fault + R"(. If that is meant, say "test_as_is": true)");
}

}  // namespace

std::uint64_t DataSet::mean_count() const {
  const Shape shape = train.x.shape;
  if (pooling == Pooling::kColumns) return shape.size();
  return pooling == Pooling::kRows ? std::uint64_t{shape.channels} * shape.height : shape.channels;
}

DataSet DataSet::load(const Json& data, const DataNeeds& needs, const Locate& locate) {
  DataOptions options = DataOptions::parse(data, needs.edition);
  if (options.text) return read_text_data(options, needs, locate);
  if (options.columns_file) {
    const std::filesystem::path path = locate(*options.columns_file);
    options.follow(TableColumns::read(is_directory(path) ? path / kColumnsName : path));
  }
  DataFiles files = read_data_files(options, needs, locate);
  DataSet set{.holdout = options.holdout, .columns = std::move(files.columns)};
  set.holdout.groups = std::move(files.groups);
  std::vector<std::string> test_names = files.test ? files.test->x.value_names : std::vector<std::string>{};
  build_splits(options, needs, std::move(files), set);
  if (!needs.takes_tokens) {
    set.pooling = checked_pooling(options, set.train.x);
    set.given = for_each_channel(options.given, set.train.x.shape.channels);
    check_units_of_test_set(options, set, std::move(test_names));
  }
  check_holdout(set.holdout, set, needs, options.x);
  hold_out_windows_from_the_end(options, set);
  return set;
}

}  // namespace burro
