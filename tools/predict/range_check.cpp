#include "tools/predict/range_check.h"

#include "support/log.h"
#include "support/text.h"
#include "workunits/data/value_checks.h"

namespace burro::predict {
namespace {

std::vector<ValueRange> likely_ranges(const StoredModel& model) {
  constexpr double kDeviations = 4;
  if (model.inputs.means.empty() && model.was_trained_on_bytes) return {model.input().channels, {0, 1}};
  std::vector<ValueRange> ranges;
  for (const float mean : model.inputs.means) {
    const double reach = kDeviations / model.inputs.factors[ranges.size()];
    ranges.push_back({mean - reach, mean + reach});
  }
  return ranges;
}

// A value is past the range by more than the range's width, or most of many values are outside it.
bool lies_outside(const Samples& samples, std::size_t channel, const ValueRange& given, const ValueRange& trained) {
  constexpr std::uint64_t kMany = 10;
  const double beyond = std::max(given.most - trained.most, trained.least - given.least);
  if (beyond <= 0) return false;
  if (trained.width() > 0 && beyond > trained.width()) return true;
  const std::uint64_t pixels = samples.shape.pixels();
  const std::uint64_t values = samples.count * pixels;
  std::uint64_t outside = 0;
  for (std::uint64_t i = 0; i < values; ++i) {
    const float value = samples.value(i / pixels * samples.shape.size() + channel * pixels + i % pixels);
    outside += value < trained.least || value > trained.most ? 1 : 0;
  }
  return values >= kMany && 2 * outside > values;
}

}  // namespace

void warn_of_unlike_ranges(const Samples& samples, const std::string& file, const std::vector<std::string>& names,
                           std::vector<ValueRange> trained, const StoredModel& model) {
  constexpr double kShrinking = 100;
  constexpr std::uint64_t kEnoughValues = 20;
  if (trained.size() != samples.shape.channels) trained = likely_ranges(model);
  if (trained.empty()) return;
  const double scale = model.input_scale.value_or(1);
  const std::vector<ValueRange> given = channel_ranges(samples);
  std::vector<std::string> culprits;
  double given_size = 0;
  double trained_size = 0;
  for (std::size_t i = 0; i < given.size(); ++i) {
    given_size = std::max(given_size, given[i].magnitude());
    trained_size = std::max(trained_size, trained[i].magnitude());
    if (!lies_outside(samples, i, given[i], trained[i])) continue;
    culprits.push_back(fmt::format("{} has {:.4g} to {:.4g}, against {:.4g} to {:.4g}",
                                   names.size() == given.size() ? names[i] : fmt::format("channel {}", i + 1),
                                   given[i].least / scale, given[i].most / scale, trained[i].least / scale,
                                   trained[i].most / scale));
  }
  if (!culprits.empty()) {
    log::warning("{} lies far outside the range of training, where the answers mean little: {}", file,
                 listed(culprits, 3));
  } else if (given_size * kShrinking < trained_size && samples.count * samples.shape.pixels() >= kEnoughValues) {
    log::warning("{} has no value larger than {:.4g}, and training had up to {:.4g}; is it scaled otherwise?", file,
                 given_size / scale, trained_size / scale);
  }
}

}  // namespace burro::predict
