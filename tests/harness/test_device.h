// The device that tests compute on: PoCL, unless BURRO_TEST_DEVICE holds a value for --device.
#pragma once

#include <string>

#include "kernels/device/target.h"

namespace burro::test {

// Naming a device also turns on the tests that would take too long on a small CPU.
bool test_device_is_named();

std::string test_device_name();
Target test_target();

}  // namespace burro::test
