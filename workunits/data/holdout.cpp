#include "workunits/data/holdout.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "kernels/nn/exact_math.h"
#include "support/errors.h"
#include "workunits/fields.h"
#include "workunits/result.h"

namespace burro {

void shuffle_numbers(std::span<std::uint32_t> numbers, nn::RandomStream stream, std::uint32_t draw) {
  for (std::uint32_t i = 1; i < numbers.size(); ++i) {
    const nn::RandomWords words = nn::philox(stream, draw, 0, i);
    std::swap(numbers[i], numbers[(nn::widened(words.b) << 32 | words.a) % (i + 1)]);
  }
}

std::uint64_t Holdout::count_of(std::uint64_t samples) const {
  if (folds != 0) return (samples + folds - fold) / folds;
  if (share == 0) return 0;
  const auto nearest = static_cast<std::uint64_t>(std::llround(double{share} * static_cast<double>(samples)));
  return std::min(std::max<std::uint64_t>(nearest, 1), samples - 1);
}

// The samples are shuffled and, to stratify, sorted by class. A fold or a stratified share is spread evenly along that
// order, so each class gives its part to within one sample. A plain share is the order's end.
Partition Holdout::draw(std::uint64_t samples, std::span<const float> labels, std::uint64_t unit_seed) const {
  std::vector<std::uint32_t> order(samples);
  std::iota(order.begin(), order.end(), 0);
  if (!exists()) return {.training = std::move(order)};
  shuffle_numbers(order, nn::random_stream(seed.value_or(unit_seed), nn::kHoldoutStream), 0);
  if (stratifies) std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return labels[a] < labels[b]; });
  const std::uint64_t count = count_of(samples);
  const auto held_before = [&](std::uint64_t place) { return (place * count + samples / 2) / samples; };
  std::vector<bool> is_held(samples);
  for (std::uint64_t i = 0; i < samples; ++i) {
    is_held[order[i]] = folds != 0   ? i % folds == fold - 1
                        : stratifies ? held_before(i + 1) != held_before(i)
                                     : i >= samples - count;
  }
  Partition partition;
  for (std::uint32_t i = 0; i < samples; ++i) (is_held[i] ? partition.held_out : partition.training).push_back(i);
  return partition;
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
  if (!holdout.exists()) holdout.seed.reset();
  return holdout;
}

void Holdout::add_to(Json& data) const {
  if (share != 0) data["holdout"] = float_json(share);
  if (folds != 0) data.update({{"folds", folds}, {"fold", fold}});
  if (stratifies) data["stratify"] = true;
  if (seed) data["holdout_seed"] = *seed;
}

}  // namespace burro
