// `burro install`, and the packages that bring the program to a volunteer.
#include <sys/stat.h>
#include <unistd.h>

#include <pugixml.hpp>
#include <regex>

#include "tests/harness/paths.h"
#include "tests/harness/program_fixture.h"

namespace burro::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::string_view kInfo = "projects/p/app_info.xml";
constexpr std::string_view kConfig = "projects/p/app_config.xml";

class Install : public ProgramTest {
 protected:
  Install() { fs::create_directories(folder_ / "projects/p"); }

  [[nodiscard]] Outcome install(const std::string& where = "projects/p") const {
    return run_to_end(burro({"install", where}));
  }

  [[nodiscard]] Words texts(std::string_view file, const char* xpath) const {
    pugi::xml_document document;
    EXPECT_EQ(document.load_string(folder_.read(file).c_str()).status, pugi::status_ok);
    Words found;
    for (const pugi::xpath_node match : document.select_nodes(xpath)) found.emplace_back(match.node().child_value());
    return found;
  }

  // The program must run the example unit to the bytes of the one that was built.
  void expect_to_work(const fs::path& program, const fs::path& example) const {
    folder_.write("unit.json", folder_.read(example));
    EXPECT_THAT(run_to_end({.words = {program, "run", example, "--out", "out"}, .folder = folder_.path()}), exits(0));
    EXPECT_EQ(folder_.read("out/result.json"), unbroken_result("pocl"));
  }

  // Only glibc may come from the system, or a library of which the program holds a spare.
  static void expect_self_contained(const fs::path& program, const fs::path& libraries) {
    std::istringstream lines{run_to_end({.words = {"ldd", program}}).out};
    int own = 0;
    for (std::string line; std::getline(lines, line);) {
      std::smatch parts;
      if (!std::regex_search(line, parts, std::regex{R"((\S+) => (.+?)( \(0x.*)?$)"})) continue;
      const std::string name = parts[1];
      if (name == "libc.so.6" || name == "libm.so.6" || fs::exists(libraries / "spare" / name)) continue;
      EXPECT_EQ(fs::weakly_canonical(parts[2].str()), fs::weakly_canonical(libraries / name));
      ++own;
    }
    EXPECT_GT(own, 0);
  }

  [[nodiscard]] fs::path make_package(const std::string& generator, const std::string& ending) const {
    EXPECT_THAT(run_to_end({.words = {"cpack", "--config", built_file("../CPackConfig.cmake"), "-G", generator, "-B",
                                      folder_ / "packages"}}),
                exits(0));
    for (const std::string& name : folder_.list("packages")) {
      if (name.ends_with(ending)) return folder_ / "packages" / name;
    }
    throw std::runtime_error{"cpack made no " + ending};
  }
};

TEST_F(Install, OffersTheCpuAndEachTypeOfGpuOnce) {
  pretend_gpus("NVIDIA Corporation");
  const Outcome outcome = install();
  ASSERT_THAT(outcome, exits(0));
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr(" can reach it"), HasSubstr("attach the client"), HasSubstr("Restart the client")));
  EXPECT_THAT(texts(kInfo, "//app_version/app_name"),
              ElementsAre("burro_collatz", "burro_collatz", "burro_collatz_cpu", "burro_collatz_gpu", "burro_train",
                          "burro_train", "burro_train_cpu", "burro_train_gpu"));
  EXPECT_THAT(texts(kInfo, "//app_version[plan_class='opencl_nvidia' and coproc/type='NVIDIA']/app_name"),
              ElementsAre("burro_collatz", "burro_collatz_gpu", "burro_train", "burro_train_gpu"));
  EXPECT_THAT(texts(kConfig, "//gpu_usage"), AllOf(testing::SizeIs(6), testing::Each("1")));
  EXPECT_THAT(folder_.read(kConfig), AllOf(HasSubstr("<!-- Gentle mode"), HasSubstr("<!-- Tasks per GPU")));
}

TEST_F(Install, CopiesAProgramThatBringsItsLibrariesAndCanInstallOverItself) {
  ASSERT_THAT(install(), exits(0));
  expect_self_contained(folder_ / "projects/p/burro", folder_ / "projects/p/burro_libraries");
  EXPECT_THAT(run_to_end({.words = {"./burro", "install", "."}, .folder = folder_ / "projects/p"}), exits(0));
  expect_self_contained(folder_ / "projects/p/burro", folder_ / "projects/p/burro_libraries");
}

