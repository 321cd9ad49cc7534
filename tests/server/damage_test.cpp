// Flipped bits and lost files among what a project stores: each is found and named, and can be mended.
#include <fmt/core.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <random>

#include "server/sqlite_file.h"
#include "tests/harness/paths.h"
#include "tests/server/project_fixture.h"

namespace burro::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Damage : public ProjectTest {
 protected:
  static constexpr const char* kLedger = "campaigns/campaigns.sqlite";

  void finish(const std::string& keys) const {
    write_campaign("c.json", keys);
    project({"local", "c.json", "--device", "host"});
    project({"export", "c", "--out", "before"});
    project({"backup", "good"});
  }
  void finish_range() const { finish("'kind': 'range', 'start': 1, 'count': 3000, 'unit_count': 1000, 'segments': 4"); }
  void finish_sweep() const { finish("'kind': 'sweep', 'unit': 'unit.json', 'grid': {'net': ['3n', '4n-3n']}"); }

  // Flips a bit in the last of these bytes, wherever the file has them. The log beside the file may have them too.
  void flip(const std::string& file, const std::string& bytes) const {
    for (const char* ending : {"-wal", "-shm"}) fs::remove(folder_ / (file + ending));
    std::string flipped = bytes;
    flipped.back() ^= 1;
    ASSERT_THAT(folder_.read(file), HasSubstr(bytes));
    folder_.write(file, boost::replace_all_copy(folder_.read(file), bytes, flipped));
  }

  void flip_in_outputs(const std::string& name) const {
    const std::string store = "campaigns/c/results.sqlite";
    const Words outputs = server::SqliteFile{folder_ / store, 2}.all(server::SqliteFile::text_in,
                                                                     "SELECT bytes FROM outputs WHERE name = ?", name);
    for (const std::string& bytes : outputs) flip(store, bytes.substr(bytes.size() - 60, 30));
  }

  [[nodiscard]] Outcome outcome_of(const Words& arguments) const { return run_to_end(project_command(arguments)); }

  void expect_found(const std::string& finding) const {
    const Outcome check = outcome_of({"status", "--check"});
    EXPECT_THAT(check, exits(1));
    EXPECT_THAT(check.out + check.err, HasSubstr(finding));
    EXPECT_THAT(outcome_of({"backup", "bad"}), exits(3, finding));
    EXPECT_FALSE(folder_.has("bad"));
  }

  void expect_mended() const {
    project({"status", "--check"});
    project({"export", "c", "--out", "after"});
    for (const fs::path& file : fs::directory_iterator{folder_ / "before"})
      EXPECT_EQ(folder_.read("after" / file.filename()), folder_.read(file)) << file;
  }

  [[nodiscard]] std::string total_in(const std::string& file) const {
    return Json::parse(folder_.read(file)).at("total_delay");
  }

  // Root may write anything, so it gives that right up.
  [[nodiscard]] Outcome as_reader(const Words& arguments) const {
    Command command = project_command(arguments);
    if (geteuid() == 0) command.words.insert(command.words.begin(), {"setpriv", "--bounding-set=-dac_override"});
    run_to_end({{"chmod", "-R", "a-w", folder_ / "campaigns"}});
    Outcome outcome = run_to_end(command);
    run_to_end({{"chmod", "-R", "u+w", folder_ / "campaigns"}});
    return outcome;
  }
};

TEST_F(Damage, ToAFigureFailsTheExportAndIsRebuiltFromTheResults) {
  finish_range();
  project({"export", "c", "--unit", "2"});
  for (const char* file : {"before/range.json", "c-2/result.json"}) {
    flip(kLedger, '"' + total_in(file));
    EXPECT_THAT(outcome_of({"export", "c", "--out", "after"}), exits(3, "is damaged"));
    expect_found("campaigns.sqlite: in the table");
    project({"rebuild"});
    expect_mended();
  }
}

TEST_F(Damage, ToWhatCannotBeDerivedNeedsTheBackup) {
  finish_range();
  flip(kLedger, R"("unit_count": 1000)");
  expect_found(R"(name "c" is damaged)");
  EXPECT_THAT(outcome_of({"rebuild"}), exits(3, "`restore` a backup"));
  expect_found(R"(name "c" is damaged)");
  project({"restore", "good"});
  expect_mended();
}

