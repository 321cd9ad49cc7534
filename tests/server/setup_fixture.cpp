#include "tests/server/setup_fixture.h"

#include <unistd.h>

#include "server/boinc/config_file.h"
#include "server/boinc/daemons.h"
#include "tests/harness/paths.h"

namespace burro::test {

SetupTest::SetupTest() {
  sql(R"(
DROP TABLE app_version;
CREATE TABLE app_version(id SERIAL, appid INT, platformid INT, plan_class VARCHAR(191), version_num INT,
  beta INT DEFAULT 0, deprecated INT DEFAULT 0);
CREATE TABLE IF NOT EXISTS platform(id SERIAL, name VARCHAR(191), deprecated INT DEFAULT 0);
CREATE TABLE IF NOT EXISTS host(id INT, userid INT, max_results_day INT DEFAULT 0, total_credit DOUBLE DEFAULT 0);
ALTER TABLE app ADD COLUMN IF NOT EXISTS min_version INT DEFAULT 0;
ALTER TABLE user ADD COLUMN IF NOT EXISTS authenticator VARCHAR(191);
ALTER TABLE result ADD COLUMN IF NOT EXISTS report_deadline INT DEFAULT 0;
)");
  for (const char* tool : {"start", "stop", "xadd", "update_versions", "crypt_prog"})
    std::filesystem::create_symlink(source_file("tests/server/setup_tools.sh"), folder_ / "bin" / tool);
  folder_.write("keys/code_sign_private", "");
}

void SetupTest::set(const char* name, const std::string& value) const {
  const server::ConfigFile config{folder_.path()};
  config.set(name, value);
  folder_.write("config.xml", config.text());
}

Words SetupTest::setting(const std::string& name) const {
  return values_in("config.xml", ("/boinc/config/" + name).c_str());
}

std::string SetupTest::server_warnings() const {
  return Json::parse(project({"status", "--json"})).at("warnings").dump();
}

std::shared_ptr<FILE> SetupTest::pretend_to_run(const std::string& daemon) const {
  const std::filesystem::path place = "pid_" + server::short_host_name() + "/" + daemon;
  folder_.write(place.string() + ".pid", "1");
  std::shared_ptr<FILE> lock{std::fopen((folder_ / place += ".lock").c_str(), "we"), std::fclose};
  EXPECT_EQ(lockf(fileno(lock.get()), F_TLOCK, 0), 0);
  return lock;
}

}  // namespace burro::test
