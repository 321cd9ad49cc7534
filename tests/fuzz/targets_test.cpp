#include "tests/fuzz/targets.h"

#include <gtest/gtest.h>

#include "support/errors.h"

namespace burro::test {
namespace {

TEST(FuzzTargets, AcceptTheirSeeds) {
  for (const auto& [name, target] : fuzz_targets()) {
    for (const std::string& seed : target.seeds)
      EXPECT_NO_THROW(target.parse(seed)) << name << ": " << seed.substr(0, 40);
  }
}

}  // namespace
}  // namespace burro::test
