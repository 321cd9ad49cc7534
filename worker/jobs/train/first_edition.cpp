#include "worker/jobs/train/first_edition.h"

#include <nlohmann/json.hpp>

#include "checkpoint/store.h"
#include "support/log.h"
#include "worker/jobs/train/kind.h"
#include "workunits/fields.h"

namespace burro::train {
namespace {

bool is_stored_name(const std::string& name) {
  return name.find_first_not_of("0123456789abcdef") == kStoredNameDigits && name.substr(kStoredNameDigits) == ".gz";
}

// The file of samples, unless the unit says its edition, as those of later campaigns do.
std::filesystem::path samples_of_unmarked(const Json& object) {
  const Json* data = find_field(object, "data");
  if (find_field(object, kEditionKey) != nullptr || data == nullptr || !data->is_object()) return {};
  const Json name = data->value("x", data->value("text", Json{}));
  return name.is_string() ? name.get<std::string>() : "";
}

// What a folder's files say of the unit that made them. Whoever goes on to use them reports any damage.
class WorkIn {
 public:
  void add(const std::filesystem::path& folder) {
    for (const std::filesystem::path& path : checkpoint::Store{folder, ""}.paths()) {
      try {
        if (file_exists(path)) headers_ += InputFile{path, path.string()}.read(kHeaderBytes);
      } catch (const InputError&) {
        continue;
      }
    }
    try {
      if (const ResultFile result{folder / kResultName, kMaxResultBytes}; file_exists(result.path))
        units_.push_back(parse_result(result.read()).at("unit"));
    } catch (const InputError&) {
      return;
    }
  }

  [[nodiscard]] bool exists() const { return !headers_.empty() || !units_.empty(); }
  [[nodiscard]] bool is_of(const Unit& unit) const {
    const Json lineage = unit.lineage(unit.canonical());
    return headers_.find(unit_digest(lineage)) != std::string::npos ||
           std::ranges::any_of(units_, [&](const Json& other) { return unit.lineage(other) == lineage; });
  }

 private:
  static constexpr std::size_t kHeaderBytes = 76;  // they end with the unit's digest

  std::string headers_;
  std::vector<Json> units_;
};

std::unique_ptr<Unit> parse_by(Edition edition, const Json& object, const Locate& locate) {
  return unit_of(TrainUnit::parse(object, locate, {.edition = edition}));
}

// A leg parses only if its state is of its run.
std::unique_ptr<Unit> first_edition_of(const Json& object, const Locate& locate, const WorkIn& work) try {
  const Json* leg = find_field(object, "leg");
  const bool has_state = leg != nullptr && leg->contains("from");
  if (!has_state && !work.exists()) return nullptr;
  std::unique_ptr<Unit> unit = parse_by(kFirstEdition, object, locate);
  if (!has_state && !work.is_of(*unit)) return nullptr;
  return unit;
} catch (const InputError&) {
  return nullptr;
}

std::unique_ptr<Unit> parse_for(const WorkIn& work, const Json& object, const Locate& locate) {
  std::unique_ptr<Unit> unit;
  std::string change = "correct it";
  try {
    unit = parse_by({}, object, locate);
  } catch (const InputError& error) {
    unit = first_edition_of(object, locate, work);
    if (!unit) throw;
    change = fmt::format("refuse it: {}", error.what());
  }
  if (!setup_of(*unit).unit.edition.is_first) {
    if (!work.exists() || work.is_of(*unit)) return unit;
    std::unique_ptr<Unit> first = first_edition_of(object, locate, work);
    if (!first || !work.is_of(*first)) return unit;
    unit = std::move(first);
  }
  log::warning("an earlier release began this run, and it goes on as it began. A fresh run would {}", change);
  return unit;
}

}  // namespace

std::unique_ptr<Unit> parse_as_begun(const Json& object, const Locate& locate, const std::filesystem::path& folder,
                                     const std::filesystem::path& own_folder) {
  const std::filesystem::path samples = samples_of_unmarked(object);
  WorkIn work;
  if (!folder.empty()) work.add(folder);
  // An export names the campaign's files by their whole paths.
  if (!own_folder.empty() && is_stored_name(samples.filename().string())) work.add(own_folder);
  std::unique_ptr<Unit> unit =
      is_stored_name(samples.string()) ? parse_by(kFirstEdition, object, locate) : parse_for(work, object, locate);
  for (const std::string& note : setup_of(*unit).unit.notes) log::info("{}", note);
  for (const std::string& warning : setup_of(*unit).unit.warnings) log::warning("{}", warning);
  return unit;
}

}  // namespace burro::train
