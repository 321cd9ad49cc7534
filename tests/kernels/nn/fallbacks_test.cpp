// The harness itself: a right answer from a fallback must not pass for a right kernel.
#include "tests/harness/fallbacks.h"

#include <gtest/gtest-spi.h>

#include "kernels/nn/attention.h"
#include "tests/harness/child_process.h"
#include "tests/harness/test_device.h"
#include "tests/harness/test_engines.h"

namespace burro::test {
namespace {

void prepare_tiled_attention_that_does_not_build() {
  Target target = test_target();
  target.cache_folder.clear();  // the flag is in none of its keys
  target.device->type = DeviceType::kGpu;
  TestBench bench{target};
  const std::unique_ptr<nn::Engine> engine = bench.engine();
  const nn::Tensor status{engine->allocate(sizeof(nn::Status), "the status")};
  setenv("POCL_EXTRA_BUILD_FLAGS", "-Dtiled=if", /*replace=*/1);
  engine->prepare(nn::AttentionHeads{}.forward_ops({status}, {status, status, status}).front());
  unsetenv("POCL_EXTRA_BUILD_FLAGS");
}

TEST(Fallbacks, FailATestInItsOwnProcess) {
  if (test_device_is_named()) GTEST_SKIP() << "another device was asked for";
  EXPECT_NONFATAL_FAILURE(prepare_tiled_attention_that_does_not_build(), "dropping the tiled form of attend");
}

TEST(Fallbacks, FailATestInAChildUnlessTheyAreAllowed) {
  const Command child{{"sh", "-c", "echo Warning: dropping the tiling 4x4/4 >&2"}};
  EXPECT_NONFATAL_FAILURE(run_to_end(child), "dropping the tiling");
  EXPECT_NONFATAL_FAILURE(run_to_end({{"sh", "-c", "echo Going back to the last checked state >&2"}}), "Going back");
  allow_fallbacks();
  run_to_end(child);
}

}  // namespace
}  // namespace burro::test
