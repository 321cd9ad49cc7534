// What the kinds of campaign have in common. kinds.h lists them.
#pragma once

#include <map>

#include "server/campaigns/policy.h"
#include "server/ledger.h"
#include "server/result_store.h"
#include "support/byte_stream.h"
#include "tools/charts/page.h"
#include "workunits/train/starting_model.h"

namespace burro::server {

// Refuses any key that is neither in `keys` nor common to all campaigns.
void require_campaign_keys(const Json& description, std::vector<std::string_view> keys);

// Whether the value of "device" is a number, and no name.
bool is_rate(const Json& device);

// Whether two descriptions differ in nothing but their names, their policies and these keys.
bool differ_only_in_policy(Json one, Json other, const std::vector<std::string>& other_keys = {});

// The state that a leg starts from. The leg's label names it.
struct StartingState {
  std::string digest;  // of the file
  std::string key;     // under which the store has it, as the output model.safetensors

  static std::optional<StartingState> of(const UnitRow& unit);
  void put_into(Json& label) const { label["starting_state"] = {{"digest", digest}, {"key", key}}; }
  [[nodiscard]] std::string file_name() const;
};

// Where a campaign's files are.
struct CampaignFolder {
  std::filesystem::path root;

  [[nodiscard]] std::filesystem::path data() const { return root / "data"; }
  [[nodiscard]] std::filesystem::path work() const { return root / "work"; }
  [[nodiscard]] std::filesystem::path results() const { return root / "results.sqlite"; }
};

struct Overview {
  double fraction = 0;
  std::function<double(const UnitRow&)> fraction_in;  // the share of the campaign that one unit is
  Json facts;                                         // for `status --json`
  std::vector<Table> tables;                          // the first is short
};

struct AuditTrial {
  Seconds time{};  // of one audit
  Needs unit;      // of the full-sized unit that it is for
};

// The contents of files, by their names.
using ExportedFiles = std::map<std::string, std::string>;
// Files with a line for each unit are written as they are read, since a campaign may have millions.
using StreamedFiles = std::map<std::string, ByteSource>;

// Writes one line of a CSV file.
inline void write_row(const ByteSink& sink, std::vector<std::string> cells) {
  sink(Table{.headings = std::move(cells)}.csv());
}

// A Campaign reflects its row as it was read. A call that changes it must run in the same transaction as that read.
class Campaign {
 public:
  Campaign(Ledger& ledger, CampaignRow row, CampaignFolder folder)
      : ledger_{ledger}, row_{std::move(row)}, folder_{std::move(folder)}, results_{folder_.results()} {}
  virtual ~Campaign() = default;

  [[nodiscard]] const CampaignRow& row() const { return row_; }
  [[nodiscard]] const CampaignFolder& folder() const { return folder_; }
  [[nodiscard]] ResultStore& results() const { return results_; }
  [[nodiscard]] virtual Policy policy() const { return Policy::parse(row_.description); }
  [[nodiscard]] virtual const Kind& kind() const = 0;

  // Applies a new or edited campaign file, whose paths are relative to `base`. Throws an InputError.
  virtual void adopt(Json description, const std::filesystem::path& base) = 0;
  // Adds about `wanted` waiting units for this queue or for any, or as many as can be made now.
  virtual void make_units(std::int64_t wanted, const std::optional<std::string>& queue) = 0;
  // Adds the next units as far as they are certain. A ledger from a backup may lack some whose digests `was_made`
  // knows.
  virtual void make_certain_units(const std::function<bool(const std::string&)>& was_made) = 0;
  [[nodiscard]] virtual bool has_more_units() const = 0;

  [[nodiscard]] virtual std::string queue_of(const UnitRow& unit) const { return policy().queue_for(unit.needs); }
  // The queue for a further job of a unit that holds the campaign back.
  [[nodiscard]] virtual std::string queue_to_hurry(const UnitRow& unit) const { return queue_of(unit); }
  // The queues for which there are units waiting, or for which some can be made now.
  [[nodiscard]] virtual std::set<std::string> queues() const { return ledger_.queues_with_waiting_units(row_.id); }
  // Searches for about a second at most. Returns nothing if the campaign has no audits.
  [[nodiscard]] virtual std::optional<AuditTrial> try_audit(const Target& /*target*/) const { return std::nullopt; }

  // Returns a unit's outputs in the form in which the store keeps them. Equal outputs give equal forms.
  [[nodiscard]] virtual Outputs stored_form(const UnitRow& /*unit*/, Outputs outputs) const { return outputs; }
  // Returns the part of a result that the unit's row keeps.
  [[nodiscard]] virtual Json summary_of(const Json& result) const = 0;
  // Whether a result would put a new record, or a new candidate for one, into the answer.
  [[nodiscard]] virtual bool holds_record(const Json& /*result*/) const { return false; }
  // The long glides that a result lists, and their expected number, if the campaign has that proof of work.
  [[nodiscard]] virtual std::optional<Finds> finds_in(const Json& /*result*/) const { return std::nullopt; }
  // Merges up to `most` finished units into the campaign's progress. Returns whether more may be ready.
  virtual bool merge_finished_units(std::int64_t /*most*/) { return false; }
  // Takes all units out of the campaign's progress, so that it can be merged again without some.
  virtual void unmerge() {}
  // Does the part of merging that is too slow for a transaction. Any process may do it, any number of times.
  virtual void merge_states() {}
  // Deletes what only this unit needed.
  virtual void note_done(const UnitRow& /*unit*/) {}

  [[nodiscard]] std::string bytes_of(const StartingState& state) const;
  // If a waiting leg's state has been deleted, takes back the units that lead to it, and returns true.
  bool go_back_if_state_is_lost(const UnitRow& unit);

  // Logs what an operator should know before volunteers get the campaign.
  virtual void log_advice() const {}
  [[nodiscard]] virtual Overview overview() const = 0;
  [[nodiscard]] virtual std::vector<Chart> charts() const = 0;
  // What `export` writes.
  [[nodiscard]] virtual ExportedFiles files_of_answer() const = 0;
  [[nodiscard]] virtual StreamedFiles tables_of_units() const { return {}; }
  // A finished unit's outputs and side files, and a unit.json that runs as it is. Throws an InputError for any other
  // number.
  [[nodiscard]] virtual ExportedFiles files_of_unit(std::int64_t number) const;

  // Erases a unit's result, and puts the unit among the waiting ones.
  void do_again(UnitRow unit) const;

 protected:
  virtual void start_again_before(const UnitRow& /*leg*/) {}
  [[nodiscard]] ExportedFiles files_of(const UnitRow& unit) const;
  [[nodiscard]] std::vector<Contribution> contributions_to(std::int64_t unit) const;
  // Adds a column that names who computed each row's unit, unless nobody is known.
  void add_contributors(Table& table, const std::string& heading, const std::vector<std::int64_t>& units) const;

  Ledger& ledger_;
  CampaignRow row_;
  CampaignFolder folder_;

 private:
  mutable ResultStore results_;
};

}  // namespace burro::server
