// Switching upload certificates on, in a project that make_project has left without them.
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include "tests/server/setup_fixture.h"

namespace burro::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Certificates : public SetupTest {
 protected:
  Certificates() {
    set("dont_generate_upload_certificates", "1");
    set("ignore_upload_certificates", "1");
  }

  void install() const { project({"install", "--package", "own.tar.gz"}); }
  [[nodiscard]] bool are_required() const { return setting("ignore_upload_certificates") == Words{"0"}; }

  void add_copy(int server_state, const std::string& signature = "") const {
    const std::string file = "<file_info>\n<name>out_{}</name><max_nbytes>1048576</max_nbytes>" + signature;
    sql(
        fmt::format("INSERT INTO result(server_state, report_deadline, xml_doc_in) VALUES({}, 86400, '{}</file_info>{}"
                    "</file_info><result/>')",
                    server_state, fmt::format(fmt::runtime(file), 0), fmt::format(fmt::runtime(file), 1)));
  }
};

TEST_F(Certificates, AreRequiredAtOnceIfNothingIsOut) {
  add_copy(5);
  EXPECT_THAT(server_warnings(), HasSubstr("upload certificates are off"));
  install();
  EXPECT_THAT(setting("dont_generate_upload_certificates"), ElementsAre("0"));
  EXPECT_TRUE(are_required());
  EXPECT_THAT(server_warnings(), Not(HasSubstr("certificates")));
}

TEST_F(Certificates, AnEmptyElementAndTheLastOfTwoCountAsTheyDoForBoinc) {
  folder_.write("config.xml", boost::replace_first_copy(folder_.read("config.xml"), "</config>",
                                                        "<ignore_upload_certificates/></config>"));
  install();
  EXPECT_EQ(setting("ignore_upload_certificates").back(), "0");
}

TEST_F(Certificates, UnsentCopiesAreSignedAndTheFeedWaitsForThoseThatAreOut) {
  add_copy(2);
  add_copy(4);
  install();
  EXPECT_THAT(setting("dont_generate_upload_certificates"), ElementsAre("0"));
  const std::string unsent = fmt::format("{}", fmt::join(sql("SELECT xml_doc_in FROM result WHERE id = 1"), " "));
  for (const char* name : {"out_0", "out_1"}) {
    EXPECT_THAT(unsent, HasSubstr(fmt::format(R"(<xml_signature>\n[name]{}[/name][max_nbytes]1048576[/max_nbytes] by )"
                                              R"(upload_private\n</xml_signature>\n</file_info>)",
                                              name)));
  }
  feed(0);
  EXPECT_FALSE(are_required());
  EXPECT_THAT(server_warnings(), testing::AllOf(HasSubstr("1 copies lack one"), HasSubstr("1970-01-02 00:00 UTC")));

  sql("UPDATE result SET server_state = 5 WHERE id = 2");
  feed(0);
  EXPECT_TRUE(are_required());
}

TEST_F(Certificates, AreNotRequiredWhileATransitionerFromBeforeRuns) {
  folder_.write("config.xml", boost::replace_first_copy(folder_.read("config.xml"), "<daemons>",
                                                        "<daemons><daemon><cmd>transitioner -d 3</cmd></daemon>"));
  const std::shared_ptr<FILE> transitioner = pretend_to_run("transitioner");
  install();
  add_copy(2);
  feed(0);
  EXPECT_FALSE(are_required());
  EXPECT_THAT(server_warnings(), HasSubstr("not yet required"));

  add_copy(2, "<xml_signature>1</xml_signature>");  // so it has been restarted
  feed(0);
  EXPECT_TRUE(are_required());
}

TEST_F(Certificates, WithoutTheDatabaseSigningBeginsAndTheFeedDoesTheRest) {
  stop_database();
  EXPECT_THAT(project({"install", "--package", "own.tar.gz"}), HasSubstr("cannot reach BOINC's database"));
  EXPECT_THAT(setting("dont_generate_upload_certificates"), ElementsAre("0"));
  EXPECT_FALSE(are_required());
  start_database();
  feed(0);
  EXPECT_TRUE(are_required());
}

}  // namespace
}  // namespace burro::test
