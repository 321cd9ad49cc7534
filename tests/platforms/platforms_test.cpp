// The three portable archives, under Wine and QEMU. `./dev test --platforms` makes them first.
#include <fmt/core.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <regex>

#include "support/version.h"
#include "tests/harness/paths.h"
#include "tests/harness/training_fixture.h"
#include "workunits/data/formats/picture.h"

namespace burro::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class PlatformTest : public TrainingProgramTest {
 protected:
  // Unpacks the archive with this ending. `emulator` is what comes before the program on a command line.
  void use_package(const std::string& ending, const std::string& program, Words emulator) {
    const fs::path package = built_file(fmt::format("../packages/burro-{}-{}", program_version(), ending));
    if (!exists(package))
      GTEST_SKIP() << package << " is missing; `./dev test --platforms` needs micromamba to make it";
    ASSERT_THAT(run_to_end({{"cmake", "-E", "tar", "xf", package}, unpacked_.path()}), exits(0));
    program_ = fs::directory_iterator { unpacked_.path() } -> path() / "bin" / program;
    emulator_ = std::move(emulator);
  }

  [[nodiscard]] Command emulated(const Words& arguments) const {
    Command command = burro(arguments);
    command.words.front() = program_;
    command.words.insert(command.words.begin(), emulator_.begin(), emulator_.end());
    return command;
  }

  // The checkpoints and results in tests/formats were written on Linux, by the release.
  void expect_released_formats(const Words& options, const std::string& logged) const {
    for (const std::string name : {"delay_1", "converge_1", "glide_1", "verify_1", "train_3", "train_2", "train_1",
                                   "train_images_1", "train_text_1", "train_table_1", "train_leg_1", "train_round_1"}) {
      SCOPED_TRACE(name);
      remove_all(folder_ / name);
      copy(source_file("tests/formats/" + name), folder_ / name);
      folder_.write(name + "/out/checkpoint", folder_.read(name + "/checkpoint"));
      Words words{"run", name + "/unit.json", "--out", name + "/out", "--json"};
      words.insert(words.end(), options.begin(), options.end());
      const Outcome outcome = run_to_end(emulated(words));
      EXPECT_THAT(outcome, AllOf(exits(0, "Resuming at"), exits(0, logged)));
      EXPECT_EQ(outcome.out, folder_.read(name + "/result.json"));
      for (const char* file : {"/result.json", "/model.safetensors"}) {
        EXPECT_TRUE(!folder_.has(name + file) || folder_.read(name + "/out" + file) == folder_.read(name + file))
            << file;
      }
    }
  }

  // The scale lifts these subnormal values above the floor, unless they are read as zeros.
  void expect_subnormals_as_on_linux() const {
    folder_.write("tiny.csv", "a,b,label\n1e-39,1e-30,0\n9e-39,2e-30,1\n-5e-39,-1e-30,0\n");
    folder_.write("tiny.json",
                  R"({"kind": "train", "data": {"x": "tiny.csv", "scale": 1e30}, "net": "2n", "epochs": 2})");
    const Words words{"run", "tiny.json", "--device", "cpu", "--fresh", "--json"};
    EXPECT_EQ(run_to_end(emulated(words)).out, answer_of(words));
  }

  void expect_only_old_glibc() const {
    const std::string headers = run_to_end({{"readelf", "--dynamic", "--version-info", program_}}).out;
    ASSERT_THAT(headers, HasSubstr("libc.so.6"));
    EXPECT_THAT(headers, Not(testing::ContainsRegex("GLIBC_2\\.(1[89]|[2-9][0-9])|RPATH|RUNPATH")));
    EXPECT_FALSE(std::regex_search(headers, std::regex{R"(library: \[(?!ld-linux|lib(c|m|dl|rt|pthread)\.so))"}))
        << headers;
  }

  // QEMU's words for running a program on the libraries of the compiler's own glibc 2.17.
  static Words in_sysroot(const std::string& target, const std::string& processor, const std::string& model) {
    const fs::path sysroot =
        built_file(fmt::format("../portable/{}-compilers/{}-conda-linux-gnu/sysroot", target, processor));
    return {"qemu-" + processor, "-cpu", model, "-L", sysroot, "-E", "LD_LIBRARY_PATH=/lib64"};
  }

  TemporaryFolder unpacked_;
  fs::path program_;
  Words emulator_;
};

struct OldLinuxPlatform : PlatformTest {
  void SetUp() override { use_package("linux-x86_64.tar.gz", "burro", in_sysroot("linux", "x86_64", "core2duo")); }
};

TEST_F(OldLinuxPlatform, GivesTheReleasedBytesOnGlibc217AndAProcessorWithoutFma) {
  expect_only_old_glibc();
  expect_released_formats({"--device", "cpu"}, "Device: cpu (sse2");
  expect_released_formats({"--device", "host"}, "Device: host");
  expect_subnormals_as_on_linux();
}

TEST_F(OldLinuxPlatform, FindsOpenClWhereThereIsOne) {
  emulator_ = {};
  expect_released_formats({"--device", "pocl"}, "Platform: Portable");
}

