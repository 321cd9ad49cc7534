// The four things that the server asks of a campaign. Each kind overrides what concerns it.
#pragma once

#include <map>

#include "server/ledger.h"
#include "server/result_store.h"
#include "support/byte_stream.h"
#include "tools/charts/page.h"
#include "worker/run/kind.h"

namespace burro::server {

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

// Makes the units, and says which devices may take them.
struct UnitSource {
  virtual ~UnitSource() = default;
  // Adds about `wanted` waiting units for this queue or for any, or as many as can be made now.
  virtual void make_units(std::int64_t wanted, const std::optional<std::string>& queue) = 0;
  // Adds the next units as far as they are certain. A restored ledger may lack some whose digests `was_made` knows.
  virtual void make_certain_units(const std::function<bool(const std::string&)>& was_made) = 0;
  [[nodiscard]] virtual bool has_more_units() const = 0;
  [[nodiscard]] virtual std::string queue_of(const UnitRow& unit) const = 0;
  // The queue for a further job of a unit that holds the campaign back.
  [[nodiscard]] virtual std::string queue_to_hurry(const UnitRow& unit) const { return queue_of(unit); }
  // The queues for which there are units waiting, or for which some can be made now.
  [[nodiscard]] virtual std::set<std::string> queues() const = 0;
};

// Takes accepted results into the campaign's progress.
struct ResultMerger {
  virtual ~ResultMerger() = default;
  // Returns a unit's outputs in the form in which the store keeps them. Equal outputs give equal forms.
  [[nodiscard]] virtual Outputs stored_form(const UnitRow& /*unit*/, Outputs outputs) const { return outputs; }
  // Returns the part of a result that the unit's row keeps.
  [[nodiscard]] virtual Json summary_of(const Json& result) const = 0;
  // Deletes what only this unit needed.
  virtual void note_done(const UnitRow& /*unit*/) {}
  // Does the part of merging that is too slow for a transaction. Any process may do it, any number of times.
  virtual void merge_states() {}
  // Merges up to `most` finished units. Returns whether more may be ready.
  virtual bool merge_finished_units(std::int64_t /*most*/) { return false; }
  // Takes all units out of the progress, so that it can be merged again without some.
  virtual void unmerge() {}
};

// What tells, besides a second copy, whether to trust a result.
struct ResultEvidence {
  virtual ~ResultEvidence() = default;
  // Searches for about a second at most. Returns nothing if the campaign has no audits.
  [[nodiscard]] virtual std::optional<AuditTrial> try_audit(const Target& /*target*/) const { return std::nullopt; }
  // Whether a result would put a new record, or a new candidate for one, into the answer.
  [[nodiscard]] virtual bool holds_record(const Json& /*result*/) const { return false; }
  // The long glides that a result lists, and their expected number, if the campaign has that proof of work.
  [[nodiscard]] virtual std::optional<Finds> finds_in(const Json& /*result*/) const { return std::nullopt; }
};

// What `add`, `status`, `report` and `export` give the operator.
struct CampaignAnswer {
  virtual ~CampaignAnswer() = default;
  // Logs what an operator should know before volunteers get the campaign.
  virtual void log_advice() const {}
  [[nodiscard]] virtual Overview overview() const = 0;
  [[nodiscard]] virtual std::vector<Chart> charts() const = 0;
  [[nodiscard]] virtual std::optional<Surface> surface() const { return std::nullopt; }
  [[nodiscard]] virtual ExportedFiles files_of_answer() const = 0;
  [[nodiscard]] virtual StreamedFiles tables_of_units() const { return {}; }
  // A finished unit's outputs and side files, and a unit.json that runs. Throws an InputError for any other number.
  [[nodiscard]] virtual ExportedFiles files_of_unit(std::int64_t number) const = 0;
};

}  // namespace burro::server
