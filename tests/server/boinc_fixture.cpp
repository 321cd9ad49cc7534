#include "tests/server/boinc_fixture.h"

#include <fmt/core.h>
#include <pwd.h>

#include <boost/algorithm/string/replace.hpp>
#include <csignal>
#include <sstream>

#include "server/boinc/job_name.h"
#include "support/gzip.h"
#include "support/installation.h"
#include "workunits/result_file.h"

namespace burro::test {
namespace {

constexpr const char* kBoincTables = R"(
CREATE TABLE app(id SERIAL, name VARCHAR(191), deprecated INT DEFAULT 0);
CREATE TABLE app_version(appid INT, deprecated INT DEFAULT 0);
CREATE TABLE user(
  id INT PRIMARY KEY, name VARCHAR(191), teamid INT DEFAULT 0, show_hosts INT DEFAULT 1, total_credit DOUBLE DEFAULT 0,
  expavg_credit DOUBLE DEFAULT 0, authenticator VARCHAR(191) DEFAULT '');
CREATE TABLE consent_type(id INT, shortname VARCHAR(191), enabled INT DEFAULT 0);
INSERT INTO consent_type(id, shortname) VALUES(1, 'ENROLL'), (2, 'STATSEXPORT');
CREATE TABLE latest_consent(userid INT, consent_type_id INT, consent_flag INT);
CREATE TABLE host(
  id INT PRIMARY KEY, userid INT, max_results_day INT DEFAULT 0, total_credit DOUBLE DEFAULT 0, expavg_credit DOUBLE DEFAULT 0);
CREATE TABLE team(id INT PRIMARY KEY, total_credit DOUBLE DEFAULT 0, expavg_credit DOUBLE DEFAULT 0);
CREATE TABLE host_app_version(
  host_id INT PRIMARY KEY, app_version_id INT DEFAULT 1, consecutive_valid INT, max_jobs_per_day INT DEFAULT 900);
CREATE TABLE workunit(
  id SERIAL, name VARCHAR(191) UNIQUE, appid INT, create_time INT DEFAULT UNIX_TIMESTAMP(), min_quorum INT, priority INT,
  transition_time INT DEFAULT 0, canonical_credit DOUBLE DEFAULT 10,
  need_validate INT DEFAULT 0, canonical_resultid INT DEFAULT 0, error_mask INT DEFAULT 0, assimilate_state INT DEFAULT 0,
  file_delete_state INT DEFAULT 0, INDEX wu_assim(appid, assimilate_state));
CREATE TABLE result(
  id SERIAL, workunitid INT, appid INT DEFAULT 1, app_version_id INT DEFAULT 1, server_state INT DEFAULT 2,
  outcome INT DEFAULT 0, validate_state INT DEFAULT 0, userid INT DEFAULT 0, hostid INT DEFAULT 0, sent_time INT DEFAULT 0,
  received_time INT DEFAULT 0, report_deadline INT DEFAULT 2147483647, granted_credit DOUBLE DEFAULT 0, xml_doc_in BLOB);
INSERT INTO app(name) VALUES('burro_collatz'), ('burro_collatz_cpu'), ('burro_collatz_gpu'), ('burro_train'),
  ('burro_train_cpu'), ('burro_train_gpu'), ('other');
INSERT INTO app_version(appid) SELECT id FROM app;
)";

Words words_of(const std::string& text) {
  std::istringstream stream{text};
  return {std::istream_iterator<std::string>{stream}, {}};
}

std::string id_of(const std::string& job) { return fmt::format("(SELECT id FROM workunit WHERE name = '{}')", job); }

}  // namespace

std::int64_t BoincTest::Job::unit() const { return server::JobName::parse(name).value().unit; }

BoincTest::BoincTest() {
  environment_.push_back("MYSQL_UNIX_PORT=" + (database_folder_ / "socket").string());
  std::filesystem::create_directories(database_folder_ / "boinc");
  start_database();
  make_boinc_folder();
  make_package("own.tar.gz", system::boinc_platform(), "burro");
  project({"install", "--package", "own.tar.gz"});
  sql(kBoincTables);
}