TEST_F(Damage, ToAResultOrADataFileIsFoundAndRestored) {
  finish_sweep();
  const fs::path data = *fs::directory_iterator{folder_ / "campaigns/c/data"};
  const std::vector<std::pair<std::function<void()>, std::string>> harms{
      {[&] { flip_in_outputs("model.safetensors"); }, "model.safetensors of the unit"},
      {[&] { flip("campaigns/c/results.sqlite", R"("audited":0)"); }, "the row with unit"},
      {[&] { fs::remove(folder_ / "campaigns/c/results.sqlite"); }, "the result of unit 2 of c is lost"},
      {[&] { fs::resize_file(folder_ / "campaigns/c/results.sqlite", 20'000); }, "results.sqlite: it is damaged"},
      {[&] { fs::resize_file(data, 40); }, data.filename().string() + " is damaged"},
      {[&] { fs::remove(data); }, data.filename().string() + " is lost"}};
  for (const auto& [harm, finding] : harms) {
    harm();
    expect_found(finding);
    project({"restore", "good"});
    expect_mended();
  }
}

TEST_F(Damage, ToAResultWithoutABackupCostsOnlyItsUnit) {
  finish_range();
  server::SqliteFile{folder_ / "campaigns/c/results.sqlite", 2}.run(
      "UPDATE outputs SET size = size + 1 WHERE rowid = 2");
  expect_found("result.json of the unit");
  project({"rebuild"});
  EXPECT_EQ(status("c").at("units").at("done"), 2);
  project({"local", "c", "--device", "host"});
  expect_mended();
}

TEST_F(Damage, InTheBackupTooIsMendedFromWhicheverIsWhole) {
  finish_sweep();
  const fs::path data = *fs::directory_iterator{folder_ / "good/c/data"};
  fs::resize_file(data, 40);
  folder_.write("good/c/results.sqlite", "ruined");
  project({"restore", "good"});
  expect_mended();
  fs::remove(folder_ / "campaigns/c/data" / data.filename());
  EXPECT_THAT(outcome_of({"restore", "good"}), exits(3, data.filename().string() + " is lost"));
}

TEST_F(Damage, AnywhereInTheLedgerNeverChangesAnExportSilently) {
  finish_range();
  const std::string ledger = folder_.read("good/campaigns.sqlite");
  std::mt19937 random{25};
  for (int flips = 0; flips < 60;) {
    std::string bytes = ledger;
    char& byte = bytes.at(random() % bytes.size());
    if (byte == 0) continue;  // most of the file is empty
    ++flips;
    byte = static_cast<char>(byte ^ 1 << random() % 8);
    for (const char* file : {"campaigns/campaigns.sqlite-wal", "after"}) fs::remove_all(folder_ / file);
    folder_.write(kLedger, bytes);
    const Outcome outcome = outcome_of({"export", "c", "--out", "after"});
    EXPECT_THAT(outcome.status, testing::AnyOf(0, 2, 3));
    for (const std::string file : {"/range.json", "/units.csv"}) {
      if (outcome.status != 0) continue;
      EXPECT_EQ(folder_.read("after" + file), folder_.read("before" + file)) << &byte - bytes.data();
    }
  }
}

TEST_F(Damage, AReadOnlyProjectCanBeReadWhateverItsVersion) {
  finish_range();
  for (int has_log = 1; has_log >= 0; --has_log) {
    EXPECT_THAT(as_reader({"status", "--check"}), exits(0));
    EXPECT_THAT(as_reader({"export", "c", "--unit", "1", "--out", fmt::format("unit-{}", has_log)}), exits(0));
    EXPECT_THAT(as_reader({"backup", fmt::format("backup-{}", has_log)}), exits(0));
    EXPECT_THAT(as_reader({"pause", "c"}), exits(3, "it is read-only"));
    for (const char* file : {"campaigns.sqlite-wal", "campaigns.sqlite-shm", "c/results.sqlite-wal"})
      fs::remove(folder_ / "campaigns" / file);
  }
  fs::remove_all(folder_ / "campaigns");
  fs::copy(source_file("tests/formats/campaigns_2"), folder_ / "campaigns", fs::copy_options::recursive);
  EXPECT_THAT(as_reader({"export", "range", "--unit", "2"}), exits(0));
  EXPECT_THAT(as_reader({"pause", "range"}), exits(3, "it is read-only"));
}

TEST_F(Damage, AMigrationMendsAFlippedFigureAndActsOnEarlierRefutations) {
  fs::copy(source_file("tests/formats/campaigns_2"), folder_ / "campaigns", fs::copy_options::recursive);
  const Json stored = Json::parse(folder_.read("campaigns/status.json")).at("campaigns").at(0);
  flip(kLedger, '"' + stored.at("total_delay").get<std::string>());
  EXPECT_EQ(status("range").at("total_delay"), stored.at("total_delay"));

  fs::remove_all(folder_ / "campaigns");
  fs::copy(source_file("tests/formats/campaigns_2"), folder_ / "campaigns", fs::copy_options::recursive);
  server::SqliteFile{folder_ / kLedger, 2}.run("REPLACE INTO volunteers VALUES(8, 'Larry', 2, 0)");
  server::SqliteFile{folder_ / "campaigns/range/results.sqlite", 1}.run(
      "UPDATE results SET provenance = json_set(provenance, '$.contributions', json(?))",
      R"([{"user": 8, "user_name": "Larry", "host": 3, "sent": 1, "received": 2}])");
  EXPECT_EQ(status("range").at("frontier"), "1");
  EXPECT_THAT(folder_.read("campaigns/range/results.sqlite"), testing::Not(HasSubstr("Larry")));
}

}  // namespace
}  // namespace burro::test
