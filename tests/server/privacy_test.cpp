// What the page, the exports and the project's files say of volunteers, as their settings in BOINC change.
#include "tests/server/boinc_fixture.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Privacy : public BoincTest {
 protected:
  // The user 7701 holds the records of the first unit, and 7702 those of the second.
  Privacy() {
    add_range(2);
    sql("INSERT INTO user(id, name) VALUES(7701, 'Lovelace'), (7702, 'Hopper')");
    const std::vector<Job> jobs = feed(2);
    finish(jobs.at(0), 7701);
    finish(jobs.at(1), 7702);
  }

  [[nodiscard]] std::string page() const {
    project({"report"});
    return folder_.read("report.html");
  }

  [[nodiscard]] std::string exported() const {
    project({"export", "range"});
    std::string all;
    for (const std::string& file : folder_.list("range-export")) all += folder_.read("range-export/" + file);
    return all;
  }

  [[nodiscard]] std::string stored() const {
    std::string all;
    for (const auto& entry : std::filesystem::recursive_directory_iterator{folder_ / "campaigns"}) {
      if (entry.is_regular_file()) all += folder_.read(entry.path());
    }
    return all;
  }
};

TEST_F(Privacy, AnExportNamesAHostOnlyIfItsOwnerShowsHosts) {
  sql("UPDATE user SET show_hosts = 0 WHERE id = 7702");
  EXPECT_THAT(exported(),
              AllOf(HasSubstr("7701,Lovelace,7701"), HasSubstr("7702,Hopper,"), Not(HasSubstr("Hopper,7702"))));
  EXPECT_THAT(page(), AllOf(HasSubstr("Hopper"), Not(HasSubstr("host 7702"))));
}

TEST_F(Privacy, AnExportNeedsConsentWhereTheProjectAsksForIt) {
  sql("UPDATE consent_type SET enabled = 1; INSERT INTO latest_consent VALUES(7701, 2, 1), (7702, 1, 1), (7702, 2, 0)");
  EXPECT_THAT(exported(), AllOf(HasSubstr("Lovelace"), Not(HasSubstr("Hopper")), Not(HasSubstr("7702,"))));
}

TEST_F(Privacy, BothWaysOfDeletingAnAccountEraseItsNameAndKeepItsResults) {
  ASSERT_THAT(page(), AllOf(HasSubstr("Lovelace"), HasSubstr("Hopper")));
  ASSERT_THAT(stored(), HasSubstr("Hopper"));
  sql("DELETE FROM user WHERE id = 7701; UPDATE user SET name = 'deleted', authenticator = 'deleted_17_a'");
  feed(1);
  const auto is_anonymous = AllOf(Not(HasSubstr("Lovelace")), Not(HasSubstr("Hopper")));
  EXPECT_TRUE(testing::Value(stored(), is_anonymous));
  EXPECT_THAT(page(), AllOf(is_anonymous, HasSubstr("a former volunteer"), Not(HasSubstr("user 770"))));
  EXPECT_THAT(exported(), AllOf(is_anonymous, Not(HasSubstr("7701,")), Not(HasSubstr("7702,"))));
  expect_answer_of_one_run(2);
}

// BOINC's pages send UTF-8 through a connection in the server's own character set, whichever that is.
TEST_F(Privacy, ANameReadsAsOnBoincsOwnPages) {
  sql("SET NAMES DEFAULT; UPDATE user SET name = 'Zoë 写' WHERE id = 7702");
  EXPECT_THAT(page(), HasSubstr("Zoë 写 (user 7702"));
}

TEST_F(Privacy, WithoutTheDatabaseTheSettingsThatWereLastReadHold) {
  sql("DELETE FROM user WHERE id = 7701");
  feed(1);
  stop_database();
  EXPECT_THAT(exported(), AllOf(HasSubstr("Hopper"), Not(HasSubstr("Lovelace"))));
}

}  // namespace
}  // namespace burro::test
