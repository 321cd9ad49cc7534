// No command believes a damaged file, overwrites an input, or blames the wrong thing.
#include <fmt/core.h>

#include <regex>

#include "tests/harness/stored_bytes.h"
#include "tests/harness/test_device.h"
#include "tests/harness/training_fixture.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Safeguards : public TrainingProgramTest {
 protected:
  Safeguards() { write_training_unit(1, "'net': '3n'"); }

  Outcome run(const Words& options = {}) { return run_to_end(burro_run("host", options)); }

  void expect_spared(const std::string& file, const Words& command) {
    const std::string before = folder_.read(file);
    EXPECT_THAT(run_to_end(burro(command)), exits(2, "would be overwritten")) << file;
    EXPECT_TRUE(folder_.read(file) == before) << file;
  }

  // Each digit of the answer in turn; the others belong to the format and the unit.
  void expect_no_changed_digit_to_be_printed(std::size_t stride) {
    const std::string whole = run({"--json", "--fresh"}).out;
    for (std::size_t at = 0, digits = 0; at < whole.find("\"unit\""); ++at) {
      if (std::isdigit(whole[at]) == 0 || digits++ % stride != 0) continue;
      std::string damaged = whole;
      damaged[at] = whole[at] == '1' ? '2' : '1';
      folder_.write("out/result.json", damaged);
      const Outcome outcome = run({"--json"});
      EXPECT_TRUE(outcome.status == 0 ? outcome.out == whole : outcome.status == 2 && outcome.out.empty()) << damaged;
    }
  }
};

TEST_F(Safeguards, RunPrintsNoResultWithAChangedDigit) {
  expect_no_changed_digit_to_be_printed(5);
  write_unit("delay", "1", "30", 2);
  expect_no_changed_digit_to_be_printed(2);
}

TEST_F(Safeguards, AWrongResultIsFoundWithoutItsCheckpointAndShowSaysSoToo) {
  write_unit("delay", "1", "100", 1);
  const std::string whole = run({"--json"}).out;
  remove(folder_ / "out/checkpoint");
  folder_.write("out/result.json", std::regex_replace(whole, std::regex{"118"}, "918"));
  EXPECT_THAT(run(), exits(2, "the start 97 has the delay 118"));
  EXPECT_THAT(run_to_end(burro({"show", "out"})), exits(0, "result.json is wrong"));
}

