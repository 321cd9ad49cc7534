#include "workunits/data/holdout/holdout.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "kernels/nn/exact_math.h"
#include "support/errors.h"
#include "support/text.h"
#include "workunits/fields.h"
#include "workunits/result.h"

namespace burro {
namespace {

std::uint64_t planned_count(const Holdout& holdout, std::uint64_t items) {
  if (holdout.folds != 0) return (items + holdout.folds - holdout.fold) / holdout.folds;
  if (holdout.share == 0) return 0;
  const auto nearest = static_cast<std::uint64_t>(std::llround(double{holdout.share} * static_cast<double>(items)));
  return std::min(std::max<std::uint64_t>(nearest, 1), items - 1);
}

// The items are shuffled and, to stratify, sorted by class. A fold or a stratified share is spread evenly along that
// order, so each class gives its part to within one item. A plain share is the order's end.
//
// By the end, nothing is shuffled. Each class gives as many items as it would by chance, but in one block: its last for
// a share, and for a fold the block after those of the earlier folds.
std::vector<bool> held_items(const Holdout& holdout, std::uint64_t items, std::span<const float> labels,
                             std::uint64_t unit_seed) {
  const bool is_by_end = holdout.by == Holdout::By::kEnd;
  std::vector<std::uint32_t> order(items);
  std::iota(order.begin(), order.end(), 0);
  if (!is_by_end) shuffle_numbers(order, nn::random_stream(holdout.seed.value_or(unit_seed), nn::kHoldoutStream), 0);
  const auto by_class = [&](std::uint32_t a, std::uint32_t b) { return holdout.stratifies && labels[a] < labels[b]; };
  if (holdout.stratifies) std::stable_sort(order.begin(), order.end(), by_class);
  const std::uint64_t count = planned_count(holdout, items);
  const auto held_before = [&](std::uint64_t place) { return (place * count + items / 2) / items; };
  std::vector<std::uint16_t> parts(items);  // along the order; a share is part 1
  for (std::uint64_t i = 0; i < items; ++i) {
    const bool is_in_share = holdout.stratifies ? held_before(i + 1) != held_before(i) : i >= items - count;
    parts[i] =
        static_cast<std::uint16_t>(holdout.folds != 0 ? i % holdout.folds + 1 : std::uint64_t{is_in_share ? 1U : 0U});
  }
  for (auto first = order.begin(); is_by_end && first != order.end();) {
    const auto end = std::upper_bound(first, order.end(), *first, by_class);
    std::sort(parts.begin() + (first - order.begin()), parts.begin() + (end - order.begin()));
    first = end;
  }
  std::vector<bool> is_held(items);
  for (std::uint64_t i = 0; i < items; ++i) is_held[order[i]] = parts[i] == std::max(holdout.fold, 1U);
  return is_held;
}

}  // namespace

void shuffle_numbers(std::span<std::uint32_t> numbers, nn::RandomStream stream, std::uint32_t draw) {
  for (std::uint32_t i = 1; i < numbers.size(); ++i) {
    const nn::RandomWords words = nn::philox(stream, draw, 0, i);
    std::swap(numbers[i], numbers[(nn::widened(words.b) << 32 | words.a) % (i + 1)]);
  }
}

Partition partition_by(const std::vector<bool>& is_held_out) {
  Partition partition;
  for (std::uint32_t i = 0; i < is_held_out.size(); ++i)
    (is_held_out[i] ? partition.held_out : partition.training).push_back(i);
  return partition;
}

std::uint64_t Holdout::count_of(std::uint64_t samples) const {
  return listing ? listing->count : planned_count(*this, samples);
}

Partition Holdout::draw(std::uint64_t samples, std::span<const float> labels, std::uint64_t unit_seed) const {
  if (!exists()) return partition_by(std::vector<bool>(samples));
  if (by != By::kGroups) return partition_by(held_items(*this, samples, labels, unit_seed));
  // Whole groups are drawn as samples are. A group has the class of its first sample.
  std::vector<float> classes;
  for (std::uint64_t i = 0; i < samples; ++i) {
    if (groups[i] == classes.size()) classes.push_back(stratifies ? labels[i] : 0);
  }
  const std::vector<bool> held_groups = held_items(*this, classes.size(), classes, unit_seed);
  std::vector<bool> is_held;
  for (const std::uint32_t group : groups) is_held.push_back(held_groups[group]);
  return partition_by(is_held);
}

Holdout Holdout::parse(const Json& data) {
  Holdout holdout{.share = float_field(data, "holdout", 0, 1).value_or(0),
                  .folds = static_cast<std::uint32_t>(count_field(data, "folds", 2, kMaxFolds).value_or(0)),
                  .stratifies = flag_field(data, "stratify").value_or(false),
                  .seed = count_field(data, "holdout_seed", 0, std::numeric_limits<std::uint64_t>::max())};
  if (holdout.share == 1) throw InputError{R"("holdout" must be less than 1, to leave samples for training)"};
  if (holdout.share != 0 && holdout.folds != 0) throw InputError{R"(give "holdout" or "folds", not both)"};
  if ((holdout.folds != 0) != (find_field(data, "fold") != nullptr))
    throw InputError{R"("folds" and "fold" go together; a sweep with "folds" runs each of them)"};
  holdout.fold = static_cast<std::uint32_t>(count_field(data, "fold", 1, holdout.folds).value_or(0));
  if (holdout.stratifies && !holdout.exists()) throw InputError{R"("stratify" needs a "holdout")"};
  if (const Json* by = find_field(data, "holdout_by")) {
    const std::string word = by->is_string() ? lower_case(trimmed(by->get<std::string>())) : "";
    holdout.by = word == "random" ? By::kChance : word == "last" ? By::kEnd : By::kGroups;
    if (holdout.by != By::kChance && !holdout.exists()) throw InputError{R"("holdout_by" needs a "holdout")"};
  }
  if (const Json* listed = find_field(data, "held_out"))
    holdout.listing = {count_field(*listed, "samples", 1, std::numeric_limits<std::uint32_t>::max()).value_or(1)};
  if (!holdout.exists() || holdout.by == By::kEnd) holdout.seed.reset();
  return holdout;
}

void Holdout::add_to(Json& data) const {
  if (share != 0) data["holdout"] = float_json(share);
  if (folds != 0) data.update({{"folds", folds}, {"fold", fold}});
  if (stratifies) data["stratify"] = true;
  if (seed) data["holdout_seed"] = *seed;
  if (by != By::kChance) data["holdout_by"] = by == By::kEnd ? "last" : "groups";
  if (listing) data["held_out"] = {{"samples", listing->count}, {"digest", listing->digest}};
}

}  // namespace burro
