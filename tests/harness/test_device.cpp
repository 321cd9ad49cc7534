#include "tests/harness/test_device.h"

#include <cstdlib>

#include "worker/run/target_choice.h"

namespace burro::test {
namespace {

constexpr const char* kVariable = "BURRO_TEST_DEVICE";

}  // namespace

bool test_device_is_named() { return std::getenv(kVariable) != nullptr; }

std::string test_device_name() {
  const char* name = std::getenv(kVariable);
  return name != nullptr ? name : "pocl";
}

Target test_target() {
  static const Target target = choose_target(test_device_name());
  return target;
}

}  // namespace burro::test
