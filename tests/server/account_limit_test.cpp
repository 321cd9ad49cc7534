// The limit on an account's tasks. The scheduler here only prints what it was given; tests/scenarios/ has the real one.
#include <fmt/core.h>

#include <pugixml.hpp>

#include "tests/server/setup_fixture.h"

namespace burro::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kEchoingScheduler = R"(#!/bin/sh
cat "$BOINC_PROJECT_DIR/config_aux.xml"; grep project_dir "$BOINC_PROJECT_DIR/config.xml"; cat
echo "<folder>$BOINC_PROJECT_DIR</folder>"
)";
constexpr int kNothing = -1;  // as BOINC spells that limit

class AccountLimit : public SetupTest {
 protected:
  AccountLimit() {
    folder_.write("cgi-bin/cgi", kEchoingScheduler);
    project({"install", "--package", "own.tar.gz"});
    sql("INSERT INTO user(id, authenticator) VALUES(7, 'abc'), (8, 'def')");
  }

  void give(int tasks, int host, const std::string& states = "4, 0") const {
    sql(fmt::format(
        "INSERT INTO result(userid, hostid, server_state, validate_state) SELECT 7, {}, {} FROM seq_1_to_{}", host,
        states, tasks));
  }

  [[nodiscard]] std::string reply_to(const std::string& request) const {
    folder_.write("request", "<scheduler_request>" + request + "</scheduler_request>");
    const Outcome outcome = run_to_end({{"sh", "-c", "./cgi <../request"}, folder_ / "cgi-bin", environment_});
    EXPECT_THAT(outcome, exits(0));
    return outcome.out;
  }

  static std::string text_in(const std::string& reply, const char* query) {
    pugi::xml_document document;
    document.load_string(reply.c_str());
    return document.select_node(query).node().child_value();
  }

  [[nodiscard]] int limit_for(const std::string& request) const {
    return std::stoi(text_in(reply_to(request), "/config/max_jobs_in_progress/project/total_limit/jobs"));
  }

  [[nodiscard]] int limit_of(int host, const std::string& key = "abc") const {
    return limit_for(fmt::format("<authenticator>{}</authenticator><hostid>{}</hostid>", key, host));
  }
};

TEST_F(AccountLimit, AHostMayHoldWhatItsAccountsOtherHostsLeave) {
  EXPECT_EQ(limit_of(0), 100);
  give(60, 1);
  give(30, 2);
  EXPECT_EQ(limit_of(1), 70);
  EXPECT_EQ(limit_of(0), 10);
  EXPECT_EQ(limit_of(0, "7_0123456789abcdef0123456789abcdef"), 10);
  EXPECT_EQ(limit_of(0, "def"), 100);
  give(10, 3);
  EXPECT_EQ(limit_of(0), kNothing);
  EXPECT_EQ(limit_of(3), 10);
  give(1, 3);  // which it got by hiding the others
  EXPECT_EQ(limit_of(3), kNothing);
}

TEST_F(AccountLimit, OnlyValidResultsRaiseIt) {
  give(40, 1, "5, 1");
  give(5, 1, "5, 2");
  give(5, 1, "5, 0");
  EXPECT_EQ(limit_of(0), 140);
}

TEST_F(AccountLimit, ARequestWhoseAccountIsInDoubtGetsNoWork) {
  for (const char* request : {"", "<authenticator>unknown</authenticator>", "<authenticator>' OR '1</authenticator>",
                              "<authenticator>def</authenticator><authenticator >abc</authenticator>",
                              "<!-- <authenticator>def</authenticator> --><authenticator>abc</authenticator>",
                              "<authenticator>&#97;bc</authenticator>"}) {
    EXPECT_EQ(limit_for(request), kNothing) << request;
  }
  stop_database();
  EXPECT_EQ(limit_of(0), kNothing);
}

TEST_F(AccountLimit, ABannedAccountBringsNoNewHostButOneBarredHostIsNoBan) {
  sql("INSERT INTO host(id, userid, max_results_day, total_credit) VALUES(1, 7, -1, 5), (2, 7, 0, 5), (3, 7, 0, 0)");
  EXPECT_EQ(limit_of(3), 100);
  sql("UPDATE host SET max_results_day = -1 WHERE id = 2");
  EXPECT_EQ(limit_of(3), kNothing);
}

TEST_F(AccountLimit, TheSchedulerGetsTheRequestAndTheOperatorsOwnLimitsAndNoFileIsLeft) {
  folder_.write("config_aux.xml",
                "<config><max_jobs_in_progress><app><app_name>other</app_name></app>"
                "<project><total_limit><jobs>20</jobs></total_limit></project></max_jobs_in_progress></config>");
  EXPECT_EQ(limit_of(0), 20);
  const std::string reply = reply_to("<authenticator>abc</authenticator>\xE9");
  EXPECT_THAT(reply, HasSubstr("<scheduler_request><authenticator>abc</authenticator>\xE9</scheduler_request>"));
  EXPECT_EQ(text_in(reply, "//app_name"), "other");
  EXPECT_EQ(text_in(reply, "/project_dir"), fs::canonical(folder_.path()));
  EXPECT_FALSE(fs::exists(fs::path{text_in(reply, "/folder")} / "."));
}

TEST_F(AccountLimit, ASchedulerFromBoincsOwnUpgradeIsNoticedAndPutBehindTheLimit) {
  project({"install", "--package", "own.tar.gz"});
  EXPECT_EQ(folder_.read("bin/boinc_scheduler"), kEchoingScheduler);

  fs::rename(folder_ / "cgi-bin/cgi", folder_ / "cgi-bin/cgi.old");
  folder_.write("cgi-bin/cgi", "\177ELF");
  EXPECT_THAT(server_warnings(), HasSubstr("cgi-bin/cgi is BOINC's own"));
  project({"install", "--package", "own.tar.gz"});
  EXPECT_EQ(folder_.read("bin/boinc_scheduler"), "\177ELF");
  EXPECT_EQ(fs::status(folder_ / "cgi-bin/cgi.old").permissions(), fs::perms{0644});
  EXPECT_THAT(server_warnings(), Not(HasSubstr("BOINC's own")));
}

}  // namespace
}  // namespace burro::test