void BoincTest::start_database() {
  database_.emplace(
      Command{{"/usr/sbin/mariadbd", "--no-defaults", "--skip-networking", "--skip-grant-tables", "--skip-innodb",
               "--default-storage-engine=MyISAM", "--aria-pagecache-buffer-size=1M", "--key-buffer-size=1M",
               fmt::format("--user={}", getpwuid(geteuid())->pw_name), "--datadir=" + database_folder_.path().string(),
               "--socket=" + (database_folder_ / "socket").string()}});
  database_->wait_for_log("ready for connections");
}

void BoincTest::stop_database() {
  database_->send_signal(SIGTERM);
  database_->wait();
}

Words BoincTest::sql(const std::string& statements) const {
  const Outcome outcome = run_to_end(
      {{"mariadb", "--no-defaults", "--skip-column-names", "--execute", statements, "boinc"}, ".", environment_});
  EXPECT_THAT(outcome, exits(0));
  return words_of(outcome.out);
}

void BoincTest::publish(const std::string& app) const {
  sql(fmt::format("INSERT INTO app(name) VALUES('{}'); INSERT INTO app_version(appid) VALUES(LAST_INSERT_ID())", app));
}

void BoincTest::add_range(int units, const std::string& more) const {
  write_campaign(
      "range.json",
      fmt::format("'kind': 'range', 'start': 1, 'count': {}000, 'unit_count': 1000, 'segments': 4{}", units, more));
  project({"add", "range.json"});
}

void BoincTest::expect_answer_of_one_run(int units) const {
  write_unit("delay", "1", std::to_string(1000 * units));
  const Json whole = Json::parse(unbroken_result("host"));
  const Json merged = status("range");
  EXPECT_EQ(merged.at("state"), "finished");
  for (const char* key : {"records", "total_delay"}) EXPECT_EQ(merged.at(key), whole.at(key)) << key;
}

std::vector<BoincTest::Job> BoincTest::all_jobs() const {
  std::vector<Job> jobs;
  std::istringstream lines{folder_.read("jobs")};
  for (std::string line; std::getline(lines, line);) {
    const Words words = words_of(line);
    jobs.push_back({words.at(1), std::stoi(words.at(3)), {words.begin() + 4, words.end()}});
  }
  return jobs;
}

std::vector<BoincTest::Job> BoincTest::feed(int jobs) const {
  const auto before = std::ssize(all_jobs());
  EXPECT_THAT(run_to_end(script("feed", {"--jobs", std::to_string(jobs)})), exits(0));
  const std::vector<Job> all = all_jobs();
  return {all.begin() + before, all.end()};
}

std::string BoincTest::app_of(const Job& job) const {
  return sql(fmt::format("SELECT a.name FROM app a JOIN workunit w ON appid = a.id AND w.name = '{}'", job.name)).at(0);
}

void BoincTest::send(const Job& job, int seconds_ago) const {
  sql(
      fmt::format("UPDATE result SET server_state = 4, sent_time = UNIX_TIMESTAMP() - {} "
                  "WHERE server_state = 2 AND workunitid = {}",
                  seconds_ago, id_of(job.name)));
}