TEST_F(Install, KeepsOtherAppsAndTheVolunteersChangesAndIsSafeToRepeat) {
  folder_.write(kInfo,
                "\xEF\xBB\xBF<!-- mine --flag -->\r\n<app_info><app><name>other</name></app>\r\n"
                "<app_version><app_name>other</app_name><cmdline>-a &lt;b&gt; &amp; c</cmdline></app_version>"
                "<app_version><app_name> burro_collatz </app_name><version_num>7</version_num>"
                "<file_ref><file_name>old</file_name><main_program/></file_ref></app_version></app_info>");
  folder_.write(kConfig,
                "<app_config><project_max_concurrent>3</project_max_concurrent>"
                "<app><name>burro_collatz</name><max_concurrent>2</max_concurrent></app></app_config>");
  ASSERT_THAT(install(), exits(0));
  EXPECT_THAT(texts(kInfo, "//app/name"), testing::UnorderedElementsAre("other", "burro_collatz", "burro_collatz_cpu",
                                                                        "burro_train", "burro_train_cpu"));
  EXPECT_THAT(texts(kInfo, "//cmdline"), ElementsAre("-a <b> & c"));
  EXPECT_THAT(texts(kInfo, "//version_num"), ElementsAre("7", "7", "100", "100"))
      << "the tasks of that version would be discarded";
  EXPECT_THAT(texts(kInfo, "//file_ref[main_program]/file_name"), ElementsAre("burro", "burro", "burro", "burro"));
  EXPECT_THAT(folder_.read(kInfo), testing::StartsWith("<!-- mine --flag -->"));
  EXPECT_THAT(texts(kConfig, "//project_max_concurrent | //max_concurrent"), ElementsAre("3", "2", "2", "0", "0"));

  const std::string both = folder_.read(kInfo) + folder_.read(kConfig);
  ASSERT_THAT(install(), exits(0));
  EXPECT_EQ(folder_.read(kInfo) + folder_.read(kConfig), both);
}

TEST_F(Install, NeitherBringsBackTheCpuVersionNorOverridesTheSettingsOfAppInfo) {
  pretend_gpus("NVIDIA Corporation");
  folder_.write(kInfo,
                "<app_info><app_version><app_name>burro_collatz</app_name><plan_class>opencl_nvidia</plan_class>"
                "<avg_ncpus>0.3</avg_ncpus><coproc><count>0.5</count></coproc></app_version></app_info>");
  ASSERT_THAT(install(), exits(0));
  EXPECT_EQ(texts(kInfo, "//app_version[app_name='burro_collatz']").size(), 1U);
  EXPECT_EQ(texts(kConfig, "//app_version[app_name='burro_collatz']").size(), 1U);
  EXPECT_THAT(texts(kConfig, "//app[name='burro_collatz']/gpu_versions/*"), ElementsAre("0.5", "0.3"));
  EXPECT_THAT(texts(kConfig, "//app[name='burro_collatz_gpu']/gpu_versions/*"), ElementsAre("0.5", "0.3"));
  EXPECT_THAT(texts(kInfo, "//app[name='burro_collatz_cpu']"), ElementsAre());
}

TEST_F(Install, RefusesAFileThatItCannotUnderstandAndChangesNothing) {
  std::string deep;
  for (int i = 0; i < 40; ++i) deep = "<a>" + deep + "</a>";
  const std::vector<std::pair<std::string, std::string>> cases{{"<app_config>\n<app>\n</app_config>", "near line 3"},
                                                               {"<cc_config/>", "no <app_config> element"},
                                                               {deep, "nested more than"},
                                                               {std::string(2 << 20, ' '), "larger than"}};
  for (const auto& [text, cause] : cases) {
    folder_.write(kConfig, text);
    EXPECT_THAT(install(), AllOf(exits(2, std::string{kConfig}), exits(2, cause)));
    EXPECT_THAT(folder_.list("projects/p"), ElementsAre("app_config.xml"));
    EXPECT_EQ(folder_.read(kConfig), text);
  }
}

