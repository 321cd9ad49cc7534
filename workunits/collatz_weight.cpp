#include "workunits/collatz_weight.h"

#include <vector>

namespace burro::collatz {
namespace {

std::vector<std::vector<BigInt>> all_weights() {
  std::vector weights(kHorizon + 1, std::vector<BigInt>(kHorizon + 1));
  for (unsigned steps = kHorizon + 1; steps-- > 0;) {
    BigInt power_of_3 = 1;
    for (unsigned odd = 0; odd <= steps; ++odd, power_of_3 *= 3) {
      if (bit_length(power_of_3) <= steps) continue;
      weights[steps][odd] = steps == kHorizon ? BigInt{1} : weights[steps + 1][odd] + weights[steps + 1][odd + 1];
    }
  }
  return weights;
}

}  // namespace

const BigInt& weight(unsigned steps, unsigned odd) {
  static const std::vector<std::vector<BigInt>> weights = all_weights();
  return weights.at(steps).at(odd);
}

}  // namespace burro::collatz
