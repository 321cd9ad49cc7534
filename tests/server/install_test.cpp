// `burro-project install`, in a folder that BOINC's make_project seems to have made.
#include <boost/algorithm/string/replace.hpp>
#include <fstream>

#include "tests/server/project_fixture.h"

namespace burro::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

class ServerInstall : public ProjectTest {
 protected:
  ServerInstall() {
    environment_.push_back("MYSQL_UNIX_PORT=" + (folder_ / "no-database").string());
    make_boinc_folder();
    project({"install", "."});
  }
};

TEST_F(ServerInstall, InstallingAgainChangesNothingAndANewProgramGetsANewVersion) {
  fs::permissions(folder_ / "config.xml", fs::perms{0640});
  const std::string config = folder_.read("config.xml");
  project({"install", "."});
  EXPECT_EQ(folder_.read("config.xml"), config);
  EXPECT_THAT(values_in("config.xml", "//daemon/cmd"), SizeIs(1 + 2 * 6 + 3));
  EXPECT_THAT(values_in("project.xml", "//app/name"),
              testing::ElementsAre("other", "burro_collatz", "burro_train", "burro_collatz_gpu", "burro_train_gpu",
                                   "burro_collatz_cpu", "burro_train_cpu"));
  EXPECT_THAT(values_in("download/burro_app_info.xml", "//app/name"), SizeIs(6));
  ASSERT_THAT(folder_.list("apps/burro_train"), testing::ElementsAre("1.00"));
  ASSERT_THAT(folder_.list("apps/burro_train/1.00"), SizeIs(values_in("plan_class_spec.xml", "//name").size()));

  folder_.write("apps/burro_train/1.00/" + folder_.list("apps/burro_train/1.00").front() + "/version.xml", "older");
  folder_.write("config.xml", "<boinc><config/></boinc>");
  project({"install", "."});
  EXPECT_THAT(folder_.list("apps/burro_collatz"), testing::ElementsAre("1.00", "1.01"));
  EXPECT_EQ(fs::status(folder_ / "config.xml").permissions(), fs::perms{0640});
}

TEST_F(ServerInstall, EachPackageIsPublishedForItsPlatformInPlanClassesOfItsOwn) {
  make_package("w.zip", "windows_x86_64", "burro.exe");
  make_package("a.tar.gz", "aarch64-unknown-linux-gnu", "burro");
  make_package("x.tar.gz", "x86_64-pc-linux-gnu", "burro");
  make_package("odd.tar.gz", "../vax", "burro");
  for (const char* wrong : {"odd.tar.gz", "config.xml", "gone.zip"}) {
    EXPECT_THAT(run_to_end(project_command({"install", "--package", "w.zip", "--package", wrong})), exits(2, wrong));
  }
  ASSERT_THAT(folder_.list("apps/burro_train/1.00"), SizeIs(5));

  for (int repeat = 0; repeat < 2; ++repeat) {
    project({"install", ".", "--package", "w.zip", "--package", "a.tar.gz", "--package", "x.tar.gz"});
  }
  ASSERT_THAT(folder_.list("apps/burro_train"), testing::ElementsAre("1.00", "1.01"));
  EXPECT_THAT(folder_.list("apps/burro_train/1.01"), SizeIs(3 * 5));
  for (const auto& [version, package] : {std::pair{"windows_x86_64__burro_opencl_amd_windows", "w.zip"},
                                         {"aarch64-unknown-linux-gnu__burro_cpu_glibc217", "a.tar.gz"},
                                         {"x86_64-pc-linux-gnu__burro_opencl_nvidia_glibc217", "x.tar.gz"}}) {
    const std::string place = "apps/burro_collatz/1.01/" + std::string{version} + "/";
    const std::string program = values_in(place + "version.xml", "//file[main_program]/physical_name").at(0);
    EXPECT_EQ(folder_.read(place + program), "the program in " + std::string{package});
    EXPECT_EQ(program.ends_with(".exe"), place.find("windows") != std::string::npos);
  }
  EXPECT_THAT(values_in("plan_class_spec.xml", "//plan_class[min_libc_version=217]/name"), SizeIs(5));
  EXPECT_THAT(values_in("project.xml", "//platform/name"), SizeIs(3));

  const Words patterns = values_in("plan_class_spec.xml", "//plan_class[not(min_libc_version)]/os_regex");
  ASSERT_THAT(patterns, SizeIs(5));
  EXPECT_THAT("Professional x64 Edition, (10.00.19045.00)", testing::ContainsRegex(patterns.front()));
  EXPECT_THAT("Core x64 Edition, (10.00.26100.00)", testing::ContainsRegex(patterns.front()));
  EXPECT_THAT("Server Standard x64 Edition, (10.00.17763.00)", Not(testing::ContainsRegex(patterns.front())));
  EXPECT_THAT("Ultimate x64 Edition, Service Pack 1, (06.01.7601.00)", Not(testing::ContainsRegex(patterns.front())));
}

TEST_F(ServerInstall, NoVolunteerGetsTwoCopiesOfOneUnit) {
  EXPECT_THAT(values_in("config.xml", "/boinc/config/one_result_per_user_per_wu"), testing::ElementsAre("1"));
}

// A client that has been restarted no longer reports its CPU's OpenCL driver.
TEST_F(ServerInstall, OnlyGpusAreAskedForOpenCl) {
  EXPECT_THAT(values_in("plan_class_spec.xml", "//plan_class[not(opencl)]/name"),
              testing::ElementsAre("burro_cpu", "burro_cpu_mt"));
}

