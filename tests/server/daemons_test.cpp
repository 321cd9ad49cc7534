// The installer, the feed and the daemons' scripts, called as BOINC calls them.
#include <pugixml.hpp>

#include "server/ledger.h"
#include "support/gzip.h"
#include "tests/server/project_fixture.h"
#include "worker/run/check.h"
#include "workunits/result.h"

namespace burro::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

class Daemons : public ProjectTest {
 protected:
  Daemons() { make_boinc_project(); }

  void add_range(const std::string& more = "") const {
    write_campaign("range.json",
                   "'kind': 'range', 'start': 1, 'count': 3000, 'unit_count': 1000, 'segments': 4" + more);
    project({"add", "range.json"});
  }

  [[nodiscard]] Json units() const { return status("range").at("units"); }

  [[nodiscard]] Words values_in(const std::string& file, const char* query) const {
    pugi::xml_document document;
    EXPECT_TRUE(document.load_string(folder_.read(file).c_str())) << file;
    Words values;
    for (const pugi::xpath_node& found : document.select_nodes(query)) values.emplace_back(found.node().child_value());
    return values;
  }

  // A total that is off by one in a segment and in the sum, as from a guess.
  void forge_totals(const Words& uploads) const {
    Json result = Json::parse(ResultFile{uploads.at(0), kMaxResultBytes}.read());
    for (Json* total : {&result["total_delay"], &result["segments"][2]["total_delay"]}) {
      *total = std::to_string(std::stoll(total->get<std::string>()) + 1);
    }
    folder_.write(uploads.at(0), gzipped(result_text(result.at("unit"), result)));
  }

  void keep_campaigns() const { fs::copy(folder_ / "campaigns", folder_ / "kept", fs::copy_options::recursive); }

  void restore_campaigns() const {
    fs::remove_all(folder_ / "campaigns");
    fs::copy(folder_ / "kept", folder_ / "campaigns", fs::copy_options::recursive);
  }
};

TEST_F(Daemons, InstallingAgainChangesNothingAndANewProgramGetsANewVersion) {
  fs::permissions(folder_ / "config.xml", fs::perms{0640});
  const std::string config = folder_.read("config.xml");
  project({"install", "."});
  EXPECT_EQ(folder_.read("config.xml"), config);
  EXPECT_THAT(values_in("config.xml", "//daemon/cmd"), SizeIs(1 + 6));
  EXPECT_THAT(values_in("project.xml", "//app/name"), testing::ElementsAre("other", "burro_collatz", "burro_train"));
  EXPECT_THAT(values_in("download/burro_app_info.xml", "//app/name"), SizeIs(2));
  ASSERT_THAT(folder_.list("apps/burro_train"), testing::ElementsAre("1.00"));
  ASSERT_THAT(folder_.list("apps/burro_train/1.00"), SizeIs(values_in("plan_class_spec.xml", "//name").size()));

  folder_.write("apps/burro_train/1.00/" + folder_.list("apps/burro_train/1.00").front() + "/version.xml", "older");
  folder_.write("config.xml", "<boinc><config/></boinc>");
  project({"install", "."});
  EXPECT_THAT(folder_.list("apps/burro_collatz"), testing::ElementsAre("1.00", "1.01"));
  EXPECT_EQ(fs::status(folder_ / "config.xml").permissions(), fs::perms{0640});
}

