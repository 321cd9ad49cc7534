// Burro on real OpenCL drivers, on none, and on failing ones.
#include <cstring>
#include <nlohmann/json.hpp>

#include "support/sha256.h"
#include "tests/harness/program_fixture.h"
#include "tests/harness/test_device.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Drivers : public ProgramTest {
 protected:
  Drivers() { write_unit("delay", "2^71", "5000", 2); }

  Outcome run() { return run_to_end(burro_run(test_device_name(), {"--fresh", "--json"})); }

  // The drivers keep their shared caches, so that compiling again is quick.
  void use_own_program_cache() { environment_.push_back("XDG_CACHE_HOME=" + (folder_ / "cache").string()); }

  void expect_same_bytes_everywhere() {
    environment_ = {"POCL_WORK_GROUP_SPECIALIZATION=1"};  // as users have it
    const std::string twins = unbroken_result("host");
    EXPECT_TRUE(unbroken_result(test_device_name()) == twins) << folder_.read("unit.json");
    EXPECT_TRUE(unbroken_result("llvmpipe") == twins) << folder_.read("unit.json");
  }
};

TEST_F(Drivers, GiveTheTwinsBytesForDelay) {
  write_unit("delay", "2369758462291540158831", "1e6", 3);
  expect_same_bytes_everywhere();
  write_unit("delay", "2^512 - 2000", "2000", 3);
  expect_same_bytes_everywhere();
}

TEST_F(Drivers, GiveTheTwinsBytesForConverge) {
  write_unit("converge", "2369758462291540158831", "3e7", 3);
  expect_same_bytes_everywhere();
  write_unit("converge", "2^512 - 1e5", "1e5", 3);
  expect_same_bytes_everywhere();
}

TEST_F(Drivers, GiveTheTwinsBytesForGlide) {
  write_unit("glide", "2369758462291540158831", "3e7", 3);
  expect_same_bytes_everywhere();
  write_unit("glide", "2^512 - 1e5", "1e5", 3);
  expect_same_bytes_everywhere();
}

// The last classes of the longest range take the most turns of a loop, which Mesa limits.
TEST_F(Drivers, GiveTheTwinsBytesForVerify) {
  for (const std::string part : {R"("part": "1e14", "parts": "2^50")", R"("part": "2^46", "parts": "2^46")"}) {
    folder_.write("unit.json", R"({"kind": "collatz", "goal": "verify", "start": "2^80", "count": "2^80",
                                   "min_glide": 700, "segments": 1, )" +
                                   part + "}");
    expect_same_bytes_everywhere();
  }
}

TEST_F(Drivers, AreListedWithTheDeviceThatARunChooses) {
  const Outcome listing = run_to_end(burro({"devices"}));
  const auto json = nlohmann::json::parse(run_to_end(burro({"devices", "--json"})).out);
  const std::string chosen = json.at("devices").at(json.at("chosen").get<std::size_t>()).at("name");

  EXPECT_THAT(listing, exits(0));
  EXPECT_THAT(listing.out, AllOf(HasSubstr("Platform: Portable Computing Language"), HasSubstr("llvmpipe"),
                                 HasSubstr("Chosen: device " + json.at("chosen").dump() + ", " + chosen)));
  EXPECT_THAT(run_to_end(burro({"run", "unit.json"})), exits(0, chosen));
}

TEST_F(Drivers, WhenThereAreNoneItSaysWhatToInstallAndTheCpuEngineDoesTheWork) {
  create_directory(folder_ / "vendors");
  environment_ = {"OCL_ICD_VENDORS=" + (folder_ / "vendors").string()};

  EXPECT_THAT(run_to_end(burro({"devices"})), exits(3, "intel-opencl-icd"));
  EXPECT_THAT(run_to_end(burro({"run", "unit.json"})), AllOf(exits(0, "intel-opencl-icd"), exits(0, "Device: cpu (")));
  EXPECT_THAT(run_to_end(burro({"selftest"})).out, HasSubstr("passes"));
  EXPECT_THAT(run_to_end(burro_run("host")), exits(0));
}

