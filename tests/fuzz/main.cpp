// libFuzzer's way in. BURRO_FUZZ_TARGET names the parser, whose seeds go into a folder of that name.
// Without it, the program lists the parsers.
#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>

#include "support/errors.h"
#include "support/files.h"
#include "support/log.h"
#include "tests/fuzz/targets.h"

namespace {

const burro::test::FuzzTarget* chosen_target = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("BURRO_FUZZ_TARGET");
  if (name == nullptr) {
    for (const auto& entry : burro::test::fuzz_targets()) fmt::print("{}\n", entry.first);
    std::exit(0);
  }
  burro::log::set_editor([](std::string_view, burro::log::Line) { return std::nullopt; });
  chosen_target = &burro::test::fuzz_targets().at(name);
  burro::create_folder(name);
  for (int number = 0; const std::string& seed : chosen_target->seeds) {
    burro::write_file(fmt::format("{}/seed-{}", name, ++number), seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) try {
  chosen_target->parse({bytes, bytes + size});
  return 0;
} catch (const burro::InputError&) {
  return 0;
}

// NOLINTEND(readability-identifier-naming)
