#include "cli/burro/commands.h"
#include "tools/inspect/compare.h"

namespace burro::cli {

void add_compare(CommandLine& line) {
  const auto paths = std::make_shared<std::array<std::string, 2>>();
  CLI::App& command = line.add_command("compare", "Say whether two results or models are the same",
                                       "The exit status is 1 if they differ. It then says where they first part, and "
                                       "how far.\n\nExample:\n  burro compare first-run second-run");
  add_operand(command, "a", paths->front(), "A result, a model, or the folder of a run");
  add_operand(command, "b", paths->back(), "Another");
  command.callback([&line, paths] {
    const auto [is_same, differences] =
        inspect::compare(inspect::Artifact::at(paths->front()), inspect::Artifact::at(paths->back()));
    line.has_found_fault = !is_same;
    Json answer = differences.json();
    answer["same"] = is_same;
    if (line.shared.json) return print_answer(answer);
    print_text("{} and {} {}\n{}", paths->front(), paths->back(),
               is_same ? "are the same, byte for byte." : "differ.\n", differences.text());
  });
}

}  // namespace burro::cli
