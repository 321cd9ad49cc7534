#include "tools/devices/memtest_verdict.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/table.h"
#include "support/text.h"

namespace burro::memory {
namespace {

struct MemoryVerdict {
  std::string_view key;
  std::string sentence;
  std::string_view next_step;
};

MemoryVerdict verdict_on(const MemoryTest& test) {
  constexpr std::uint64_t kEnoughForAnySearch = 320 << 20;
  const Filling& filling = test.ordinary;
  const std::string size = format_bytes(filling.tested);
  if (test.faults.words > 0) {
    return {"wrong_data", "WRONG DATA: this memory does not return what was written.",
            "Undo any overclock and check the cooling. If it still fails, do not compute on this device."};
  }
  if (filling.tested == 0) {
    return {"could_not_test", "Could not test. That shows no fault in the hardware.",
            "Close other programs that use the device, or update its driver."};
  }
  if (filling.end == Filling::End::kRefused && filling.tested < kEnoughForAnySearch) {
    return {"small_tasks_only", fmt::format("Ready for small tasks only: {} can be used.", size),
            "Close other programs that use the device, to free more."};
  }
  return {"ready",
          fmt::format("Ready: {}{} can be used.", filling.end == Filling::End::kRefused ? "" : "at least ", size),
          "Nothing. A short test does not rule out faults from heat; `burro selftest --minutes 30` looks for those."};
}

std::string why_it_stopped(const Filling& filling, const std::string& at_its_aim) {
  switch (filling.end) {
    case Filling::End::kReached:
      return at_its_aim;
    case Filling::End::kRefused:
      return "the driver had no more to give, which is no fault: it and other programs hold the rest (" +
             filling.problem + ")";
    case Filling::End::kHostIsShort:
      return "more might have driven the system into swap";
    default:
      return filling.problem;
  }
}

std::string account_of_overcommit(const std::optional<Filling>& filling, const MemoryTest& test,
                                  std::uint64_t claimed) {
  if (!filling) return "not tried: it needs a --limit above the claimed size, and memory that can be tested";
  if (filling->tested <= claimed) {
    return fmt::format("{}: {}", filling->end == Filling::End::kHostIsShort ? "unknown" : "no",
                       why_it_stopped(*filling, "the limit is too close to the claimed size"));
  }
  return fmt::format(
      "yes, {}, probably in system memory; a pass over all of it takes {:.1f} times as long for each byte",
      format_bytes(filling->tested), test.ordinary.bytes_per_second / filling->bytes_per_second);
}

Json filling_json(const std::optional<Filling>& filling) {
  constexpr std::array kEnds{"reached", "could_not_allocate", "host_memory", "failed"};
  if (!filling) return {};
  return {{"tested_bytes", filling->tested},
          {"largest_buffer_bytes", filling->largest_buffer},
          {"bytes_per_second", filling->bytes_per_second},
          {"end", kEnds.at(static_cast<std::size_t>(filling->end))},
          {"problem", filling->problem.empty() ? Json{} : Json(filling->problem)}};
}

}  // namespace

std::string memtest_text(const MemoryTest& test, const DeviceInfo& device, const MemtestOptions& options) {
  const Filling& filling = test.ordinary;
  const MemoryVerdict verdict = verdict_on(test);
  Table table;
  const auto row = [&](std::string label, std::string value) {
    table.rows.push_back({std::move(label), std::move(value)});
  };
  row("Device", fmt::format("{}, driver {}; its memory is {}", device.name, device.driver_version,
                            device.shares_host_memory ? "shared with the system" : "its own"));
  row("Claimed", format_bytes(device.global_memory));
  row("Largest single buffer", fmt::format("{} tested; the driver allows {}", format_bytes(filling.largest_buffer),
                                           format_bytes(device.largest_buffer)));
  row("Written and read back", fmt::format("{}, at {}/s", format_bytes(filling.tested),
                                           format_bytes(static_cast<std::uint64_t>(filling.bytes_per_second))));
  row("Stopped because",
      why_it_stopped(filling, options.limit != 0 ? "that is the limit, or all that is claimed"
                                                 : format_bytes(test.left_for_desktop) +
                                                       " is left for the desktop; --limit can go further"));
  if (options.overcommit) {
    row("Spills by itself", account_of_overcommit(test.overcommitted, test, device.global_memory));
    row("Spills with migration", account_of_overcommit(test.migrated, test, device.global_memory));
  }
  row("Wrong words", test.faults.first_byte ? fmt::format("{}, the first at byte {}; wrong bits: {:#010x}",
                                                          test.faults.words, *test.faults.first_byte, test.faults.bits)
                                            : "none");
  row("Time", format_duration(test.time));
  row("What to do", std::string{verdict.next_step});
  return verdict.sentence + "\n\n" + table.text();
}

Json memtest_json(const MemoryTest& test, const DeviceInfo& device) {
  Json answer = filling_json(test.ordinary);
  answer.update({{"verdict", verdict_on(test).key},
                 {"device", device.name},
                 {"claimed_bytes", device.global_memory},
                 {"claimed_buffer_bytes", device.largest_buffer},
                 {"overcommitted", filling_json(test.overcommitted)},
                 {"migrated", filling_json(test.migrated)},
                 {"wrong_words", test.faults.words},
                 {"wrong_bits", test.faults.bits},
                 {"first_wrong_byte", test.faults.first_byte ? Json(*test.faults.first_byte) : Json{}},
                 {"seconds", test.time.count()}});
  return answer;
}

}  // namespace burro::memory
