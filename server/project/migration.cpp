#include "server/project/migration.h"

#include "server/sqlite_file.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"

namespace burro::server {
namespace {

std::filesystem::path old_results_of(const Campaign& campaign) { return campaign.folder().root / "results"; }

// Returns whether it could read them all.
bool store_old_results(Ledger& ledger, const Campaign& campaign) {
  bool is_whole = true;
  const auto store = [&](const UnitRow& unit) {
    if (unit.state != UnitState::kDone && unit.state != UnitState::kAuditing) return;
    const std::filesystem::path folder =
        old_results_of(campaign) / std::to_string(unit.number / 1000) / std::to_string(unit.number);
    try {
      Outputs outputs;
      for (std::size_t i = 0; const std::string& name : campaign.kind().outputs())
        outputs[name] = ResultFile{folder / (name + ".gz"), unit.needs.output_bytes.at(i++)}.read();
      campaign.results().add(unit.digest, outputs, {.needs_audit = unit.state == UnitState::kAuditing});
    } catch (const InputError& error) {
      log::warning("{}. The ledger keeps its summary of that result", error.what());
      is_whole = false;
    }
  };
  campaign.results().file().transact([&] { ledger.for_each_unit(campaign.row().id, store); });
  return is_whole;
}

void choose_queues(Ledger& ledger, const Campaign& campaign) {
  for (const UnitState state : {UnitState::kWaiting, UnitState::kIssuing, UnitState::kIssued}) {
    for (UnitRow& unit : ledger.units(campaign.row().id, state)) {
      unit.queue = campaign.queue_of(unit);
      ledger.save(unit);
    }
  }
}

}  // namespace

void migrate(Project& project) {
  std::vector<std::filesystem::path> emptied;
  project.ledger().upgrade([&] {
    log::info("Migrating {} to format {}", project.folder().string(), Ledger::kVersion);
    for (const std::string& name : project.campaign_names()) {
      const std::unique_ptr<Campaign> campaign = project.campaign(name);
      choose_queues(project.ledger(), *campaign);
      project.ledger().note_advance(campaign->row().id);
      if (file_exists(old_results_of(*campaign)) && store_old_results(project.ledger(), *campaign))
        emptied.push_back(old_results_of(*campaign));
    }
  });
  for (const std::filesystem::path& folder : emptied) std::filesystem::remove_all(folder);
}

}  // namespace burro::server
