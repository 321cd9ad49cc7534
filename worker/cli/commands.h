// The subcommands, apart from the parsing of their options. Each prints its answer, or throws.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace burro::cli {

struct SharedOptions {
  std::string device;
  bool json = false;
  bool gentle = false;
};

struct RunOptions {
  std::string unit;
  std::string out;
  double checkpoint_seconds = 60;
  std::uint64_t memory_limit = 0;
  bool fresh = false;
  bool profile = false;
};

struct BenchOptions {
  double seconds = 2;
  std::vector<std::string> names;  // none: all
  bool tune = false;
};

struct CheckOptions {
  std::string result;
  std::uint64_t audits = 0;
};

// Whether the result passes.
bool check_command(const SharedOptions& shared, const CheckOptions& options);
void run_command(const SharedOptions& shared, const RunOptions& options);
void devices_command(const SharedOptions& shared);
void install_command(const SharedOptions& shared, const std::string& folder);
void bench_command(const SharedOptions& shared, const BenchOptions& options);

}  // namespace burro::cli