TEST_F(ServerInstall, AVersionRunsInASlotAsTheClientLaysItOut) {
  const std::string version = "apps/burro_collatz/1.00/" + folder_.list("apps/burro_collatz/1.00").front() + "/";
  const Words physical = values_in(version + "version.xml", "//file[copy_file]/physical_name");
  const Words logical = values_in(version + "version.xml", "//file[copy_file]/logical_name");
  for (std::size_t i = 0; i < physical.size(); ++i) {
    fs::create_directories((folder_ / "slot" / logical.at(i)).parent_path());
    fs::copy(folder_ / version / physical[i], folder_ / "slot" / logical[i]);
  }
  write_unit("delay", "1", "100");
  folder_.write("slot/unit.json", folder_.read("unit.json"));
  const std::string launcher = values_in(version + "version.xml", "//file[main_program]/physical_name").at(0);
  const std::ofstream held_by_another_task{folder_ / "slot/burro", std::ios::app};
  EXPECT_THAT(run_to_end({{folder_ / version / launcher}, folder_ / "slot", {"OCL_ICD_VENDORS=none"}}), exits(0));
  EXPECT_EQ(folder_.read("slot/result.json"), unbroken_result("host"));
}

TEST_F(ServerInstall, KeepsEveryByteThatIsNotItsOwn) {
  const std::string head =
      "<?xml version='1.0'?>\r\n<!-- closed -- for now -->\r\n<boinc>\r\n\t<config >\r\n"
      "\t\t<disable_account_creation/> <no_web_account_creation />\r\n\t\t<db_passwd>a&b\xE9</db_passwd><x></x>\r\n"
      "\t\t<max_wus_in_progress> 7 </max_wus_in_progress>\r\n\t\t<one_result_per_user_per_wu/>";
  const std::string middle =
      "\r\n\t</config>\r\n\r\n\t<daemons>\r\n\t\t<daemon><cmd>feeder --allapps --random_order</cmd></daemon>";
  const std::string tail = "\r\n\t</daemons>\r\n</boinc>\r\n";
  folder_.write("config.xml", head + middle + tail);
  project({"install", "."});
  const std::string config = folder_.read("config.xml");
  EXPECT_THAT(config, testing::StartsWith(head + "\r\n\t\t<max_wus_in_progress_gpu>"));
  EXPECT_THAT(config, HasSubstr(middle + "\r\n\t\t<daemon>\r\n"));
  EXPECT_THAT(config, testing::EndsWith("</daemon>" + tail));
}

TEST_F(ServerInstall, LimitsEachHostAndSharesTheFeedersSlots) {
  EXPECT_THAT(values_in("config.xml", "//max_wus_in_progress | //max_wus_in_progress_gpu | //resend_lost_results"),
              SizeIs(3));
  EXPECT_EQ(values_in("config.xml", "//daemon/cmd").at(0), "feeder -d 3 --allapps --priority_order_create_time");
}

TEST_F(ServerInstall, AnEarlierPlanClassKeepsItsLimitsAndLearnsThePreferenceForThreads) {
  folder_.write(
      "plan_class_spec.xml",
      "<plan_classes><plan_class><name>burro_cpu</name><avg_ncpus>0.9</avg_ncpus></plan_class></plan_classes>");
  project({"install", "."});
  EXPECT_THAT(values_in("plan_class_spec.xml", "//plan_class[name='burro_cpu']/*"),
              ElementsAre("burro_cpu", "0.9", "cpu_threads", "^1$", "1"));
}

TEST_F(ServerInstall, RefusesAServerFromBeforeOnePointSix) {
  const auto install_on = [&](const std::string& version, const std::string& validator) {
    folder_.write("html/inc/server_version.inc", "<?php\n$server_version = array(" + version + ");\n");
    folder_.write("bin/script_validator", "\177ELF " + validator);
    return run_to_end(project_command({"install"}));
  };
  EXPECT_THAT(install_on("1, 4, 4", "init script return transient error"), exits(2, "server 1.4, and Burro needs 1.6"));
  EXPECT_THAT(install_on("1, 1, 0", "init script failed"), exits(2, "from before 1.6"));
  EXPECT_THAT(install_on("1, 1, 0", "init script return transient error"), exits(0));
}

TEST_F(ServerInstall, OffersAnAppForLargeGpusOnceACampaignNeedsItAndKeepsToTenApps) {
  write_training_unit(1, "'net': '9000n-9000n-3n'");
  write_campaign("sweep.json", "'kind': 'sweep', 'unit': 'unit.json', 'run_on': 'gpu'");
  project({"add", "sweep.json"});
  project({"install", "."});
  const std::string app = values_in("project.xml", "//app/name[starts-with(., 'burro_train_gpu')]").back();
  ASSERT_THAT(app, testing::MatchesRegex("burro_train_gpu[0-9]+"));
  const int gigabytes = std::stoi(app.substr(app.find("gpu") + 3));
  ASSERT_THAT(folder_.list("apps/" + app + "/1.00"), SizeIs(3));
  EXPECT_THAT(values_in("plan_class_spec.xml", "//plan_class[contains(name, 'nvidia')]/min_gpu_ram_mb"),
              ElementsAre("768", std::to_string(896 * gigabytes)));

  std::string others;
  for (int i = 0; i < 6; ++i) others += fmt::format("<app><name>other{}</name></app>", i);
  folder_.write("project.xml", "<boinc>" + others + "</boinc>");
  EXPECT_THAT(project({"install", "."}), HasSubstr("left out: burro_train_gpu, burro_collatz_cpu, burro_train_cpu."));
  EXPECT_THAT(values_in("project.xml", "//app/name"), testing::AllOf(SizeIs(10), testing::Contains(app)));
}

}  // namespace
}  // namespace burro::test
