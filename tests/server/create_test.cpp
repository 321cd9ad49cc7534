// What `burro-project create` adds to BOINC's make_project, which a script plays here.
#include <fmt/core.h>

#include "tests/server/setup_fixture.h"

namespace burro::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// It runs in boinc/tools, and makes the project out of the fixture's own.
constexpr const char* kPythonWithMakeProject = R"script(#!/bin/sh
[ "$2" = "import MySQLdb" ] && exit
cd ../..
echo "$*" >arguments; echo "$BURRO_DB_PASSWORD" >password_given
mkdir -p new/html/project new/html/user
[ -e refusal ] && { echo Traceback; cat refusal; exit 1; }
cp -RL bin keys project.xml new
sed 's/<cmd>/<disabled>1<\/disabled>&/' config.xml >new/config.xml
: >new/keys/upload_private
echo "* * * * * start" >new/new.cronjob
printf '%s\n' '<?php' 'define("PROJECT", "REPLACE");' 'display_errors();' "define('APP_SELECT_PREFS', false);" \
  'define("USE_STOPFORUMSPAM", true);' 'define("OTHER", 1);' >new/html/project/project.inc
)script";

constexpr const char* kCrontab = R"script(#!/bin/sh
table=${0%/*}/../crontab
if [ "$1" = - ]; then cat >"$table"; elif [ -e "$table" ]; then cat "$table"; else echo "no crontab for you"; exit 1; fi
)script";

class ServerCreate : public SetupTest {
 protected:
  ServerCreate() {
    for (const char* file :
         {"tools/make_project", "tools/boinc_path_config.py", "lib/crypt_prog", "sched/cgi",
          "sched/file_upload_handler", "sched/feeder", "sched/transitioner", "sched/file_deleter", "sched/db_purge",
          "sched/script_validator", "sched/script_assimilator", "tools/create_work", "tools/cancel_jobs",
          "tools/dir_hier_path", "tools/sign_executable", "tools/stage_file_native"}) {
      folder_.write(fs::path{"boinc"} / file, "");
    }
    sql("CREATE TABLE category(id SERIAL, orderID INT, lang INT, name TEXT, is_helpdesk INT);"
        "CREATE TABLE forum(category INT, orderID INT, title TEXT, description TEXT, is_dev_blog INT)");
    folder_.write("password", "secret");
    put_on_path("python3", kPythonWithMakeProject);
    put_on_path("php", "#!/bin/sh\n");
    put_on_path("crontab", kCrontab);
    environment_.push_back(fmt::format("PATH={}:{}", (folder_ / "path").string(), std::getenv("PATH")));
  }

  void put_on_path(const std::string& name, const std::string& script) const {
    folder_.write("path/" + name, script);
    fs::permissions(folder_ / "path" / name, fs::perms::owner_all);
  }

  [[nodiscard]] Outcome create(const Words& options, const std::string& url = "http://127.0.0.1") const {
    Words words{"create",  "--boinc", "boinc", "--url", url, "--package", "own.tar.gz", "--db-password-file",
                "password"};
    words.insert(words.end(), options.begin(), options.end());
    return run_to_end(project_command(words));
  }
};

TEST_F(ServerCreate, MakesTheWholeProjectAndKeepsItsSecrets) {
  folder_.write("crontab", "0 0 * * * mine");
  folder_.write("password", "\xEF\xBB\xBFs3cr$t\r\n");
  // The stand-in for bin/start runs no daemon, and all but this one are disabled.
  EXPECT_THAT(create({"new/", "--title", R"(Ann's \ $1)"}),
              exits(3, "did not start: db_purge -d 2 --min_age_days 7 --no_archive."));
  EXPECT_EQ(folder_.read("new/steps"), "stop\nxadd\nupdate_versions\nstart\n");
  EXPECT_EQ(folder_.read("password_given"), "s3cr$t\n");
  EXPECT_THAT(folder_.read("arguments"),
              AllOf(HasSubstr("--url_base=http://127.0.0.1/ "), HasSubstr("--db_name=new "), Not(HasSubstr("s3cr"))));
  EXPECT_EQ(folder_.read("crontab"), "0 0 * * * mine\n* * * * * start\n");
  EXPECT_THAT(sql("SELECT title FROM forum JOIN category c ON c.id = category"), ElementsAre("News"));
  EXPECT_THAT(values_in("new/config.xml", "//next_rpc_delay"), ElementsAre("300"));
  EXPECT_EQ(folder_.read("new/html/project/project.inc"), R"(<?php
define('PROJECT', 'Ann\'s \\ $1');
// display_errors();
define('APP_SELECT_PREFS', true);
define('USE_STOPFORUMSPAM', false);
define("OTHER", 1);
)");
  EXPECT_THAT(folder_.read("new/new.httpd.conf"),
              HasSubstr("ScriptAlias /new_cgi " + fs::canonical(folder_ / "new").string() + "/cgi-bin\n"));
  EXPECT_EQ(fs::status(folder_ / "new").permissions() & fs::perms::all, fs::perms{0750});
  for (const char* key : {"code_sign_private", "upload_private"})
    EXPECT_EQ(fs::status(folder_ / "new/keys" / key).permissions(), fs::perms{0600}) << key;
}

TEST_F(ServerCreate, RefusesWhatBoincsScriptsWouldTakeForCodeBeforeMakingAnything) {
  for (const auto& [options, cause] :
       std::vector<std::pair<Words, std::string>>{{{"my-project"}, "the folder's name"},
                                                  {{"a b/new"}, "the folder's path"},
                                                  {{"PROJECTS/new"}, "may not hold PROJECT"},
                                                  {{"boinc"}, "exists"},
                                                  {{"new", "--title", "<b>"}, "--title"},
                                                  {{"new", "--db-name", "x; DROP DATABASE boinc"}, "--db-name"}}) {
    EXPECT_THAT(create(options), exits(2, cause));
  }
  for (const char* password : {"a&b", "\n"}) {
    folder_.write("password", password);
    EXPECT_THAT(create({"new"}), exits(2, "the password in password"));
  }
  fs::remove(folder_ / "password");
  EXPECT_THAT(create({"new"}), exits(2, "password: there is no such file"));
  folder_.write("password", "secret");
  EXPECT_THAT(create({"new"}, "127.0.0.1"), exits(2, "--url"));
  put_on_path("php", "#!/bin/sh\nexit 1\n");
  EXPECT_THAT(create({"new"}), exits(2, "php-mysql"));
  folder_.write("boinc/html/inc/server_version.inc", "$server_version = array(1, 4, 4);");
  EXPECT_THAT(create({"new"}), exits(2, "needs 1.6"));
  fs::remove(folder_ / "boinc/sched/cgi");
  EXPECT_THAT(create({"new"}), exits(2, "it lacks sched/cgi"));
  EXPECT_FALSE(folder_.has("arguments"));
}

TEST_F(ServerCreate, AFailureOfMakeProjectIsNamedAndLeavesNoFolder) {
  folder_.write("refusal", "Access denied for user\n");
  EXPECT_THAT(create({"new"}), exits(3, "removed: Access denied for user"));
  EXPECT_FALSE(folder_.has("new"));
  EXPECT_FALSE(folder_.has("crontab"));
}

}  // namespace
}  // namespace burro::test