TEST_F(Safeguards, EveryCommandRefusesADeeplyNestedResult) {
  folder_.write("out/result.json",
                R"({"format":1,"unit":)" + std::string(200'000, '[') + std::string(200'000, ']') + "}");
  for (const Words& words :
       {Words{"run", "unit.json", "--out", "out"}, {"show", "out"}, {"check", "out"}, {"compare", "out", "out"}}) {
    EXPECT_THAT(run_to_end(burro(words)), exits(2, "nested more than 32 deep")) << words.front();
  }
}

TEST_F(Safeguards, NoCommandOverwritesOneOfItsInputs) {
  ASSERT_THAT(run(), exits(0));
  const Words again{"run", "unit.json", "--out", "out", "--device", "host", "--fresh"};
  create_directory_symlink("out", folder_ / "link");
  for (const std::string name : {"model.safetensors", "checkpoint.previous", "result.json.tmp"}) {
    folder_.write("out/" + name, folder_.read("out/model.safetensors"));
    write_training_unit(1, "'net': '3n', 'init': 'link/" + name + "'");
    expect_spared("out/" + name, again);
  }
  folder_.write("samples.html", folder_.read("x"));
  write_training_unit(1, "'net': '3n', 'data': {'x': 'samples.html'}");
  expect_spared("samples.html", {"show", "unit.json", "--html", "samples.html"});
  folder_.write("result.json", folder_.read("unit.json"));
  expect_spared("result.json", {"run", "result.json", "--out", ".", "--device", "host", "--fresh"});
  folder_.write("samples.npy", folder_.read("x"));
  expect_spared("samples.npy", {"predict", "out/model.safetensors", "samples.npy", "--out", "./samples.npy"});
}

TEST_F(Safeguards, ChangedDataIsNamedAsTheCause) {
  ASSERT_THAT(run(), exits(0));
  std::string samples = folder_.read("x");
  samples.back() ^= 1;
  folder_.write("x", samples);
  EXPECT_THAT(run(), exits(2, "Changed since then: x; undo that to keep the work"));
  remove(folder_ / "out/result.json");
  EXPECT_THAT(run(), exits(2, "the contents of its data files. Changed since then: x;"));
}

TEST_F(Safeguards, ANumberOfAnySizeIsToldTheLimitThatItPasses) {
  for (const char* start : {R"("2^600")", R"("2^5000")", "1e400", R"("1e99999")"}) {
    folder_.write("unit.json", fmt::format(R"({{"kind": "collatz", "start": {}, "count": 1}})", start));
    EXPECT_THAT(run(), exits(2, "2^512")) << start;
  }
  write_training_unit(1, "'batch': '2^5000'");
  EXPECT_THAT(run(), exits(2, R"("batch" is far past the limit of 65536)"));
}

TEST_F(Safeguards, ADriverWithoutItsCacheIsNotTakenForAMissingOne) {
  folder_.write("file", "");
  environment_ = {"POCL_CACHE_DIR=" + (folder_ / "file/pocl").string(), "RUSTICL_ENABLE="};
  EXPECT_THAT(run_to_end(burro({"run", "unit.json"})),
              AllOf(exits(0, "cannot write its cache in"), Not(exits(0, "install its"))));
  remove_all(folder_ / "unit");
  environment_.pop_back();
  EXPECT_THAT(run_to_end(burro_run("pocl")), exits(2, "cannot write its cache in"));
}

TEST_F(Safeguards, TextFromOutsideCannotSteerATerminalOrForgeALine) {
  const std::string name = "a\x1b[2J\xc2\x9b\nforged";
  const auto is_harmless = Not(testing::AnyOf(HasSubstr("\x1b"), HasSubstr("\xc2\x9b")));
  folder_.write(name + ".csv", "a,label\n1,\x1b[31m\xc2\x9bred\n2,blue\n");
  folder_.write(name, R"({"kind": "train", "net": "2n", "data": {"x": "a\u001b[2J\u009b\nforged.csv"}})");
  for (const Words& words : {Words{"run", name, "--out", name + "-out", "--device", "host"},
                             {"show", name + "-out"},
                             {"show", name + "-out", "--json"},
                             {"show", name + "-out", "--torch"},
                             {"check", name + "-out"},
                             {"compare", name + "-out", name + "-out"},
                             {"predict", name + "-out", name + ".csv", "--device", "host", "--out", name + ".npy"},
                             {"run", name + "-gone"},
                             {"run", name, "--" + name}}) {
    const Outcome outcome = run_to_end(burro(words));
    EXPECT_THAT(outcome.out + outcome.err, AllOf(is_harmless, HasSubstr("\\u00"))) << words.front();
    if (words.size() != 3 || words.front() != "run") {
      EXPECT_THAT(outcome.err, Not(HasSubstr("\nforged"))) << words.front();
    }
  }
}

TEST_F(Safeguards, ALackOfMemoryShowsBeforeAnyTraining) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer reserves terabytes of addresses";
#endif
  write_training_unit(1, "'net': '4500n-4500n-3n', 'optimizer': 'adam'");
  Command command = burro_run("host");
  command.words.insert(command.words.begin(), {"prlimit", "--as=900000000"});
  EXPECT_THAT(run_to_end(command), exits(3, "more of the computer's memory, and only"));
  EXPECT_THAT(folder_.list("out"), testing::IsEmpty());
}

// The forward pass is fma(-0x1.002002p-12, 0x1.ffc004p-13, 1.5), which is just below a tie.
TEST_F(Safeguards, ADriverWhoseFmaMisroundsGetsAnExactOne) {
  folder_.write("d.csv", fmt::format("a,b,y\n1,{},0\n", -0x1.002002p-12F));
  folder_.write("w", safetensors_bytes({.tensors = {{"dense1.weight", {{1, 2}, {1.5F, 0x1.ffc004p-13F}}}}}));
  folder_.write("unit.json", R"({"kind": "train", "data": {"x": "d.csv", "label": "y"}, "net": "1n{nobias}",
                                 "loss": "l2", "init": "w", "optimizer": {"name": "sgd", "rate": 0.5}})");
  EXPECT_THAT(run_to_end(burro_run("llvmpipe")), exits(0));
  EXPECT_EQ(outputs(), unbroken_outputs());
  EXPECT_THAT(outputs().front(), HasSubstr(fmt::format("\"loss\": {}", 0x1.7ffffep+0F * 0x1.7ffffep+0F)));
}

TEST_F(Safeguards, AWrongOperationIsReplacedIfItCanBeAndElseRefused) {
  environment_ = {"XDG_CACHE_HOME=" + (folder_ / "cache").string()};
  play_fault("unfused-fma");
  EXPECT_THAT(run_to_end(burro_run(test_device_name())), exits(0, "fma misrounds, so training uses Burro's own"));
  environment_.clear();
  EXPECT_EQ(outputs(), unbroken_outputs());

  play_fault("idle-kernel");
  environment_.emplace_back("BURRO_TEST_KERNEL=apply_operations");
  EXPECT_THAT(run_to_end(burro_run(test_device_name(), {"--fresh"})),
              exits(3, "gave a wrong answer in a + c, with a = "));
}

}  // namespace
}  // namespace burro::test