Words BoincTest::hand_in(const Job& job, int user) const {
  const TemporaryFolder slot;
  for (const std::string& file : job.files) {
    const std::string open_name =
        boost::replace_last_copy(file.substr(file.rfind('_') + 1), ".safetensors.gz", ".safetensors");
    slot.write(file == job.files.front() ? "unit.json" : open_name, folder_.read("download/" + file));
  }
  EXPECT_THAT(run_to_end(burro({"run", slot / "unit.json", "--out", slot.path(), "--device", "host"})), exits(0));
  Words paths;
  std::string description;
  for (const char* output : {"result.json", "model.safetensors"}) {
    if (!slot.has(output)) continue;
    const std::string name = fmt::format("{}_{}_r12345_{}", job.name, user, paths.size());
    const char subfolder = run_to_end({{"sh", "-c", "printf %s \"$0\" | md5sum", name}}).out.at(7);
    paths.push_back(folder_ / fmt::format("upload/{}/{}", subfolder, name));
    folder_.write(paths.back(), gzipped(slot.read(output)));
    description += fmt::format("<file_ref><file_name>{}</file_name></file_ref>", name);
  }
  sql(fmt::format(R"(SET @job = {0};
INSERT IGNORE INTO user(id, name) VALUES({1}, 'Volunteer {1}');
INSERT IGNORE INTO host(id, userid) VALUES({1}, {1});
DELETE FROM result WHERE workunitid = @job AND server_state < 5 LIMIT 1;
INSERT INTO result(workunitid, server_state, outcome, userid, hostid, sent_time, received_time, xml_doc_in)
  VALUES(@job, 5, 1, {1}, {1}, UNIX_TIMESTAMP() - 100, UNIX_TIMESTAMP(), '{2}');
UPDATE workunit SET need_validate = 1 WHERE id = @job)",
                  id_of(job.name), user, description));
  return paths;
}

void BoincTest::forge_totals(const Words& uploads) const {
  Json result = Json::parse(ResultFile{uploads.at(0), kMaxResultBytes}.read());
  for (Json* total : {&result["total_delay"], &result["segments"][2]["total_delay"]}) {
    *total = std::to_string(std::stoll(total->get<std::string>()) + 1);
  }
  folder_.write(uploads.at(0), gzipped(result_text(result.at("unit"), result)));
}

Words BoincTest::forge(const Job& job, int user) const {
  Words uploads = hand_in(job, user);
  forge_totals(uploads);
  return uploads;
}

void BoincTest::prove_host(int host, int valid_in_a_row) const {
  sql(fmt::format("REPLACE INTO host_app_version(host_id, consecutive_valid) VALUES({}, {})", host, valid_in_a_row));
}

Outcome BoincTest::audit() const { return run_to_end(script("audit", {"--share", "1", "--device", "host"})); }

void BoincTest::assimilate(const Job& job, const Words& uploads) const {
  sql(fmt::format(R"(SET @job = {};
UPDATE result r JOIN user u ON u.id = r.userid SET validate_state = 1, granted_credit = 10, total_credit = total_credit + 10
  WHERE workunitid = @job AND outcome = 1 AND validate_state = 0;
UPDATE workunit SET need_validate = 0, canonical_resultid = 1, assimilate_state = 2 WHERE id = @job)",
                  id_of(job.name)));
  EXPECT_THAT(run_to_end(script("assimilate", {"17"}, uploads)), exits(0));
}

void BoincTest::fail(const Job& job, int error_mask) const {
  sql(fmt::format("UPDATE workunit SET error_mask = {}, assimilate_state = 2 WHERE name = '{}'", error_mask, job.name));
  EXPECT_THAT(run_to_end(script("assimilate", {"--error", std::to_string(error_mask), job.name, "17", "0"})), exits(0));
}

Command BoincTest::script(const std::string& name, const Words& first, const Words& second) const {
  Command command{.words = {folder_ / ("tmp_host/../bin/burro_" + name)},
                  .folder = folder_ / "tmp_host",
                  .environment = environment_};
  for (const Words* words : {&first, &second}) command.words.insert(command.words.end(), words->begin(), words->end());
  return command;
}

void BoincTest::keep_campaigns() const {
  std::filesystem::copy(folder_ / "campaigns", folder_ / "kept", std::filesystem::copy_options::recursive);
}

void BoincTest::put_kept_campaigns_back() const {
  std::filesystem::remove_all(folder_ / "campaigns");
  std::filesystem::copy(folder_ / "kept", folder_ / "campaigns", std::filesystem::copy_options::recursive);
}

}  // namespace burro::test
