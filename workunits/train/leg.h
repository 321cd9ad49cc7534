// The key "leg" of a training unit: the part of the run between two steps. docs/legs.md has the rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "workunits/data/formats/safetensors.h"
#include "workunits/json.h"
#include "workunits/locate.h"

namespace burro {

inline constexpr std::uint32_t kMaxWorkers = 1000;

// The metadata of a state file.
struct StateHeader {
  // A run's whole state, the state that a round's workers share, or what one of them made of that.
  enum class Holds : std::uint8_t { kRun, kRound, kChange };

  Holds holds = Holds::kRun;
  std::string run;  // the digest of its canonical unit, without a leg
  std::uint32_t step = 0;

  bool operator==(const StateHeader&) const = default;

  [[nodiscard]] std::map<std::string, std::string> metadata() const;
  // Throws an InputError if the file is no state.
  static StateHeader of(const ModelFile& file);
};

struct Leg {
  std::uint32_t after = 0;    // the steps before it
  std::uint32_t until = 0;    // its last step
  std::uint32_t workers = 0;  // of a round; 0 if the leg is part of one run
  std::uint32_t worker = 0;   // from 0
  std::uint32_t scored = 0;   // the held-out samples on which a worker first scores the round's state
  std::string digest;         // of the state file; empty if the leg begins a run
  ModelFile state;
  std::uint32_t refresh = 0;  // batches that bring batch norm's running statistics up to date, before any scores
  bool packs = false;         // its change and its moments, into a few bits each

  [[nodiscard]] bool is_of_round() const { return workers != 0; }
  // After the last round, one leg scores the state on all held-out and test samples, and makes the model file.
  [[nodiscard]] bool only_scores() const { return is_of_round() && until == after; }

  // As in "steps 51 to 100, as worker 2 of 4".
  [[nodiscard]] std::string text() const;

  // These two throw an InputError.
  static Leg parse(const Json& object, const Locate& locate);
  static void check_length_of_round(std::uint64_t steps, std::uint64_t batch);
  [[nodiscard]] Json canonical() const;
  // Reads canonical() back, without the state.
  static Leg from_canonical(const Json& object);
  // Returns the value of "leg" for a unit whose state file has the name that state_file_name() gives.
  [[nodiscard]] Json typed() const;
};

inline std::string state_file_name(const std::string& digest) { return digest + ".safetensors"; }

// Returns the leg of a result's unit, if it has one.
std::optional<Leg> leg_of(const Json& result);

// Returns the digest of a canonical unit without its leg.
std::string digest_of_run(Json canonical_unit);

}  // namespace burro
