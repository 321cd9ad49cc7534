// Starts every test program, in an environment that its child processes inherit.
#include <gtest/gtest.h>

#include <cfenv>
#include <cstdlib>

#include "tests/harness/fallbacks.h"
#include "tests/harness/paths.h"

int main(int argc, char** argv) {
  // BOINC's library makes the processor flush subnormals, which would hide one that a kernel lets arise.
  std::fesetenv(FE_DFL_ENV);
  const std::filesystem::path cache = burro::test::shared_cache_folder();
  std::filesystem::create_directories(cache);
  setenv("XDG_CACHE_HOME", cache.c_str(), /*replace=*/1);
  setenv("POCL_CACHE_DIR", (cache / "pocl").c_str(), /*replace=*/1);
  // Otherwise PoCL compiles each kernel again for each shape of launch, which doubles the time spent compiling.
  setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", /*replace=*/0);
  setenv("CUDA_CACHE_PATH", (cache / "nvidia").c_str(), /*replace=*/1);
  setenv("RUSTICL_ENABLE", "llvmpipe", /*replace=*/0);
  setenv("RC_PARAMS", "seed=27", /*replace=*/0);
  // `./dev test` unpacks the BOINC client there, unless it is installed.
  const char* path = std::getenv("PATH");
  const std::string client = burro::test::built_file("../boinc-client/usr/bin");
  setenv("PATH", (std::string{path != nullptr ? path : "/usr/bin"} + ":" + client).c_str(), /*replace=*/1);
  testing::InitGoogleTest(&argc, argv);
  burro::test::forbid_fallbacks();
  return RUN_ALL_TESTS();
}
