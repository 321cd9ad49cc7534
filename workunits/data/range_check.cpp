#include "workunits/data/range_check.h"

#include "support/log.h"
#include "support/text.h"
#include "workunits/data/value_checks.h"

namespace burro {
namespace {

template <typename Predicate>
std::uint64_t count_in_channel(const Samples& samples, std::size_t channel, const Predicate& holds) {
  const std::uint64_t pixels = samples.shape.pixels();
  std::uint64_t count = 0;
  for (std::uint64_t i = 0; i < samples.count * pixels; ++i)
    count += holds(samples.value(i / pixels * samples.shape.size() + channel * pixels + i % pixels)) ? 1 : 0;
  return count;
}

// A value is past the range by more than the range's width, or most of many values are outside it.
bool lies_outside(const Samples& samples, std::size_t channel, const ValueRange& given, const ValueRange& trained) {
  constexpr std::uint64_t kMany = 10;
  const double beyond = std::max(given.most - trained.most, trained.least - given.least);
  if (beyond <= 0) return false;
  if (trained.width() > 0 && beyond > trained.width()) return true;
  const std::uint64_t values = samples.count * samples.shape.pixels();
  const auto is_outside = [&](float value) { return value < trained.least || value > trained.most; };
  return values >= kMany && 2 * count_in_channel(samples, channel, is_outside) > values;
}

// The values look as if they were in a larger unit: all are far below the least of training, or many are far below
// its largest.
bool has_shrunk(const Samples& samples, std::size_t channel, const ValueRange& given, const ValueRange& trained) {
  constexpr std::uint64_t kMany = 20;
  if (10 * given.magnitude() < std::max(trained.least, -trained.most)) return true;
  return 100 * given.magnitude() < trained.magnitude() &&
         count_in_channel(samples, channel, [](float value) { return value != 0; }) >= kMany;
}

}  // namespace

void warn_of_unlike_ranges(const Samples& samples, const std::string& file, const std::vector<std::string>& names,
                           const std::vector<ValueRange>& trained, double scale) {
  const std::vector<ValueRange> given = channel_ranges(samples);
  std::vector<std::string> culprits;
  for (std::size_t i = 0; i < trained.size(); ++i) {
    if (!lies_outside(samples, i, given[i], trained[i]) && !has_shrunk(samples, i, given[i], trained[i])) continue;
    culprits.push_back(fmt::format("{} has {:.4g} to {:.4g}, against {:.4g} to {:.4g}",
                                   names.size() == given.size() ? names[i] : fmt::format("channel {}", i + 1),
                                   given[i].least / scale, given[i].most / scale, trained[i].least / scale,
                                   trained[i].most / scale));
  }
  if (culprits.empty()) return;
  log::warning("{} lies far from the range of training, where the answers mean little; is it scaled otherwise? {}",
               file, listed(culprits, 3));
}

}  // namespace burro
