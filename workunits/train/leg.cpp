#include "workunits/train/leg.h"

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/sha256.h"
#include "workunits/data/data_set.h"
#include "workunits/fields.h"
#include "workunits/result_file.h"
#include "workunits/train/limits.h"
#include "workunits/train/weights/run_folder.h"

namespace burro {
namespace {

constexpr std::uint32_t kMaxRefresh = 10'000;
constexpr std::array kHoldsNames{"run", "round", "change"};

std::uint32_t count_or_zero(const Json& object, std::string_view key, std::uint64_t least, std::uint64_t most) {
  return static_cast<std::uint32_t>(count_field(object, key, least, most).value_or(0));
}

Leg counts_of_leg(const Json& object) {
  Leg leg{.workers = count_or_zero(object, "workers", 1, kMaxWorkers)};
  for (const char* key : {"worker", "score", "refresh", "pack"}) {
    if (!leg.is_of_round() && find_field(object, key) != nullptr)
      throw InputError{R"("worker", "score", "refresh" and "pack" need "workers")"};
  }
  leg.refresh = count_or_zero(object, "refresh", 0, kMaxRefresh);
  leg.packs = flag_field(object, "pack").value_or(false);
  leg.worker = count_or_zero(object, "worker", 0, leg.workers - 1);
  leg.scored = count_or_zero(object, "score", 1, kMaxSamples);
  if (find_field(object, "until") == nullptr) throw InputError{R"("until" is missing; it is the leg's last step)"};
  leg.until = count_or_zero(object, "until", 0, kMaxSteps);
  return leg;
}

}  // namespace

std::map<std::string, std::string> StateHeader::metadata() const {
  return {
      {"holds", kHoldsNames.at(static_cast<std::size_t>(holds))}, {"state_of", run}, {"step", std::to_string(step)}};
}

StateHeader StateHeader::of(const ModelFile& file) {
  const Json entries = file.metadata;
  const std::optional<std::size_t> holds = choice_field(entries, "holds", {kHoldsNames.begin(), kHoldsNames.end()});
  if (!holds) throw InputError{R"(the file is no state of a run; to start from a model, name it in "init")"};
  return {static_cast<Holds>(*holds), entries.value("state_of", ""), count_or_zero(entries, "step", 0, kMaxSteps)};
}

Leg Leg::parse(const Json& object, const Locate& locate) {
  if (!object.is_object()) throw InputError{R"(expected an object, such as {"until": 500})"};
  require_known_keys(object, {"from", "until", "workers", "worker", "score", "refresh", "pack"});
  Leg leg = counts_of_leg(object);
  if (const std::optional<std::string> name = text_field(object, "from")) {
    // No edition could go on from a damaged state as its run began.
    std::string bytes = ResultFile{checked_model_in(locate(*name), {}), kMaxOtherOutputBytes}.read();
    leg.digest = sha256(bytes);
    leg.state = parse_safetensors(std::move(bytes), *name);
    const StateHeader header = StateHeader::of(leg.state);
    if (header.holds != (leg.is_of_round() ? StateHeader::Holds::kRound : StateHeader::Holds::kRun)) {
      throw InputError{fmt::format(R"({} holds a {}, but a leg {} "workers" starts from a {})", *name,
                                   leg.state.metadata.at("holds"), leg.is_of_round() ? "with" : "without",
                                   leg.is_of_round() ? "round" : "run")};
    }
    leg.after = header.step;
  } else if (leg.is_of_round()) {
    throw InputError{R"("workers" needs the round's state in "from")"};
  }
  if (leg.until <= leg.after && !leg.only_scores())
    throw InputError{fmt::format(R"("until" must be past step {}, after which the leg begins)", leg.after)};
  if (leg.only_scores()) leg.worker = leg.scored = 0;
  return leg;
}

void Leg::check_length_of_round(std::uint64_t steps, std::uint64_t batch) {
  if (steps * batch > kMaxSamples) throw InputError{"a round's leg may train on at most 2^30 samples"};
}

std::string Leg::text() const {
  if (only_scores()) return fmt::format("the scores after step {}", after);
  return fmt::format("steps {} to {}{}", after + 1, until,
                     is_of_round() ? fmt::format(", as worker {} of {}", worker, workers) : "");
}

Json Leg::canonical() const {
  Json object{{"until", until}};
  if (!digest.empty()) object["from"] = digest;
  if (packs && !only_scores()) object["pack"] = true;
  for (const auto& [key, count] :
       {std::pair{"after", after}, {"workers", workers}, {"worker", worker}, {"score", scored}, {"refresh", refresh}}) {
    if (count != 0) object[key] = count;
  }
  return object;
}

Leg Leg::from_canonical(const Json& object) {
  Leg leg = counts_of_leg(object);
  leg.after = count_or_zero(object, "after", 0, leg.until);
  leg.digest = text_field(object, "from").value_or("");
  return leg;
}

Json Leg::typed() const {
  Json object = canonical();
  object.erase("after");
  if (!digest.empty()) object["from"] = state_file_name(digest);
  return object;
}

std::optional<Leg> leg_of(const Json& result) {
  const Json* leg = find_field(result.at("unit"), "leg");
  return leg != nullptr ? std::optional{Leg::from_canonical(*leg)} : std::nullopt;
}

std::string digest_of_run(Json canonical_unit) {
  canonical_unit.erase("leg");
  return unit_digest(canonical_unit);
}

}  // namespace burro