TEST_F(Install, WantsTheFolderOfOneProject) {
  EXPECT_THAT(install("."), exits(2, "projects/p"));
  EXPECT_THAT(install("projects/"), exits(2, "projects/p"));
  EXPECT_THAT(install("elsewhere"), exits(2, "elsewhere is no folder"));
  fs::create_directory(folder_ / "elsewhere");
  EXPECT_THAT(install("elsewhere").out, HasSubstr("No BOINC client looks in this folder"));
  EXPECT_THAT(install("projects/not_yet_attached/"), exits(0));
  EXPECT_TRUE(folder_.has("projects/not_yet_attached/app_info.xml"));
}

TEST_F(Install, AsRootGivesAllToTheFoldersOwnerAndFindsAGpuThatIsOutOfThatUsersReach) {
  constexpr uid_t kOwner = 65534;
  if (geteuid() != 0 || chown((folder_ / "projects/p").c_str(), kOwner, kOwner) != 0) GTEST_SKIP() << "needs root";
  // The driver is in a folder that only root may read.
  folder_.write("vendors/pocl.icd", "libpocl.so.2");
  fs::permissions(folder_ / "vendors", fs::perms::owner_all);
  environment_.push_back("OCL_ICD_VENDORS=" + (folder_ / "vendors").string());
  pretend_gpus("NVIDIA Corporation");

  const Outcome outcome = install();
  ASSERT_THAT(outcome, exits(0));
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("CANNOT reach it"), HasSubstr("usermod"), HasSubstr("seems to run as root")));
  for (const fs::path& path : fs::recursive_directory_iterator{folder_ / "projects/p"}) {
    struct stat status {};
    stat(path.c_str(), &status);
    EXPECT_EQ(std::pair(status.st_uid, status.st_gid), std::pair(kOwner, kOwner)) << path;
  }
}

TEST_F(Install, RefusesAUserWhoIsNeitherRootNorTheOwnerEvenIfTheFolderIsWritable) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  fs::copy(built_file("burro"), folder_ / "burro");
  for (const char* name : {".", "projects", "projects/p"}) fs::permissions(folder_ / name, fs::perms::all);
  EXPECT_THAT(
      run_to_end({.words = {"setpriv", "--reuid=65534", "./burro", "install", "projects/p"}, .folder = folder_.path()}),
      exits(3, "with sudo"));
  EXPECT_THAT(folder_.list("projects/p"), ElementsAre());
}

using Packages = Install;

TEST_F(Packages, TheArchiveRunsTheExampleWhereverItIsUnpacked) {
  const fs::path root = folder_ / "any where";
  fs::create_directory(root);
  ASSERT_THAT(run_to_end({.words = {"tar", "xf", make_package("TGZ", ".tar.gz"), "--strip-components=1", "-C", root}}),
              exits(0));
  for (const fs::path& program : fs::directory_iterator{root / "bin"})
    expect_self_contained(program, root / "lib/burro");
  expect_to_work(root / "bin/burro", root / "share/burro/examples/collatz.json");
  EXPECT_TRUE(fs::exists(root / "share/doc/burro/libraries/libboinc7.copyright") ||
              fs::exists(root / "share/doc/burro/libraries/libboinc7t64.copyright"));
  EXPECT_TRUE(fs::exists(root / "share/doc/burro/libraries/libcsv3.copyright"));
  EXPECT_TRUE(fs::exists(root / "share/burro/examples/fashion_quick.json"));
}

TEST_F(Packages, TheDebianPackageNamesItsLibrariesAndRunsTheExample) {
  const fs::path package = make_package("DEB", ".deb");
  EXPECT_THAT(run_to_end({.words = {"dpkg-deb", "--field", package, "Depends"}}).out,
              AllOf(HasSubstr("libboinc"), HasSubstr("libcsv")));
  ASSERT_THAT(run_to_end({.words = {"dpkg-deb", "--extract", package, folder_ / "root"}}), exits(0));
  expect_to_work(folder_ / "root/usr/bin/burro", folder_ / "root/usr/share/burro/examples/collatz.json");
}

}  // namespace
}  // namespace burro::test
