// Times one Collatz unit under several tunings, and checks that all give the same answer.
//
//   collatz-sweep DEVICE UNIT VARIANT...
//
// UNIT is a unit's JSON. A variant changes fields of the device's default Tuning, as in "round=8,first_jumps=6"; "-"
// changes none. The log has each variant's time by kernel.
#include <fmt/core.h>

#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

#include "support/sha256.h"
#include "support/system.h"
#include "support/text.h"
#include "worker/jobs/collatz/goal_type.h"
#include "worker/jobs/collatz/job.h"
#include "worker/run/target_choice.h"

namespace burro::collatz {
namespace {

Tuning varied(Tuning tuning, const std::string& variant) {
  const std::map<std::string, unsigned Tuning::*> fields{
      {"group_size", &Tuning::group_size},
      {"local_jumps", &Tuning::local_jumps},
      {"inline_ptx", &Tuning::inline_ptx},
      {"lanes", &Tuning::lanes},
      {"unroll", &Tuning::unroll},
      {"round", &Tuning::round},
      {"blocks_per_item", &Tuning::blocks_per_item},
      {"first_jumps", &Tuning::first_jumps},
      {"second_jumps", &Tuning::second_jumps},
      {"max_depth", &Tuning::max_depth},
      {"depth_step", &Tuning::depth_step},
      {"block_bits", &Tuning::block_bits},
      {"piece_bits", &Tuning::piece_bits},
      {"queue_bits", &Tuning::queue_bits},
      {"growth_percent", &Tuning::growth_percent},
      {"first_shrink", &Tuning::first_shrink},
      {"second_shrink", &Tuning::second_shrink},
      {"later_jumps", &Tuning::later_jumps},
      {"later_shrink", &Tuning::later_shrink},
      {"split", &Tuning::split},
      {"lookahead_kib", &Tuning::lookahead_kib},
      {"words", &Tuning::words},
      {"least_blind_rise", &Tuning::least_blind_rise},
  };
  std::istringstream settings{variant};
  for (std::string name, value; std::getline(settings, name, '=') && std::getline(settings, value, ',');) {
    tuning.*fields.at(name) = static_cast<unsigned>(std::stoul(value));
  }
  return tuning;
}

auto compiled_in(const Tuning& tuning) {
  return std::array{tuning.first_jumps, tuning.second_jumps, tuning.blocks_per_item,
                    tuning.group_size,  tuning.words,        tuning.split};
}

// Returns the digest of the answer.
std::string time_variant(const SearchUnit& unit, const Target& target, const std::string& variant) {
  const SearchSpec spec = unit.spec();
  const Tuning usual = unit.tuning_for(target);
  const Tuning tuning = varied(usual, variant);
  if (target.cpu && compiled_in(tuning) != compiled_in(usual))
    throw std::invalid_argument{"the CPU engine has that setting compiled in"};
  SearchJob job{unit.make_tally(), make_searcher(spec, target, tuning), target};
  const Stopwatch whole;
  while (job.progress().fraction() < 0.25) job.advance({});
  const Stopwatch rest;
  const Seconds cpu_before = system::cpu_time();
  const Progress warm = job.progress();
  while (!job.is_finished()) job.advance(Seconds{1});
  const auto rate = [&](Seconds time) { return format_magnitude((warm.total - warm.done) / time.count()); };
  fmt::print("{:>9}/s ({} per CPU second) after the first quarter, {:.3f} s in all: {}\n", rate(rest.elapsed()),
             rate(system::cpu_time() - cpu_before), whole.elapsed().count(), variant);
  std::cout.flush();
  return sha256(job.answer().dump());
}

int sweep(const std::vector<std::string>& arguments) {
  if (arguments.size() < 3) throw std::invalid_argument{"too few arguments"};
  Target target = choose_target(arguments.at(0));
  target.profile = true;
  const Json object = Json::parse(arguments.at(1));
  const std::unique_ptr<SearchUnit> unit = type_in(object).parse(object);
  fmt::print("{}\n", target_name(target));
  const std::string expected = time_variant(*unit, target, arguments.at(2));
  int status = 0;
  for (std::size_t i = 3; i < arguments.size(); ++i) {
    if (time_variant(*unit, target, arguments[i]) == expected) continue;
    fmt::print("DIFFERENT ANSWER: {}\n", arguments[i]);
    status = 1;
  }
  return status;
}

}  // namespace
}  // namespace burro::collatz

int main(int argc, char** argv) try {
  return burro::collatz::sweep({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << error.what() << "\nusage: collatz-sweep DEVICE UNIT VARIANT...\n";
  return 2;
}
