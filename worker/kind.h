// The kinds of work unit. Nothing outside kind.cpp knows which there are.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/opencl/target.h"
#include "support/files.h"
#include "worker/check.h"
#include "worker/job.h"
#include "workunits/locate.h"

namespace burro {

struct Explanation;

inline constexpr std::string_view kResultName = "result.json";

// What a unit asks of a volunteer's machine, beyond what any task does.
struct Needs {
  double flops = 0;  // or the time of as many
  std::uint64_t memory_bytes = 0;
  std::uint64_t checkpoint_bytes = 0;
  std::vector<std::uint64_t> output_bytes;  // the most for result.json, and for each of the kind's other outputs
};

// A parsed unit of any kind.
class Unit {
 public:
  virtual ~Unit() = default;

  [[nodiscard]] virtual Json canonical() const = 0;
  // What is left of a canonical unit without the keys that only say how long this unit runs. Units that agree in the
  // rest share checkpoints, so a longer one carries on where a shorter one ended.
  [[nodiscard]] virtual Json lineage(Json canonical) const;
  // A sentence on why this unit cannot carry on from a run of another length, if one might expect it to.
  [[nodiscard]] virtual std::string why_length_is_fixed() const { return {}; }
  [[nodiscard]] virtual Needs needs() const = 0;
  // Lines for the log.
  [[nodiscard]] virtual std::vector<std::string> describe() const = 0;
  // For `burro show`.
  [[nodiscard]] virtual Explanation explain() const = 0;
  // The unit must outlive the job. Throws a WrongAnswerError if the device fails a short test of the kernels to be
  // used.
  [[nodiscard]] virtual std::unique_ptr<Job> make_job(const Target& target) const = 0;
  // The fields of the result, if the state is the one in which this unit ends. It needs no device.
  [[nodiscard]] virtual std::optional<Json> answer_in(const checkpoint::State& state) const = 0;
  // The SHA-256 of each file that goes with this unit's result, by its name.
  [[nodiscard]] virtual std::map<std::string, std::string> file_digests(const Json& /*result*/) const { return {}; }
  // This unit's result, for people to read.
  [[nodiscard]] virtual std::string summarize(const Json& result) const = 0;

  std::filesystem::path file;  // canonical; empty if a name stands for the unit
  InputPaths inputs;           // that file, and those that it names
};

// A unit too long to finish, whose steady rate `burro bench` measures.
struct Benchmark {
  std::string name;
  std::function<std::unique_ptr<Unit>()> make_unit;
  double step_size = 0;  // if the work comes in steps: how much of it makes one
};

// The speed of a kind's central kernel, beside the most that the device can do.
struct Efficiency {
  std::string name;
  std::string description;
  double flops = 0;
  double peak_flops = 0;
};

// One known answer for `burro selftest`. It throws a DeviceError if the device fails, and may give a remark.
struct Trial {
  std::string name;
  std::function<std::string(const Target& target)> run;
};

struct Kind {
  std::string_view name;
  std::string_view title;  // of its BOINC app
  std::unique_ptr<Unit> (*parse)(const Json& object, const Locate& locate);
  std::vector<std::string> other_outputs;  // the files beside result.json
  // See worker/check.h. The second may be null.
  std::string (*check)(const Json& result, const ResultFiles& files);
  std::string (*audit)(const Json& result, std::uint64_t parts, const Target& target) = nullptr;
  // For `burro show` and `burro compare`. The second gives nothing for another kind's state. The third takes results
  // of one unit.
  Explanation (*explain_result)(const Json& result);
  Explanation (*explain_state)(std::string_view state);
  Explanation (*find_first_difference)(const Json& one, const Json& other);
  std::vector<Benchmark> (*benchmarks)();
  std::vector<Trial> (*trials)();
  // The functions may be null, and are for devices only. Tuning is for the benchmarks, or the efficiency, so named.
  std::string_view efficiency_name;
  Efficiency (*measure_efficiency)(const Target& target, Seconds duration) = nullptr;
  void (*tune)(const Target& target, const std::vector<std::string>& names) = nullptr;

  [[nodiscard]] std::string app_name() const { return "burro_" + std::string{name}; }
  // result.json first.
  [[nodiscard]] std::vector<std::string> outputs() const;
};

const std::vector<Kind>& kinds();
// Throws an InputError if there is none.
const Kind& kind_named(std::string_view name);
const Kind& kind_of(const Json& result);

// Throws an InputError that names the file and the cause.
std::unique_ptr<Unit> load_unit(const std::filesystem::path& path, const Locate& locate);
// With the unit's files named relative to its own.
std::unique_ptr<Unit> load_unit(const std::filesystem::path& path);

}  // namespace burro
