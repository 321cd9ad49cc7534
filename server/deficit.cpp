#include "server/deficit.h"

#include <algorithm>
#include <cmath>

namespace burro::server {
namespace {

constexpr Deficit kMissedShares{0.5, 0.1, 0.01};

// An honest sum reaches this at most once in e^16 results, and a host and its user have six sums: 1 in 1.48 million.
constexpr double kRefutingDeficit = 16;

}  // namespace

// Page's CUSUM of the log-likelihood ratio of a Poisson count of clusters. By Jensen's inequality, clusters of unequal
// sizes only make a shortfall less likely. So for honest work, the mean of e^evidence is at most 1.
Deficit next_deficit(Deficit deficit, const Finds& finds) {
  for (std::size_t i = 0; i < deficit.size(); ++i) {
    const double missed = kMissedShares.at(i);
    const double evidence = missed * finds.expected + std::log1p(-missed) * static_cast<double>(finds.found);
    deficit.at(i) = std::max(0.0, deficit.at(i) + evidence / kClusterSize);
  }
  return deficit;
}

bool refutes(const Deficit& deficit) { return *std::max_element(deficit.begin(), deficit.end()) >= kRefutingDeficit; }

}  // namespace burro::server
