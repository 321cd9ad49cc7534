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

TEST(FuzzTargets, AStateCannotExhaustTheStack) {
  for (const char opening : {'\x82', '\x9F', '\x7F', '\x5F'}) {
    EXPECT_THROW(fuzz_targets().at("checkpoint").parse('\0' + std::string(1 << 20, opening)), InputError);
  }
}

}  // namespace
}  // namespace burro::test
