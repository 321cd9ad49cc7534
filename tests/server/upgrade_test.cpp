// `burro-project upgrade`, and what `status` says of a project's settings.
#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

#include "server/ledger.h"
#include "support/installation.h"
#include "tests/server/setup_fixture.h"

namespace burro::test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

class ServerUpgrade : public SetupTest {
 protected:
  // The stand-in for bin/start runs none.
  ServerUpgrade() {
    folder_.write("config.xml",
                  boost::replace_all_copy(folder_.read("config.xml"), "<cmd>", "<disabled>1</disabled><cmd>"));
  }

  [[nodiscard]] Command upgrade(const std::string& package = "own.tar.gz") const {
    return project_command({"upgrade", "--json", "--package", package});
  }

  Json upgraded(const std::string& package = "own.tar.gz") const {
    const Outcome outcome = run_to_end(upgrade(package));
    EXPECT_THAT(outcome, exits(0));
    return Json::parse(outcome.out);
  }

  void add_version(const std::string& app, const std::string& platform, const std::string& plan_class,
                   int number) const {
    sql(
        fmt::format("INSERT INTO platform(name) SELECT '{1}' FROM DUAL WHERE '{1}' NOT IN (SELECT name FROM platform);"
                    "INSERT INTO app_version(appid, platformid, plan_class, version_num) SELECT a.id, p.id, {2}, {3} "
                    "FROM app a, platform p WHERE a.name = '{0}' AND p.name = '{1}'",
                    app, platform, plan_class, number));
  }
};

TEST_F(ServerUpgrade, TakesEveryStepInOrderAndMayBeRepeated) {
  EXPECT_EQ(upgraded().at("version"), "1.00");
  EXPECT_EQ(folder_.read("steps"), "stop\nxadd\nupdate_versions\nstart\n");
  const Json again = upgraded();
  EXPECT_EQ(again.at("version"), "1.00");
  EXPECT_THAT(again.at("steps"), IsEmpty());
  EXPECT_FALSE(again.contains("copy_of_campaigns"));
  EXPECT_THAT(sql("SELECT COUNT(*) FROM app_version"), ElementsAre("20"));
}

TEST_F(ServerUpgrade, WaitsUntilEveryDaemonHasEndedAndNamesThoseThatDoNotStart) {
  folder_.write("config.xml", boost::replace_first_copy(folder_.read("config.xml"), "<daemons>",
                                                        "<daemons><daemon><cmd>file_deleter</cmd></daemon>"));
  std::shared_ptr<FILE> daemon = pretend_to_run("file_deleter");
  ChildProcess upgrading{upgrade()};
  upgrading.wait_for_log("Waiting for the daemons to stop");
  EXPECT_EQ(folder_.read("steps"), "stop\n");
  daemon.reset();
  EXPECT_THAT(upgrading.wait(), exits(3, "did not start: file_deleter"));
}

TEST_F(ServerUpgrade, BadInputIsRefusedWhileTheProjectStillRuns) {
  EXPECT_THAT(run_to_end(upgrade("gone.zip")), exits(2, "gone.zip"));
  folder_.write("plan_class_spec.xml", "<plan_classes>");
  EXPECT_THAT(run_to_end(upgrade()), exits(2, "plan_class_spec.xml"));
  stop_database();
  EXPECT_THAT(run_to_end(upgrade()), exits(3, "cannot reach BOINC's database"));
  EXPECT_FALSE(folder_.has("steps"));
}

TEST_F(ServerUpgrade, RetiresPlanClassesThatALaterVersionLacksButNoOtherAppsOrPlatforms) {
  for (const int number : {90, 91}) add_version("burro_train", system::boinc_platform(), "'burro_old'", number);
  add_version("burro_train", "windows_x86_64", "'burro_old'", 91);
  add_version("other", system::boinc_platform(), "'slow'", 90);
  add_version("other", system::boinc_platform(), "'fast'", 91);
  add_version("burro_train", system::boinc_platform(), "'burro_cpu_glibc217'", 100);
  EXPECT_THAT(server_warnings(), HasSubstr("superseded versions, such as burro_train 0.91"));

  const Json answer = upgraded();
  EXPECT_THAT(answer.at("retired"), SizeIs(2));
  EXPECT_THAT(sql("SELECT id FROM app_version WHERE deprecated"), ElementsAre("1", "2"));
  EXPECT_THAT(answer.at("steps").dump(), HasSubstr("keep an earlier Burro: windows_x86_64"));
  EXPECT_EQ(server_warnings(), "[]");
}

