// Measures the proof of work of the goal `verify`.
//
//   verify-cheat lazy DEVICE PARTS
//   verify-cheat clusters GLIDES.CSV
//
// `lazy` searches so many random parts of [2^71, 2^72), of 2^33 starts each, and lists all their long glides. It counts
// those that a cheat would miss, and says how soon the campaign to 2^72 would then refute him. `clusters` takes the
// table of an export, and groups the starts whose glides merge.
#include <fmt/core.h>

#include <boost/pending/disjoint_sets.hpp>
#include <fstream>
#include <iostream>
#include <random>
#include <unordered_map>

#include "benchmarks/promise.h"
#include "server/campaigns/range/parts_config.h"
#include "server/deficit.h"
#include "worker/jobs/collatz/search_unit.h"
#include "worker/jobs/collatz/spelling.h"
#include "worker/run/target_choice.h"

namespace burro::collatz {
namespace {

constexpr std::array kSkippedShares{0.5, 0.1, 0.01};

std::vector<BigInt> search_random_parts(const Target& target, int count) {
  constexpr std::uint64_t kParts = std::uint64_t{1} << 38;
  std::mt19937_64 random{1};
  SegmentSearches searches{target};
  std::vector<BigInt> starts;
  double expected = 0;
  double squares = 0;
  for (int i = 0; i < count; ++i) {
    const VerifyUnit unit{.start = BigInt{1} << 71,
                          .count = BigInt{1} << 71,
                          .part = random() % kParts + 1,
                          .parts = kParts,
                          .min_glide = VerifyUnit::kLeastMinGlide,
                          .segments = 1};
    const Json glides = answer_of(*searches.job_for(unit)).at("glides");
    for (const Json& entry : glides) starts.push_back(start_in(entry));
    const double mean = unit.yield().glides(unit.min_glide);
    expected += mean;
    squares += std::pow(static_cast<double>(glides.size()) - mean, 2) / mean;
  }
  fmt::print("{} long glides, where {:.0f} were expected. The parts' variance is {:.2f} times Poisson's.\n",
             starts.size(), expected, squares / count);
  return starts;
}

// By the model: the share of the glides of `min_glide` or more that lie among the lowest survivors of so many steps.
double modelled_miss(unsigned steps, double skipped, std::uint64_t min_glide) {
  const std::vector<double> ranks = ranks_after(steps);
  std::vector<double> all;
  std::vector<double> lowest;
  for (unsigned odd = 0; odd <= steps; ++odd) {
    all.push_back(ranks[odd + 1] - ranks[odd]);
    lowest.push_back(std::clamp(skipped - ranks[odd], 0.0, all.back()));
  }
  return Yield{steps, lowest}.glides(min_glide) / Yield{steps, all}.glides(min_glide);
}

// The median over simulated hosts, whose counts are Poisson's.
std::string results_until_refuted(double expected, double missed) {
  constexpr int kHosts = 101;
  constexpr int kMostResults = 16384;
  std::mt19937_64 random{1};
  std::poisson_distribution<std::int64_t> found{expected * (1 - missed)};
  std::vector<int> results(kHosts);
  for (int& count : results) {
    for (server::Deficit deficit{}; count < kMostResults && !server::refutes(deficit); ++count)
      deficit = server::next_deficit(deficit, {expected, found(random)});
  }
  std::sort(results.begin(), results.end());
  return results[kHosts / 2] < kMostResults ? std::to_string(results[kHosts / 2]) : "never";
}

void measure_cheats(const Target& target, int parts) {
  const std::vector<BigInt> starts = search_random_parts(target, parts);
  const auto campaign = server::PartsConfig::parse(
      {{"goal", "verify"}, {"start", "2^32"}, {"stop", "2^72"}, {"parts", 16384}, {"copies", 1}});
  const VerifyUnit unit = campaign.unit(campaign.parts / 2, campaign.parts);
  const double of_unit = unit.yield().glides(unit.min_glide);
  const double of_segment = unit.yield().glides(VerifyUnit::kLeastMinGlide) / unit.segments;
  const auto one_in = static_cast<double>(campaign.policy.audit_one_in);
  fmt::print(
      "A unit lists {:.0f} glides of {} or more. One result in {} is audited, in a segment with {:.0f} long glides.\n",
      of_unit, unit.min_glide, one_in, of_segment);
  for (const double skipped : kSkippedShares) {
    fmt::print("Skipping {} at random: the count refutes after {} results; of whole segments, an audit after {:.0f}\n",
               skipped, results_until_refuted(of_unit, skipped), one_in / skipped);
  }
  for (const unsigned steps : {59, 92}) {
    const std::vector<double> ranks = ranks_after(steps);
    for (const double skipped : kSkippedShares) {
      const auto missed = std::count_if(starts.begin(), starts.end(),
                                        [&](const BigInt& start) { return rank_of(start, steps, ranks) < skipped; });
      const double of_long = modelled_miss(steps, skipped, VerifyUnit::kLeastMinGlide);
      const double of_listed = modelled_miss(steps, skipped, unit.min_glide);
      fmt::print(
          "Skipping the lowest {} of the survivors of {} steps misses {} (by the model {:.1f}), and {:.3f}% of a "
          "unit's "
          "list: the count refutes after {} results, an audit after {:.0f}\n",
          skipped, steps, missed, of_long * static_cast<double>(starts.size()), 100 * of_listed,
          results_until_refuted(of_unit, of_listed), one_in / -std::expm1(-of_long * of_segment));
    }
  }
}

void measure_clusters(const std::string& file) {
  std::ifstream table{file};
  std::vector<BigInt> starts;
  for (std::string line; std::getline(table, line);) {
    if (!line.starts_with("start")) starts.emplace_back(line.substr(0, line.find(',')));
  }
  if (starts.empty()) throw std::runtime_error{file + " lists no start"};
  boost::disjoint_sets_with_storage<> clusters{starts.size()};
  // One odd value in 16 is enough to see a merge, and its low bits tell it from all others.
  std::unordered_map<std::uint64_t, std::size_t> first_to_pass;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    for (BigInt value = starts[i]; value >= starts[i]; value = (bit_test(value, 0) ? 3 * value + 1 : value) / 2) {
      if (const std::uint64_t low = low_64_bits(value); low % 32 == 27)
        clusters.union_set(i, first_to_pass.emplace(low, i).first->second);
    }
  }
  std::vector<double> sizes(starts.size());
  for (std::size_t i = 0; i < starts.size(); ++i) ++sizes[clusters.find_set(i)];
  fmt::print("Among {} starts, the mean size of a start's cluster is {:.2f}, and the largest is {}\n", starts.size(),
             std::inner_product(sizes.begin(), sizes.end(), sizes.begin(), 0.0) / static_cast<double>(starts.size()),
             *std::max_element(sizes.begin(), sizes.end()));
}

}  // namespace
}  // namespace burro::collatz

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments{argv + 1, argv + argc};
  if (arguments.at(0) == "clusters") {
    burro::collatz::measure_clusters(arguments.at(1));
  } else {
    burro::collatz::measure_cheats(burro::choose_target(arguments.at(1)), std::stoi(arguments.at(2)));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\nusage: verify-cheat lazy DEVICE PARTS, or verify-cheat clusters GLIDES.CSV\n";
  return 2;
}