TEST_F(Daemons, EachPackageIsPublishedForItsPlatformInPlanClassesOfItsOwn) {
  const auto pack = [&](const std::string& name, const std::string& platform, const std::string& program) {
    fs::remove_all(folder_ / "burro-1");
    folder_.write("burro-1/share/burro/platform", platform + "\n");
    folder_.write("burro-1/bin/" + program, "the program in " + name);
    const Words format = name.ends_with(".zip") ? Words{"cf", name, "--format=zip"} : Words{"czf", name, "--"};
    ASSERT_THAT(run_to_end({{"cmake", "-E", "tar", format[0], format[1], format[2], "burro-1"}, folder_.path()}),
                exits(0));
  };
  pack("w.zip", "windows_x86_64", "burro.exe");
  pack("a.tar.gz", "aarch64-unknown-linux-gnu", "burro");
  pack("x.tar.gz", "x86_64-pc-linux-gnu", "burro");
  pack("odd.tar.gz", "../vax", "burro");
  for (const char* wrong : {"odd.tar.gz", "config.xml", "gone.zip"}) {
    EXPECT_THAT(run_to_end(project_command({"install", "--package", "w.zip", "--package", wrong})), exits(2, wrong));
  }
  ASSERT_THAT(folder_.list("apps/burro_train/1.00"), SizeIs(4));

  for (int repeat = 0; repeat < 2; ++repeat) {
    project({"install", ".", "--package", "w.zip", "--package", "a.tar.gz", "--package", "x.tar.gz"});
  }
  ASSERT_THAT(folder_.list("apps/burro_train"), testing::ElementsAre("1.00", "1.01"));
  EXPECT_THAT(folder_.list("apps/burro_train/1.01"), SizeIs(3 * 4));
  for (const auto& [version, package] : {std::pair{"windows_x86_64__burro_opencl_amd_windows", "w.zip"},
                                         {"aarch64-unknown-linux-gnu__burro_cpu_glibc217", "a.tar.gz"},
                                         {"x86_64-pc-linux-gnu__burro_opencl_nvidia_glibc217", "x.tar.gz"}}) {
    const std::string place = "apps/burro_collatz/1.01/" + std::string{version} + "/";
    const std::string program = values_in(place + "version.xml", "//file[main_program]/physical_name").at(0);
    EXPECT_EQ(folder_.read(place + program), "the program in " + std::string{package});
    EXPECT_EQ(program.ends_with(".exe"), place.find("windows") != std::string::npos);
  }
  EXPECT_THAT(values_in("plan_class_spec.xml", "//plan_class[min_libc_version=217]/name"), SizeIs(4));
  EXPECT_THAT(values_in("project.xml", "//platform/name"), SizeIs(3));

  const Words patterns = values_in("plan_class_spec.xml", "//plan_class[not(min_libc_version)]/os_regex");
  ASSERT_THAT(patterns, SizeIs(4));
  EXPECT_THAT("Professional x64 Edition, (10.00.19045.00)", testing::ContainsRegex(patterns.front()));
  EXPECT_THAT("Core x64 Edition, (10.00.26100.00)", testing::ContainsRegex(patterns.front()));
  EXPECT_THAT("Server Standard x64 Edition, (10.00.17763.00)", Not(testing::ContainsRegex(patterns.front())));
  EXPECT_THAT("Ultimate x64 Edition, Service Pack 1, (06.01.7601.00)", Not(testing::ContainsRegex(patterns.front())));
}

TEST_F(Daemons, NoVolunteerGetsTwoCopiesOfOneUnit) {
  EXPECT_THAT(values_in("config.xml", "/boinc/config/one_result_per_user_per_wu"), testing::ElementsAre("1"));
}

// A client that has been restarted no longer reports its CPU's OpenCL driver.
TEST_F(Daemons, OnlyGpusAreAskedForOpenCl) {
  EXPECT_THAT(values_in("plan_class_spec.xml", "//plan_class[not(opencl)]/name"), testing::ElementsAre("burro_cpu"));
}

TEST_F(Daemons, AVersionRunsInASlotAsTheClientLaysItOut) {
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
  EXPECT_THAT(run_to_end({{folder_ / version / launcher}, folder_ / "slot", {"OCL_ICD_VENDORS=none"}}), exits(0));
  EXPECT_EQ(folder_.read("slot/result.json"), unbroken_result("host"));
}

TEST_F(Daemons, ARangeKeepsItsQueueFullAndItsFrontierWaitsForAHole) {
  add_range();
  const std::vector<Job> jobs = feed(2);
  ASSERT_THAT(jobs, SizeIs(2));
  EXPECT_THAT(feed(2), SizeIs(0));
  EXPECT_THAT(folder_.read("calls"), HasSubstr("--credit "));
  EXPECT_THAT(folder_.read("input_template"), Not(HasSubstr("@")));
  EXPECT_THAT(values_in("input_template", "//min_quorum"), testing::ElementsAre("2"));

  const Words second = upload(jobs[1]);
  EXPECT_THAT(run_to_end(script("validate", second)), exits(0));
  const Words plain_copy = upload(jobs[1], 1);
  folder_.write(plain_copy[0], ResultFile{plain_copy[0], kMaxResultBytes}.read());
  EXPECT_THAT(run_to_end(script("compare", second, plain_copy)), exits(0));
  assimilate(second);
  EXPECT_EQ(status("range").at("frontier"), "1");

  for (int repeat = 0; repeat < 2; ++repeat) {
    EXPECT_THAT(run_to_end(script("assimilate", {"--error", "2", jobs[0].name, "16", "0"})), exits(0));
  }
  EXPECT_EQ(status("range").at("problems").at(0).at("failures"), 1);
  const std::vector<Job> later = feed(2);
  ASSERT_THAT(later, SizeIs(2));
  EXPECT_EQ(later[0].name, "burro_range_1_2");
  for (const Job& job : {later[0], later[1], jobs[0], jobs[1]}) assimilate(upload(job));
  write_unit("delay", "1", "3000");
  EXPECT_EQ(status("range").at("total_delay"), Json::parse(unbroken_result("host")).at("total_delay"));
  EXPECT_EQ(status("range").at("state"), "finished");
}

