#include "cli/burro/commands.h"
#include "tools/devices/memtest_verdict.h"
#include "worker/run/target_choice.h"

namespace burro::cli {
namespace {

using memory::MemtestOptions;

// Returns whether the test found wrong data.
bool memtest_command(const SharedOptions& shared, const MemtestOptions& options) {
  constexpr std::uint64_t kLeastLimit = 1 << 20;
  if (options.limit != 0 && options.limit < kLeastLimit) throw InputError{"--limit must be 1M or more, as in 256M"};
  const Target target = choose_target(shared.device);
  if (!target.device) throw InputError{"memtest needs an OpenCL device"};
  const memory::MemoryTest test = memory::test_memory(target, options.limit, options.overcommit);
  if (shared.json) {
    print_answer(memtest_json(test, *target.device));
  } else {
    print_text("{}", memtest_text(test, *target.device, options));
  }
  if (test.faults.words == 0 && test.ordinary.tested == 0) throw DeviceError{"no memory could be tested"};
  return test.faults.words > 0;
}

}  // namespace

void add_memtest(CommandLine& line) {
  const auto options = std::make_shared<MemtestOptions>();
  CLI::App& command = line.add_command("memtest", "Find how much of a device's memory can really be used",
                                       "The exit status is 1 after wrong data, and 3 if nothing could be "
                                       "tested.\n\nExamples:\n  burro memtest\n  burro memtest --limit 256M");
  line.add_device_option(command, "the best one", "");
  add_option(command, "--limit", "SIZE", options->limit,
             "Test up to so much, as in 256M\n(default: all but some room for the desktop)")
      ->transform(size_in_bytes());
  command.add_flag("--overcommit", options->overcommit,
                   "Also go past the claimed size. The desktop may\nfreeze meanwhile.");
  command.callback([&line, options] { line.has_found_fault = memtest_command(line.shared, *options); });
}

}  // namespace burro::cli