TEST_F(ServerUpgrade, CountsAppsAndVersionsInTheDatabase) {
  sql("DELETE FROM app WHERE name LIKE '%pu'; INSERT INTO app(name) SELECT CONCAT('app', seq) FROM seq_1_to_6");
  fs::remove_all(folder_ / "apps");
  folder_.write("project.xml", "<boinc/>");
  EXPECT_THAT(upgraded().at("apps"), ElementsAre("burro_collatz", "burro_train", "burro_collatz_gpu"));

  sql("UPDATE app SET deprecated = 1 WHERE name LIKE 'app%' OR name = 'burro_collatz_gpu'");
  sql("INSERT INTO app_version(appid, platformid, plan_class, version_num) "
      "SELECT id, 1, seq, 100 FROM app, seq_1_to_84 WHERE name = 'other'");
  const Json answer = upgraded();  // 84 + 5 + 5 + 3 + 2 versions
  EXPECT_THAT(answer.at("apps"), ElementsAre("burro_collatz", "burro_train", "burro_train_gpu", "burro_collatz_cpu"));
  EXPECT_THAT(answer.at("steps").dump(),
              testing::AllOf(HasSubstr("left out: burro_train_cpu."), HasSubstr("left so: burro_collatz_gpu.")));
  EXPECT_EQ(server_warnings(), "[]");
  add_version("other", "vax", "''", 100);
  EXPECT_THAT(server_warnings(), HasSubstr("100 versions in service"));
}

TEST_F(ServerUpgrade, WithoutTheKeyItRestartsTheProjectAndTakesSignaturesFromOneFolder) {
  fs::remove(folder_ / "keys/code_sign_private");
  EXPECT_THAT(run_to_end(upgrade()), exits(2, "sign_executable"));
  EXPECT_THAT(folder_.read("steps"), testing::EndsWith("start\n"));
  const Words files = folder_.list("to_sign");
  ASSERT_THAT(files, SizeIs(1));
  folder_.write("to_sign/" + files[0] + ".sig", "signed");
  EXPECT_EQ(upgraded().at("version"), "1.00");
  EXPECT_THAT(folder_.list("apps/burro_train/1.00/" + folder_.list("apps/burro_train/1.00").at(0)),
              Contains(files[0] + ".sig"));
}

TEST_F(ServerUpgrade, AddsItsPagesToTheWebSiteAndKeepsTheOperatorsOwn) {
  const std::string form = "html/project/project_specific_prefs.inc";
  const std::string ours = folder_.read(form);
  ASSERT_THAT(ours, HasSubstr("gpu_share"));
  folder_.write(form, ours + "// from an earlier Burro");
  folder_.write("html/user/motd.php", "<?php echo 'news'; // and no end tag");
  for (int repeat = 0; repeat < 2; ++repeat) EXPECT_THAT(upgraded().at("steps"), IsEmpty());
  EXPECT_EQ(folder_.read(form), ours);
  EXPECT_EQ(folder_.read("html/user/motd.php"),
            "<?php echo 'news'; // and no end tag\n?>\n<?php include \"burro_links.php\"; ?>\n");
  EXPECT_THAT(folder_.list("html/user"), testing::IsSupersetOf({"burro_finds.php", "burro_links.php"}));

  folder_.write(form, "<?php // mine");
  EXPECT_THAT(upgraded().at("steps").dump(), HasSubstr("merge html/project/burro_prefs_sample.inc"));
  EXPECT_EQ(folder_.read(form), "<?php // mine");
}

TEST_F(ServerUpgrade, CheckFailsOnEachUnsafeSetting) {
  project({"status", "--check"});
  const std::string safe = folder_.read("config.xml");
  for (const auto& [name, value] : {std::pair{"max_wus_in_progress", "0"},
                                    {"max_wus_in_progress_gpu", "0"},
                                    {"resend_lost_results", "0"},
                                    {"one_result_per_user_per_wu", "0"},
                                    {"burro_tasks_per_account", "0"},
                                    {"dont_generate_upload_certificates", "1"},
                                    {"ignore_upload_certificates", "1"}}) {
    set(name, value);
    EXPECT_THAT(run_to_end(project_command({"status", "--check"})), exits(1)) << name;
    folder_.write("config.xml", safe);
  }
}

TEST_F(ServerUpgrade, CheckFailsOnALowDiskAndOnAnAuditBacklog) {
  add_range(100, ", 'audit_segments': 1");
  upgraded();
  ASSERT_THAT(feed(100), SizeIs(100));
  server::Ledger ledger{folder_ / "campaigns/campaigns.sqlite"};
  for (server::UnitRow unit : ledger.units(1, server::UnitState::kIssued, 100)) {
    unit.state = server::UnitState::kAuditing;
    ledger.transact([&] { ledger.save(unit); });
  }
  EXPECT_THAT(server_warnings(), HasSubstr("100 results of range wait for their audit"));
  EXPECT_THAT(server_warnings(), Not(HasSubstr("the disk")));
  set("upload_dir", "/proc");  // which has no room at all
  EXPECT_THAT(server_warnings(), HasSubstr("the disk of /proc has only 0"));
}

}  // namespace
}  // namespace burro::test
