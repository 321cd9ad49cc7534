#include "server/boinc/database.h"

#include <mysql.h>

#include "server/boinc/config_file.h"
#include "server/boinc/tools.h"
#include "support/errors.h"
#include "support/text.h"

namespace burro::server {
namespace {

// The numbers in the queries are BOINC's:
//   server_state      1 and 2 unsent, 4 with a volunteer
//   outcome           1 success
//   validate_state    0 new, 1 valid, 2 invalid, 4 inconclusive
//   assimilate_state  0 undecided, 1 ready, 2 done
//   error_mask        16 cancelled

std::int64_t integer_in(const std::string& field) { return field.empty() ? 0 : std::stoll(field); }

}  // namespace

std::optional<BoincDatabase> BoincDatabase::of(const std::filesystem::path& root) {
  if (!is_boinc_project(root)) return std::nullopt;
  const ConfigFile config{root};
  if (config.value("db_name").empty()) return std::nullopt;

  BoincDatabase database;
  database.upload_folder_ = config.folder("upload_dir", "upload");
  database.fanout_ = static_cast<unsigned>(config.number("uldl_dir_fanout"));
  database.connection_ = {mysql_init(nullptr), mysql_close};
  MYSQL* const connection = database.connection_.get();
  constexpr unsigned kSecondsToConnect = 10;
  constexpr unsigned kSecondsToAnswer = 300;
  mysql_options(connection, MYSQL_OPT_CONNECT_TIMEOUT, &kSecondsToConnect);
  mysql_options(connection, MYSQL_OPT_READ_TIMEOUT, &kSecondsToAnswer);
  const std::string address = config.value("db_host");  // HOST or HOST:PORT
  const std::size_t colon = address.find(':');
  const unsigned port = colon == std::string::npos ? 0 : std::atoi(address.c_str() + colon + 1);
  if (mysql_real_connect(connection, address.substr(0, colon).c_str(), config.value("db_user").c_str(),
                         config.value("db_passwd").c_str(), config.value("db_name").c_str(), port, nullptr,
                         0) == nullptr) {
    throw MachineError{
        fmt::format("cannot reach BOINC's database {}: {}", config.value("db_name"), mysql_error(connection))};
  }
  // BOINC's pages pass UTF-8 through a connection in the server's own character set, so only that gives names back.
  database.query("SET NAMES DEFAULT");
  return database;
}

std::vector<BoincDatabase::Row> BoincDatabase::query(const std::string& text) {
  MYSQL* const connection = connection_.get();
  const bool was_run = mysql_real_query(connection, text.data(), text.size()) == 0;
  const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> answer{was_run ? mysql_store_result(connection) : nullptr,
                                                                mysql_free_result};
  if (was_run && mysql_field_count(connection) == 0) return {};
  if (!answer) throw MachineError{fmt::format("cannot use BOINC's database: {}", mysql_error(connection))};
  std::vector<Row> rows;
  while (char** const fields = mysql_fetch_row(answer.get())) {
    Row& row = rows.emplace_back();
    for (const char* field : std::span{fields, mysql_num_fields(answer.get())})
      row.emplace_back(field != nullptr ? field : "");
  }
  return rows;
}

std::int64_t BoincDatabase::number(const std::string& text) {
  const std::vector<Row> rows = query(text);
  return rows.empty() ? 0 : integer_in(rows[0][0]);
}

std::string BoincDatabase::quoted(const std::string& text) const {
  std::string escaped(2 * text.size() + 1, '\0');
  escaped.resize(mysql_real_escape_string(connection_.get(), escaped.data(), text.data(), text.size()));
  return "'" + escaped + "'";
}

// With the apps' ids spelled out, the query reads only the index entries of open jobs, however many old ones are kept.
OpenJobs BoincDatabase::open_jobs() {
  std::string our_apps = "0";
  for (const Row& row : query(R"(SELECT id FROM app WHERE name LIKE 'burro\_%')")) our_apps += "," + row[0];
  OpenJobs jobs;
  for (const Row& row : query(fmt::format(R"(
SELECT w.id, w.name, (SELECT name FROM app WHERE id = w.appid), w.create_time, w.error_mask & 16,
  w.error_mask <> 0 OR w.canonical_resultid <> 0, w.need_validate, COUNT(r.id) = 0 OR MAX(r.server_state <= 2),
  MAX(r.outcome = 1 AND r.validate_state IN (0, 4)), MAX(IF(r.server_state = 4, r.sent_time, 0)),
  MAX(IF(r.server_state = 4, r.userid, 0)), w.transition_time > UNIX_TIMESTAMP() AND MIN(r.server_state) = 5,
  IFNULL(MAX(r.server_state), 0) <= 2
FROM workunit w FORCE INDEX (wu_assim) LEFT JOIN result r ON r.workunitid = w.id
WHERE w.appid IN ({}) AND w.assimilate_state IN (0, 1) GROUP BY w.id ORDER BY w.id)",
                                          our_apps))) {
    const std::optional<JobName> name = JobName::parse(row[1]);
    if (!name) continue;
    const auto flag = [&](std::size_t column) { return integer_in(row[column]) != 0; };
    jobs[name->campaign].push_back({.id = integer_in(row[0]),
                                    .name = *name,
                                    .app = row[2],
                                    .created = integer_in(row[3]),
                                    .is_cancelled = flag(4),
                                    .is_decided = flag(5),
                                    .awaits_validator = flag(6),
                                    .has_unsent_copy = flag(7) && !flag(5),
                                    .is_untouched = flag(12),
                                    .has_returned_copy = flag(8),
                                    .is_overlooked = flag(11) && flag(8) && !flag(5) && !flag(6),
                                    .last_sent = integer_in(row[9]),
                                    .holder = integer_in(row[10])});
  }
  return jobs;
}

