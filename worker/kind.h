// The kinds of work unit. Nothing outside kind.cpp knows which there are.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernels/opencl/target.h"
#include "worker/job.h"
#include "workunits/locate.h"

namespace burro {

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
  // Lines for the log.
  [[nodiscard]] virtual std::vector<std::string> describe() const = 0;
  // The unit must outlive the job.
  [[nodiscard]] virtual std::unique_ptr<Job> make_job(const Target& target) const = 0;
  // The SHA-256 of each file that goes with this unit's result, by its name.
  [[nodiscard]] virtual std::map<std::string, std::string> file_digests(const Json& /*result*/) const { return {}; }
  // This unit's result, for people to read.
  [[nodiscard]] virtual std::string summarize(const Json& result) const = 0;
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

struct Kind {
  std::string_view name;
  std::string_view title;  // of its BOINC app
  std::unique_ptr<Unit> (*parse)(const Json& object, const Locate& locate);
  std::vector<Benchmark> (*benchmarks)();
  // The functions may be null, and are for devices only. Tuning is for the benchmarks, or the efficiency, so named.
  std::string_view efficiency_name;
  Efficiency (*measure_efficiency)(const Target& target, Seconds duration) = nullptr;
  void (*tune)(const Target& target, const std::vector<std::string>& names) = nullptr;
};

const std::vector<Kind>& kinds();

// Throws an InputError that names the file and the cause.
std::unique_ptr<Unit> load_unit(const std::filesystem::path& path, const Locate& locate);
// With the unit's files named relative to its own.
std::unique_ptr<Unit> load_unit(const std::filesystem::path& path);

}  // namespace burro
