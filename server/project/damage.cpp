#include "server/project/damage.h"

#include <fmt/core.h>

#include "server/sqlite_file.h"
#include "support/files.h"
#include "support/input_file.h"
#include "support/sha256.h"

namespace burro::server {
namespace {

namespace fs = std::filesystem;

class Inspection {
 public:
  explicit Inspection(Project& project) : project_{project} {}

  std::vector<std::string> findings() && {
    project_.ledger().file().for_each_damage([&](const DamageError& error) { note(error); });
    attempt([&] {
      for (const std::string& name : project_.campaign_names()) attempt([&] { inspect(*project_.campaign(name)); });
    });
    if (count_ > findings_.size())
      findings_.push_back(fmt::format("{} more pieces are damaged or lost", count_ - findings_.size()));
    return std::move(findings_);
  }

 private:
  void note(const DamageError& error) {
    constexpr std::size_t kMostNamed = 20;
    const auto ends_alike = [&](const std::string& finding) { return finding.ends_with(error.cause()); };
    if (std::any_of(findings_.begin(), findings_.end(), ends_alike)) return;
    if (++count_ <= kMostNamed) findings_.emplace_back(error.what());
  }

  void attempt(const std::function<void()>& check) try { check(); } catch (const DamageError& error) {
    note(error);
  }

  void inspect(const Campaign& campaign) {
    ResultStore& store = campaign.results();
    attempt([&] {
      if (store.exists()) store.file().require_sound_structure();
      for (const std::string& unit : store.units()) attempt([&] { store.require_whole(unit); });
    });
    std::set<std::string> files;
    std::vector<std::int64_t> lacking;
    project_.ledger().for_each_unit(campaign.row().id, [&](const UnitRow& unit) {
      files.insert(unit.files.begin(), unit.files.end());
      attempt([&] {
        if (lacks_result(campaign, unit)) lacking.push_back(unit.number);
      });
    });
    for (const std::string& file : files) attempt([&] { require_whole_data(campaign.folder().data() / file); });
    // A daemon may have withdrawn a result since its row was read.
    for (const std::int64_t number : lacking) {
      const std::optional<UnitRow> unit = project_.ledger().unit(campaign.row().id, number);
      if (unit && lacks_result(campaign, *unit))
        note({campaign.folder().results(),
              fmt::format("the result of unit {} of {} is lost", number, campaign.row().name)});
    }
  }

  Project& project_;
  std::vector<std::string> findings_;
  std::size_t count_ = 0;
};

// The file may have come gzipped, or we have gzipped it.
bool has_digest(const fs::path& file, const std::string& start) try {
  constexpr std::size_t kBlock = 1 << 20;
  Sha256 packed;
  read_file(file, std::numeric_limits<std::uint64_t>::max(), [&](std::string_view part) { packed.add(part); });
  if (packed.finish().starts_with(start)) return true;
  Sha256 plain;
  InputFile input{file, file.string()};
  for (std::string block; !(block = input.read(kBlock)).empty();) plain.add(block);
  input.require_end();
  return plain.finish().starts_with(start);
} catch (const InputError&) {
  return false;
}

}  // namespace

std::vector<std::string> find_damage(Project& project) { return Inspection{project}.findings(); }

// The outputs of legs are deleted once nothing needs them.
bool lacks_result(const Campaign& campaign, const UnitRow& unit) {
  if (!unit.has_result()) return false;
  if (!campaign.results().find(unit.digest)) return true;
  const std::vector<std::string> outputs = campaign.kind().outputs();
  const auto is_kept = [&](const std::string& output) { return campaign.results().has(unit.digest, output); };
  return !std::all_of(outputs.begin(), outputs.end(), is_kept) && !campaign.policy().has_legs;
}

void require_whole_data(const fs::path& file) {
  if (!file_exists(file)) throw DamageError{file, fmt::format("the data file {} is lost", file.filename().string())};
  if (!has_digest(file, file.stem().string()))
    throw DamageError{file, fmt::format("the data file {} is damaged", file.filename().string())};
}

}  // namespace burro::server
