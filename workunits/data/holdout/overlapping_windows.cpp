#include "workunits/data/holdout/overlapping_windows.h"

#include <algorithm>
#include <map>
#include <set>

namespace burro {
namespace {

constexpr std::uint64_t kMostPairs = 128;
constexpr std::size_t kLeastChanges = 16;

// A pair is a sample and the next, named by the index of the first one's first value. The pairs are scattered, so that
// they do not keep step with the joints between series.
std::vector<std::uint64_t> pairs_to_try(const Samples& samples) {
  constexpr std::uint64_t kPrime = 2654435761;
  std::vector<std::uint64_t> pairs;
  for (std::uint64_t i = 0; i < std::min(kMostPairs, samples.count - 1); ++i)
    pairs.push_back(i * kPrime % (samples.count - 1) * samples.shape.size());
  return pairs;
}

// Whether the next sample has at `place` what this one has at `source`, in four pairs of five. The rest may be joints.
bool follows(const Samples& samples, const std::vector<std::uint64_t>& pairs, std::uint64_t place,
             std::uint64_t source) {
  std::size_t misses = 0;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    misses += samples.value(pairs[i] + samples.shape.size() + place) == samples.value(pairs[i] + source) ? 0 : 1;
    if (5 * misses > std::min(pairs.size(), i + 20)) return false;
  }
  return true;
}

// A short cycle, as that of the weekdays' flags, also moves along, but gives few different windows.
bool are_varied(const Samples& samples, const std::vector<std::uint64_t>& pairs,
                const std::vector<std::uint64_t>& places) {
  std::set<std::vector<float>> windows;
  for (const std::uint64_t pair : pairs) {
    std::vector<float> window;
    for (const std::uint64_t place : places) window.push_back(samples.value(pair + place));
    windows.insert(std::move(window));
  }
  return windows.size() >= kLeastChanges;
}

}  // namespace

bool are_overlapping_windows(const Samples& samples) {
  constexpr std::uint64_t kMostComparisons = 1 << 21;
  if (samples.count <= kLeastChanges) return false;
  const std::vector<std::uint64_t> pairs = pairs_to_try(samples);
  const std::uint64_t size = samples.shape.size();
  const std::vector<std::uint32_t>& dense = samples.one_hots.dense_places;
  const std::uint64_t places = samples.one_hots.empty() ? size : dense.size();
  const auto place_of = [&](std::uint64_t i) { return samples.one_hots.empty() ? i : dense[i]; };
  if (places < 2) return false;
  const std::uint64_t probes = std::min(places, std::clamp<std::uint64_t>(kMostComparisons / places, 8, 64));
  std::map<std::uint64_t, std::vector<std::uint64_t>> by_shift;
  std::size_t changing = 0;
  for (std::uint64_t probe = 0; probe < probes; ++probe) {
    const std::uint64_t place = place_of(probe * (places - 1) / (probes - 1));
    // A value that stays as it is, such as a background, would follow from anywhere.
    std::vector<std::uint64_t> changes = pairs;
    std::erase_if(
        changes, [&](std::uint64_t pair) { return samples.value(pair + place) == samples.value(pair + size + place); });
    if (changes.size() < kLeastChanges) continue;
    ++changing;
    for (std::uint64_t i = 0; i < places; ++i) {
      if (follows(samples, changes, place, place_of(i)) && follows(samples, pairs, place, place_of(i)))
        by_shift[size + place_of(i) - place].push_back(place);
    }
  }
  return std::ranges::any_of(by_shift, [&](const auto& shift) {
    return shift.second.size() >= 2 && 8 * shift.second.size() >= changing && are_varied(samples, pairs, shift.second);
  });
}

}  // namespace burro
