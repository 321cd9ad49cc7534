// Times matrix products on a device.
#pragma once

#include <string>
#include <vector>

#include "kernels/device/target.h"
#include "kernels/nn/convolution.h"
#include "support/clock.h"

namespace burro::nn {

struct ProductCase {
  std::string name;
  Convolution convolution;
  uint direction = kForward;
};

// Tries every tiling on every case, logs their times, and remembers the winners. A tiling that does not build, or
// gives other bits, is dropped.
void tune(const Target& target, const std::vector<ProductCase>& cases);

// A square dense layer, as large as suits the device.
ProductCase square_case(const DeviceInfo& device);

// In floating-point operations a second. Each is measured for about `duration`.
struct ProductSpeed {
  double product = 0;  // of the case, with the tiling that training would use
  double peak = 0;     // of fma alone, on values in registers
};
ProductSpeed measure_product(const Target& target, const ProductCase& product_case, Seconds duration);

}  // namespace burro::nn