TEST_F(OldLinuxPlatform, BringsAServerProgramThatPublishesIt) {
  folder_.write("config.xml", "<boinc/>");
  folder_.write("bin/create_work", "");
  EXPECT_THAT(run_to_end({{program_.parent_path() / "burro-project", "install"}, folder_.path()}), exits(0));
  EXPECT_THAT(folder_.list("apps/burro_train/1.00/x86_64-pc-linux-gnu__burro_cpu_glibc217"), testing::SizeIs(2));
}

// Of the system's packages, the environment needs only NumPy.
TEST_F(OldLinuxPlatform, HasAWheelThatTrainsAndSearchesInAFreshEnvironment) {
  const auto output_of = [&](const Words& words) {
    const Outcome outcome = run_to_end({words, folder_.path()});
    EXPECT_THAT(outcome, exits(0));
    return outcome.out;
  };
  output_of({"/usr/bin/python3", "-m", "venv", "--system-site-packages", "env"});
  output_of({folder_ / "env/bin/pip", "install", "--no-index", "--find-links", built_file("../packages"), "burro"});
  EXPECT_THAT(output_of({folder_ / "env/bin/burro", "--version"}), HasSubstr(std::string{program_version()}));
  EXPECT_EQ(output_of({folder_ / "env/bin/python", "-c", R"(import burro, numpy
x = numpy.linspace(-1, 1, 64)[:, None]
print(burro.train("2n", x, x[:, 0] > 0, epochs=20, batch=8, optimizer={"rate": 1}, device="cpu").predict(x[::63]))
print(burro.search("delay", start=1, count=30, device="cpu")["best"]["start"]))"}),
            "[0 1]\n27\n");
}

struct ArmPlatform : PlatformTest {
  void SetUp() override {
    use_package("linux-aarch64.tar.gz", "burro", in_sysroot("linux-arm64", "aarch64", "cortex-a53"));
  }
};

TEST_F(ArmPlatform, GivesTheReleasedBytesAndSaysWhatAGpuLacks) {
  expect_only_old_glibc();
  expect_released_formats({}, "libOpenCL.so.1 is missing");
  expect_released_formats({"--device", "host"}, "Device: host");
  expect_subnormals_as_on_linux();
  EXPECT_THAT(run_to_end(emulated({"selftest"})).out, AllOf(HasSubstr("cpu (neon"), HasSubstr("passes")));
}

struct WindowsPlatform : PlatformTest {
  void SetUp() override {
    use_package("windows-x86_64.zip", "burro.exe", {"wine"});
    environment_ = {"WINEPREFIX=" + weakly_canonical(built_file("../portable/wine")).string(), "WINEDEBUG=-all",
                    "LC_ALL=C.UTF-8"};
  }
};

TEST_F(WindowsPlatform, ResumesEveryReleasedFormatWithPocl) {
  expect_released_formats({"--device", "pocl"}, "Platform: Portable");
}

TEST_F(WindowsPlatform, ResumesEveryReleasedFormatWithoutOpenCl) {
  environment_.emplace_back("WINEDLLOVERRIDES=opencl=d");
  expect_released_formats({}, "OpenCL.dll is missing");
  expect_released_formats({"--device", "cpu:sse2"}, "Device: cpu (sse2");
  expect_released_formats({"--device", "host"}, "Device: host");
  expect_subnormals_as_on_linux();
  EXPECT_THAT(run_to_end(emulated({"devices"})), exits(3, "comes with the graphics driver"));
}

TEST_F(WindowsPlatform, ImportsOnlyWindowsOwnLibrariesAndItsFineClockAndTimer) {
  const std::string objdump = built_file("../portable/windows-compilers/bin/x86_64-w64-mingw32-objdump");
  const std::string headers = run_to_end({{objdump, "-p", program_}}).out;
  ASSERT_THAT(headers, HasSubstr("DLL Name: KERNEL32.dll"));
  EXPECT_THAT(headers, AllOf(HasSubstr("QueryPerformanceCounter"), HasSubstr("CreateWaitableTimerEx")));
  EXPECT_FALSE(std::regex_search(headers, std::regex{"DLL Name: (?!KERNEL32|api-ms-win-crt-)"}));
}

TEST_F(WindowsPlatform, ImportsTrainsAndPredictsUnderNamesInAnyScriptAsLinuxDoes) {
  for (unsigned i = 0; i < 20; ++i) {
    const std::vector<std::uint8_t> pixels(64, static_cast<std::uint8_t>(i % 2 * 200 + i));
    folder_.write(fmt::format("фото 写真/{}/é{}.png", i % 2 == 0 ? "猫" : "σκύλος", i), png_bytes(pixels, {1, 8, 8}));
  }
  const std::vector<Words> commands{{"import", "фото 写真", "--out", "données"},
                                    {"run", "données/unit.json", "--out", "結果", "--device", "cpu", "--json"},
                                    {"predict", "結果", "фото 写真/猫/é0.png", "--device", "cpu"},
                                    {"show", "結果", "--torch"},
                                    {"check", "結果", "--json"}};
  Words answers;
  for (const Words& words : commands) answers.push_back(answer_of(words));
  for (const char* name : {"données", "結果"}) remove_all(folder_ / name);
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const Outcome outcome = run_to_end(emulated(commands[i]));
    ASSERT_THAT(outcome, exits(0));
    EXPECT_TRUE(i == 0 || outcome.out == answers[i]) << outcome.out << answers[i];  // import prints paths
  }
}