TEST_F(Drivers, OneThatIsBrokenHidesNoOther) {
  play_fault("broken-pocl");
  const Outcome listing = run_to_end(burro({"devices"}));

  EXPECT_THAT(listing, exits(0));
  EXPECT_THAT(listing.out,
              AllOf(HasSubstr("Broken: clGetDeviceIDs failed: CL_OUT_OF_HOST_MEMORY (-6)"), HasSubstr("llvmpipe")));
  EXPECT_THAT(run_to_end(burro({"run", "unit.json"})), exits(0));
}

// PoCL makes such a binary while another process builds the same program, and aborts if it is given one.
TEST_F(Drivers, ACachedBinaryOfPoclWithoutItsBitcodeIsMadeAgain) {
  environment_ = {"XDG_CACHE_HOME=" + (folder_ / "cache").string()};
  const Command memtest = burro({"memtest", "--device", "pocl", "--limit", "1M"});
  ASSERT_THAT(run_to_end(memtest), exits(0));
  const std::string entry = "cache/burro/" + folder_.list("cache/burro").at(0);
  std::string binary = folder_.read(entry).substr(kSha256Digits);
  const std::size_t bitcode = binary.find("BC\xC0\xDE");
  std::uint32_t length = 0;
  std::memcpy(&length, &binary.at(bitcode - sizeof length), sizeof length);
  binary.replace(bitcode - sizeof length, sizeof length + length, sizeof length, '\0');
  folder_.write(entry, sha256(binary) + binary);
  EXPECT_THAT(run_to_end(memtest), exits(0));
  EXPECT_NE(folder_.read(entry).find("BC\xC0\xDE"), std::string::npos);
}

TEST_F(Drivers, AFailedAllocationIsNamed) {
  play_fault("no-memory");
  EXPECT_THAT(run(), AllOf(exits(3, "cannot allocate"),
                           exits(3, "clCreateBuffer failed: CL_MEM_OBJECT_ALLOCATION_FAILURE (-4)")));
}

TEST_F(Drivers, AFailedCompileIsNamed) {
  play_fault("failed-compile");
  EXPECT_THAT(run(), exits(3, "burro: clBuildProgram failed: CL_BUILD_PROGRAM_FAILURE (-11)"));
}

TEST_F(Drivers, CompileOnceAndAgainOnlyWhenTheCacheIsBad) {
  use_own_program_cache();
  const Outcome cold = run();
  ASSERT_THAT(cold, exits(0, "Compiling"));

  for (const std::string& entry : folder_.list("cache/burro")) folder_.write("cache/burro/" + entry, "damaged");
  const Outcome damaged = run();
  const Outcome mended = run();
  play_fault("refused-binary");
  const Outcome refused = run();

  EXPECT_THAT(damaged, exits(0, "rebuilding a cached program"));
  EXPECT_THAT(mended.err, Not(HasSubstr("Compiling")));
  EXPECT_THAT(refused, exits(0, "CL_INVALID_BINARY"));
  EXPECT_THAT((Words{damaged.out, mended.out, refused.out}), testing::Each(cold.out));
}

TEST_F(Drivers, BenchPrintsARateForBothGoals) {
  const Outcome table =
      run_to_end(burro({"bench", "delay", "converge", "--seconds", "0.05", "--device", test_device_name()}));
  const auto json = nlohmann::json::parse(
      run_to_end(burro({"bench", "delay", "converge", "--seconds", "0", "--device=host", "--json"})).out);

  EXPECT_THAT(table, exits(0));
  for (const std::string goal : {"delay", "converge"}) {
    EXPECT_THAT(table.out, ContainsRegex(goal + " +[1-9][0-9.e]* numbers/s"));
    EXPECT_GT(json.at("benchmarks").at(goal).at("per_second").get<double>(), 0);
  }
}

}  // namespace
}  // namespace burro::test
