// The kinds of work unit. Nothing outside kind.cpp knows which there are.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "kernels/opencl/target.h"
#include "worker/job.h"

namespace burro {

// A parsed unit of any kind.
class Unit {
 public:
  virtual ~Unit() = default;

  [[nodiscard]] virtual Json canonical() const = 0;
  // Lines for the log.
  [[nodiscard]] virtual std::vector<std::string> describe() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Job> make_job(const Target& target) const = 0;
  // This unit's result, for people to read.
  [[nodiscard]] virtual std::string summarize(const Json& result) const = 0;
};

// A unit too long to finish, whose steady rate `burro bench` measures.
struct Benchmark {
  std::string name;
  std::unique_ptr<Unit> unit;
};

struct Kind {
  std::string_view name;
  std::string_view title;  // of its BOINC app
  std::unique_ptr<Unit> (*parse)(const Json& object);
  std::vector<Benchmark> (*benchmarks)();
};

const std::vector<Kind>& kinds();

// Throws an InputError that names the file and the cause.
std::unique_ptr<Unit> load_unit(const std::filesystem::path& path);

}  // namespace burro