// A host that brings its own build has a negative version, which BOINC's table of hosts folds into the app's id.
ReturnedJob BoincDatabase::returned_job(const JobName& name) {
  static const std::regex kUploadName{"<file_name>([^<]+)</file_name>"};
  ReturnedJob job;
  for (const Row& row : query(fmt::format(R"(
SELECT w.min_quorum, w.canonical_resultid, r.userid, r.hostid, r.id, r.sent_time, r.received_time, r.validate_state,
  h.consecutive_valid, r.xml_doc_in, u.name
FROM workunit w JOIN result r ON r.workunitid = w.id LEFT JOIN user u ON u.id = r.userid
  LEFT JOIN host_app_version h ON h.host_id = r.hostid
    AND h.app_version_id = IF(r.app_version_id < 0, r.appid * 1000000 - r.app_version_id, r.app_version_id)
WHERE w.name = {} AND r.outcome = 1 AND r.validate_state IN (0, 1, 2, 4) ORDER BY r.received_time, r.id)",
                                          quoted(name.text())))) {
    job.quorum = integer_in(row[0]);
    job.has_valid_result = integer_in(row[1]) != 0;
    ReturnedCopy copy{.contribution = {integer_in(row[2]),
                                       integer_in(row[3]),
                                       integer_in(row[4]),
                                       integer_in(row[5]),
                                       integer_in(row[6]),
                                       {visible(row[10])}},
                      .is_valid = integer_in(row[7]) == 1,
                      .is_new = integer_in(row[7]) == 0,
                      .valid_in_a_row = integer_in(row[8])};
    for (std::sregex_token_iterator file{row[9].begin(), row[9].end(), kUploadName, 1}, end; file != end; ++file)
      copy.uploads.push_back(upload_path(*file));
    (integer_in(row[7]) == 2 ? job.outvoted : job.copies).push_back(std::move(copy));
  }
  return job;
}

void BoincDatabase::validate_again(const OpenJob& job) {
  query(fmt::format("UPDATE workunit SET need_validate = 1 WHERE id = {}", job.id));
}

// BOINC spreads files over folders by seven digits of the MD5 of their names.
std::filesystem::path BoincDatabase::upload_path(const std::string& name) {
  if (fanout_ == 0) return upload_folder_ / name;
  const std::string digits = query(fmt::format("SELECT MD5({})", quoted(name))).at(0).at(0).substr(1, 7);
  return upload_folder_ / fmt::format("{:x}", std::stoul(digits, nullptr, 16) % fanout_) / name;
}

std::set<std::string> BoincDatabase::names_in_use(const std::vector<std::string>& job_names) {
  std::string list = "''";
  for (const std::string& name : job_names) list += "," + quoted(name);
  std::set<std::string> used;
  for (const Row& row : query(fmt::format("SELECT name FROM workunit WHERE name IN ({})", list))) used.insert(row[0]);
  return used;
}

std::set<std::int64_t> BoincDatabase::ids_to_spare(const std::string& campaign, std::int64_t first, std::int64_t last) {
  std::set<std::int64_t> ids;
  for (const Row& row : query(fmt::format(
           "SELECT id FROM workunit WHERE id BETWEEN {} AND {} AND (LOCATE({}, name) <> 1 OR file_delete_state = 0)",
           first, last, quoted(fmt::format("burro_{}_", campaign))))) {
    ids.insert(integer_in(row[0]));
  }
  return ids;
}

std::vector<Volunteer> BoincDatabase::users_called(const std::string& word) {
  std::vector<Volunteer> users;
  for (const char* column : {"CAST(id AS CHAR)", "name"}) {
    if (!users.empty()) break;
    for (const Row& row : query(fmt::format("SELECT id, name FROM user WHERE {} = {}", column, quoted(word))))
      users.push_back({.user = integer_in(row[0]), .profile = {visible(row[1])}});
  }
  return users;
}

std::set<std::string> BoincDatabase::published_apps() {
  std::set<std::string> names;
  for (const Row& row : query("SELECT DISTINCT a.name FROM app a JOIN app_version v ON v.appid = a.id "
                              "WHERE a.deprecated = 0 AND v.deprecated = 0")) {
    names.insert(row[0]);
  }
  return names;
}

}  // namespace burro::server