TEST_F(Daemons, ForgedAndHostileUploadsAreInvalid) {
  add_range();
  const std::vector<Job> jobs = feed(2);
  const Words honest = upload(jobs[0]);
  const Words forged = upload(jobs[0], 1);
  forge_totals(forged);
  EXPECT_THAT(run_to_end(script("compare", honest, forged)), exits(1, "differ"));

  const std::string packed = folder_.read(honest[0]);
  const std::vector<std::pair<std::string, std::string>> cases{
      {folder_.read(upload(jobs[1])[0]), "another unit"},
      {"", "no result"},
      {packed.substr(0, packed.size() / 2), "cut short"},
      {gzipped(packed), "no result"},
      {gzipped(std::string(20 << 20, ' ')), "longer than the limit"},
      {gzipped(std::string(100'000, '[')), "nested"},
      {R"({"format": 1, "unit": 1e999})", "no result"},
      {ResultFile{honest[0], kMaxResultBytes}.read() + " ", "not laid out"}};
  for (const auto& [bytes, cause] : cases) {
    folder_.write(forged[0], bytes);
    EXPECT_THAT(run_to_end(script("validate", forged)), exits(1, cause));
  }
  EXPECT_THAT(run_to_end(script("validate", {folder_ / "upload/burro_range_3_1_0_r1_0"})), exits(1, "no job"));
  assimilate({folder_ / "upload/stranger_0_r1_0"});
}

TEST_F(Daemons, OurOwnTroubleCondemnsNoUpload) {
  add_range();
  const Words uploads = upload(feed(1).at(0));
  fs::rename(folder_ / "upload", folder_ / "unmounted");
  EXPECT_THAT(run_to_end(script("validate", uploads)), exits(3));
  fs::rename(folder_ / "unmounted", folder_ / "upload");
  fs::rename(folder_ / "campaigns", folder_ / "unmounted");
  EXPECT_THAT(run_to_end(script("validate", uploads)), exits(3));
}

TEST_F(Daemons, AFailedAuditHasTheUnitIssuedAgain) {
  add_range(", 'copies': 1, 'audit_segments': 4");
  const std::vector<Job> jobs = feed(2);
  const Words forged = upload(jobs[1]);
  forge_totals(forged);
  assimilate(upload(jobs[0]));
  assimilate(forged);
  EXPECT_EQ(status("range").at("frontier"), "1");
  EXPECT_THAT(feed(2), SizeIs(0));

  EXPECT_THAT(run_to_end(script("audit", {"--share", "1", "--device", "host"})), exits(0, "its audit failed"));
  assimilate(forged);
  EXPECT_EQ(status("range").at("frontier"), "1001");
  EXPECT_EQ(feed(1).at(0).name, "burro_range_2_2");
}

TEST_F(Daemons, AUnitThatKeepsFailingIsGivenUpUntilResumed) {
  write_campaign("range.json", "'kind': 'range', 'start': 1, 'count': 10, 'unit_count': 10");
  project({"add", "range.json"});
  for (std::vector<Job> jobs; !(jobs = feed(1)).empty() && all_jobs().size() < 9;) {
    EXPECT_THAT(run_to_end(script("assimilate", {"--error", "4", jobs[0].name, "1", "0"})), exits(0));
  }
  EXPECT_THAT(all_jobs(), SizeIs(5));
  EXPECT_THAT(project({"status"}), testing::AllOf(HasSubstr("stuck"), HasSubstr("its copies never agreed")));
  project({"resume", "range"});
  EXPECT_THAT(feed(1), SizeIs(1));
}

TEST_F(Daemons, ALostJobIsMadeAgainAndACancelledCampaignsAreCalledBack) {
  add_range();
  project({"pause", "range"});
  EXPECT_THAT(feed(1), SizeIs(0));
  project({"resume", "range"});
  feed(1);
  server::Ledger ledger{folder_ / "campaigns/campaigns.sqlite"};
  server::UnitRow overdue = ledger.unit(1, 1).value();
  overdue.due = 1;
  ledger.save(overdue);
  EXPECT_EQ(feed(1).at(0).name, "burro_range_1_2");
  project({"cancel", "range"});
  EXPECT_THAT(feed(5), SizeIs(0));
  EXPECT_EQ(folder_.read("cancelled"), "burro_range_1_1\nburro_range_1_2\n");
  EXPECT_EQ(units().at("cancelled"), 1);
}

TEST_F(Daemons, ASweepsDataIsStickyUntilItEnds) {
  write_campaign("sweep.json", "'kind': 'sweep', 'unit': 'unit.json', 'grid': {'net': ['3n', '4n-3n']}");
  project({"add", "sweep.json"});
  const std::vector<Job> jobs = feed(9);
  ASSERT_THAT(jobs, SizeIs(2));
  ASSERT_THAT(jobs[0].files, SizeIs(5));
  EXPECT_THAT(values_in("input_template", "//file_info[sticky]/number"), SizeIs(4));
  const std::string data = "download/" + jobs[0].files[1];
  EXPECT_TRUE(is_gzipped(folder_.read(data)));

  const Words first = upload(jobs[0]);
  const Words second = upload(jobs[1]);
  EXPECT_THAT(run_to_end(script("validate", first)), exits(0));
  EXPECT_THAT(run_to_end(script("validate", {first[0], second[1]})), exits(1, "digest"));
  EXPECT_THAT(run_to_end(script("validate", {first[0]})), exits(1, "needs 2"));
  assimilate(first);
  assimilate(second);
  fs::remove_all(folder_ / "upload");
  feed(9);
  EXPECT_FALSE(folder_.has(data));
  EXPECT_THAT(values_in("config.xml", "//file_delete_regex"), testing::ElementsAre("^burro_sweep_data_"));
  project({"export", "sweep"});
  EXPECT_THAT(run_to_end(burro({"check", "sweep-export"})), exits(0));
}

TEST_F(Daemons, AnAssimilatorKilledAtAnyStepLosesNothingAndCountsNothingTwice) {
  add_range();
  const Words uploads = upload(feed(1).at(0));
  const Json total = Json::parse(ResultFile{uploads[0], kMaxResultBytes}.read()).at("total_delay");
  keep_campaigns();
  const auto prepare = [&] {
    restore_campaigns();
    return script("assimilate", {"17"}, uploads);
  };
  const auto judge = [&](const Outcome& outcome) {
    if (outcome.status != 0) assimilate(uploads);
    EXPECT_EQ(status("range").at("total_delay"), total);
    EXPECT_TRUE(folder_.has("campaigns/range/results/0/1/result.json.gz"));
  };
  for (const char* fault : {"kill", "fail"}) EXPECT_GT(at_each_file_operation(fault, "campaigns", prepare, judge), 15);
}

TEST_F(Daemons, AFeedKilledAtAnyStepLosesNoUnitAndUsesNoNameTwice) {
  add_range();
  keep_campaigns();
  const auto prepare = [&] {
    restore_campaigns();
    folder_.write("jobs", "");
    return script("feed", {"--jobs", "1"});
  };
  const auto judge = [&](const Outcome& /*outcome*/) {
    feed(1);
    EXPECT_EQ(units().at("issued"), 1);
    const std::vector<Job> jobs = all_jobs();
    ASSERT_THAT(jobs, testing::AnyOf(SizeIs(1), SizeIs(2)));
    EXPECT_THAT(jobs.back().name, testing::StartsWith(jobs.size() == 1 ? "burro_range_1_" : "burro_range_1_2"));
  };
  EXPECT_GT(at_each_file_operation("kill", "campaigns", prepare, judge), 15);

  folder_.write("broken", "");
  EXPECT_THAT(run_to_end(script("feed", {"--jobs", "2"})), exits(3, "no database"));
  fs::remove(folder_ / "broken");
  EXPECT_THAT(feed(2), SizeIs(1));
}

}  // namespace
}  // namespace burro::test
