// `burro run`: its command line, its output and its folder.
#include <csignal>

#include "tests/harness/paths.h"
#include "tests/harness/program_fixture.h"
#include "tests/harness/test_device.h"

namespace burro::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class RunCommand : public ProgramTest {
 protected:
  RunCommand() { write_unit("delay", "1", "1000"); }

  Outcome run(const Words& options = {}) { return run_to_end(burro_run("host", options)); }
};

TEST_F(RunCommand, PrintsASummaryAndKeepsTheLogApart) {
  const Outcome outcome = run();

  ASSERT_THAT(outcome, exits(0, "Wrote out/result.json"));
  EXPECT_EQ(outcome.out,
            "Goal         delay\n"
            "Range        1000 starts from 1\n"
            "Best start   871\n"
            "Its delay    178 steps\n"
            "Total delay  59542\n"
            "Records      20\n"
            "Unresolved   none\n");
  EXPECT_THAT(outcome.err, Not(HasSubstr("\r")));
}

TEST_F(RunCommand, SummarizesARangeInWhichNoStartCounts) {
  write_unit("converge", "4", "2");
  EXPECT_THAT(run().out, HasSubstr("Best start   none"));
}

TEST_F(RunCommand, WithJsonPrintsTheResultFile) {
  const Outcome outcome = run({"--json"});
  EXPECT_EQ(outcome.out, folder_.read("out/result.json"));
}

TEST_F(RunCommand, NamesTheFolderAfterTheUnit) {
  folder_.write("units/first try.json", folder_.read("unit.json"));
  folder_.write("bare", folder_.read("unit.json"));

  EXPECT_THAT(run_to_end(burro({"run", "units/first try.json", "--device", "host"})), exits(0));
  EXPECT_THAT(run_to_end(burro({"run", "bare", "--device", "host"})), exits(0));

  EXPECT_TRUE(folder_.has("first try/result.json"));
  EXPECT_TRUE(folder_.has("bare.out/result.json"));
}

TEST_F(RunCommand, TakesTheNameOfABoincUnitInPlaceOfAFile) {
  const Command command = burro({"run", "solo_collatz_1_1000", "--device", "host"});

  EXPECT_THAT(run_to_end(command), exits(0, "Unit: solo_collatz_1_1000"));
  EXPECT_EQ(folder_.read("solo_collatz_1_1000/result.json"), unbroken_result("host"));
  EXPECT_THAT(run_to_end(command), exits(0, "finished already"));
}

TEST_F(RunCommand, OnAFinishedFolderOnlyPrintsTheSummary) {
  const Outcome first = run();
  const auto written = last_write_time(folder_ / "out/result.json");

  const Outcome second = run_to_end(burro_run("no such device"));

  EXPECT_THAT(second, exits(0, "finished already"));
  EXPECT_EQ(second.out, first.out);
  EXPECT_EQ(last_write_time(folder_ / "out/result.json"), written);
}

TEST_F(RunCommand, OverwritesAnotherUnitsWorkOnlyWithFresh) {
  ASSERT_THAT(run(), exits(0));
  const std::string checkpoint = folder_.read("out/checkpoint");
  write_unit("delay", "1", "1001");

  EXPECT_THAT(run(), exits(2, "is the result of another unit. Choose another folder with --out, or add --fresh"));
  remove(folder_ / "out/result.json");
  EXPECT_THAT(run(), exits(2, "belongs to another unit. Choose another folder with --out, or add --fresh"));
  EXPECT_EQ(folder_.read("out/checkpoint"), checkpoint);

  EXPECT_THAT(run({"--fresh"}), exits(0));
  EXPECT_EQ(folder_.read("out/result.json"), unbroken_result("host"));
}

TEST_F(RunCommand, WithFreshAndAMistypedDeviceDestroysNothing) {
  ASSERT_THAT(run(), exits(0));
  EXPECT_THAT(run_to_end(burro_run("no such device", {"--fresh"})), exits(2, "no device matches"));
  EXPECT_THAT(folder_.list("out"), testing::IsSupersetOf({"checkpoint", "result.json"}));
}

TEST_F(RunCommand, SaysHowToMendADamagedResult) {
  const std::string whole = run({"--json"}).out;
  folder_.write("out/result.json", whole.substr(0, whole.size() / 2));
  EXPECT_THAT(run(), exits(2, "is damaged, or is no result. Remove it"));

  remove(folder_ / "out/result.json");

  EXPECT_THAT(run(), exits(0, "Resuming at 1001"));
  EXPECT_EQ(folder_.read("out/result.json"), whole);
}

TEST_F(RunCommand, TellsANewerResultFromThatOfAnotherUnit) {
  folder_.write("out/result.json", R"({"format": 2})");
  EXPECT_THAT(run(), exits(2, "has format 2, and this version of Burro reads format 1"));
}