TEST_F(WindowsPlatform, LocksItsFolderAndSavesOnCtrlCAndSurvivesAKill) {
  write_unit("converge", "2^71", "3e10");
  const Command run = emulated({"run", "unit.json", "--out", "out", "--device", "cpu:1", "--checkpoint-every", "0.2"});
  ChildProcess first{run};
  first.wait_until([&] { return folder_.has("out/checkpoint"); });
  EXPECT_THAT(run_to_end(run), exits(2, "another run is using"));
  first.send_signal(SIGINT);
  EXPECT_THAT(first.wait(), exits(130, "with a checkpoint"));
  ChildProcess second{run};
  second.wait_for_log("Resuming at");
  second.send_signal(SIGKILL);
  second.wait();
  EXPECT_THAT(run_to_end(run), exits(0, "Resuming at"));
  EXPECT_EQ(folder_.read("out/result.json"), unbroken_result("cpu"));
  EXPECT_FALSE(folder_.has("out/burro.lock"));
}

TEST_F(WindowsPlatform, WaitsForAScannerThatHoldsACheckpoint) {
  write_unit("converge", "2^71", "1e10");
  create_directory(folder_ / "out");
  Command scan = emulated({"out/checkpoint"});
  scan.words.at(1) = built_file("../portable/windows/bin/scanner.exe");
  ChildProcess scanner{scan};
  scanner.wait_for_log("Watching");
  EXPECT_THAT(
      run_to_end(emulated({"run", "unit.json", "--out", "out", "--device", "cpu:1", "--checkpoint-every", "0"})),
      exits(0));
  EXPECT_THAT(scanner.wait(), exits(0, "Held it"));
  EXPECT_EQ(folder_.read("out/result.json"), unbroken_result("cpu"));
}

// The client writes its paths in the ANSI code page, and its lines with CRLF. In code page 932, the second byte of 表
// is a backslash.
TEST_F(WindowsPlatform, RunsATaskInADataFolderWithAnyName) {
  write_unit("converge", "2^71", "1e7");
  const std::string expected = unbroken_result("cpu");
  for (const auto& [name, ansi] : {std::pair{"Données",
                                             "Donn\xE9"
                                             "es"},
                                   {"Данные", "\xC4\xE0\xED\xED\xFB\xE5"},
                                   {"表", "\x95\x5C"}}) {
    const std::string slot = fmt::format("{}/slots/0/", name);
    std::string above = folder_.path().string();
    std::ranges::replace(above, '/', '\\');
    folder_.write(fmt::format("{}/projects/p/in", name), folder_.read("unit.json"));
    folder_.write(slot + "unit.json", "<soft_link>../../projects/p/in</soft_link>\r\n");
    folder_.write(slot + "result.json", "<soft_link>../../projects/p/out_r17_0</soft_link>\r\n");
    folder_.write(slot + "init_data.xml",
                  fmt::format("<app_init_data>\r\n<project_dir>Z:{0}\\{1}/projects/p</project_dir>\r\n"
                              "<boinc_dir>Z:{0}\\{1}</boinc_dir>\r\n<ncpus>1.000000</ncpus>\r\n</app_init_data>\r\n",
                              above, ansi));
    Command task = emulated({});
    task.folder /= slot;
    ASSERT_THAT(run_to_end(task), exits(0)) << name;
    EXPECT_EQ(folder_.read(fmt::format("{}/projects/p/out_r17_0", name)), expected);
    EXPECT_TRUE(folder_.has(fmt::format("{}/projects/p/burro_cache", name)));
    EXPECT_THAT(folder_.read(slot + "stderr.txt"), AllOf(HasSubstr("Best find"), Not(HasSubstr("_r17_"))));
  }
}

TEST_F(WindowsPlatform, InstallsItselfAndAgainOverItself) {
  create_directories(folder_ / "projects/p");
  for (int repeat = 0; repeat < 2; ++repeat) {
    const Outcome outcome = run_to_end(emulated({"install", R"(projects\p)"}));
    EXPECT_THAT(outcome, exits(0));
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("BOINC Manager"), Not(HasSubstr("sudo"))));
    program_ = folder_ / "projects/p/burro.exe";
  }
  EXPECT_THAT(folder_.read("projects/p/app_info.xml"), HasSubstr("<file_name>burro.exe</file_name>"));
  EXPECT_THAT(folder_.list("projects/p"),
              testing::ElementsAre("app_config.xml", "app_info.xml", "burro.exe", "burro_cache"));
}

}  // namespace
}  // namespace burro::test