TEST_F(RunCommand, RefusesAFolderThatAnotherRunIsUsing) {
  write_unit("delay", "1", "2^56");
  ChildProcess first{burro_run("host")};
  first.wait_for_log("Unit:");

  EXPECT_THAT(run(), exits(2, "another run is using out"));
  EXPECT_THAT(run({"--fresh"}), exits(2, "another run is using out"));
  EXPECT_FALSE(first.has_ended());
}

TEST_F(RunCommand, ExitsWithTwoOnBadInputAndCreatesNothing) {
  EXPECT_THAT(run({"--checkpoint-every", "-1"}), exits(2, "is not a number of seconds"));
  EXPECT_THAT(run({"--checkpoint-every", "nan"}), exits(2, "is not a number of seconds"));
  EXPECT_THAT(run({"--fast"}), exits(2, "--fast"));
  EXPECT_THAT(run_to_end(burro({})), exits(2, "Usage:"));
  EXPECT_THAT(run_to_end(burro({"run"})), exits(2, "unit is required"));
  EXPECT_THAT(run_to_end(burro({"run", "gone.json"})), exits(2, "burro: gone.json: No such file"));
  write_unit("delay", "0", "5");
  EXPECT_THAT(run(), exits(2, R"(burro: unit.json: "start" must be at least 1)"));
  EXPECT_THAT(folder_.list(), ElementsAre("unit.json"));
}

TEST_F(RunCommand, FindsAFullDiskBeforeItWorks) {
  write_unit("delay", "1", "2^56");
  folder_.fill_disk_for("out/result.json");
  EXPECT_THAT(run(), exits(3, "cannot write out/result.json: No space left on device"));
}

TEST_F(RunCommand, ExitsWithThreeWhenACheckpointCannotBeWritten) {
  folder_.fill_disk_for("out/checkpoint");
  EXPECT_THAT(run(), exits(3, "cannot write out/checkpoint: No space left on device"));
}

TEST_F(RunCommand, ExitsWithThreeWhenItsAnswerCannotBePrinted) {
  for (const Words& options : {Words{}, Words{"--json"}}) {
    Command command = burro_run("host", options);
    command.words.insert(command.words.begin(), {"sh", "-c", R"(exec "$@" >/dev/full)", "sh"});
    EXPECT_THAT(run_to_end(command), exits(3, "stdout: No space left on device"));
  }
}

TEST_F(RunCommand, LogsAllThatABugReportNeeds) {
  const Outcome outcome = run_to_end(burro_run(test_device_name()));

  ASSERT_THAT(outcome, exits(0));
  for (const char* field : {"Burro [0-9]+\\.[0-9]+",
                            "Platform: \\w",
                            "Device [0-9]+: \\w",
                            "Vendor: \\w",
                            "type: [CG]PU",
                            "driver version: \\w",
                            "OpenCL version: OpenCL [1-9]",
                            "address bits: (32|64)",
                            "clock: [0-9]+ MHz",
                            "Compute units: [1-9]",
                            "Global memory: [1-9]",
                            "largest buffer: [1-9]",
                            "local memory: [1-9]",
                            "constant buffer: [1-9]",
                            "alignment: [1-9]",
                            "Work-item dimensions: 3",
                            "work-item sizes: [0-9]+ x [0-9]+ x",
                            "device work-group limit: [1-9]",
                            "Kernel \\w+: work-group limit [1-9]",
                            "Unit: unit.json",
                            "Start: 1\n",
                            "Stop: +1001\n"}) {
    EXPECT_THAT(outcome.err, ContainsRegex(field));
  }
  EXPECT_THAT(outcome.err, Not(HasSubstr("Resuming")));
}

TEST_F(RunCommand, DrawsABarOnATerminal) {
  write_unit("delay", "1", "2^56");
  environment_ = {"TERM=xterm", "SHELL=/bin/sh", "BURRO=" + built_file("burro").string()};
  folder_.write("screen", "");
  // script lends the command a terminal. When it is killed the terminal hangs up, which stops the run.
  ChildProcess terminal{{.words = {"script", "-qfc", R"(exec "$BURRO" run unit.json --device host)", "screen"},
                         .folder = folder_.path(),
                         .environment = environment_}};

  terminal.wait_until([&] { return folder_.read("screen").find(" left") != std::string::npos; });

  EXPECT_THAT(folder_.read("screen"),
              ContainsRegex("\r\\[\\.+\\] +0\\.0% +[0-9.e]+ numbers/s +[0-9]+ d [0-9]+ h left"));
  terminal.send_signal(SIGTERM);
  terminal.wait();
}

TEST_F(RunCommand, IsExplainedByHelp) {
  const Outcome outcome = run_to_end(burro({"run", "--help"}));

  EXPECT_THAT(outcome, exits(0));
  for (const char* option : {"--out DIR", "--device DEVICE", "--checkpoint-every SECONDS", "--fresh", "--json"}) {
    EXPECT_THAT(outcome.out, HasSubstr(option));
  }
  EXPECT_THAT(run_to_end(burro({"--version"})).out, testing::StartsWith("Burro "));
}

}  // namespace
}  // namespace burro::test
