#include <iostream>

#include "cli/burro/commands.h"
#include "support/system.h"
#include "tools/inspect/artifact.h"
#include "tools/predict/generate.h"
#include "worker/run/target_choice.h"

namespace burro::cli {
namespace {

struct GenerateOptions {
  std::string model;
  std::string prompt = "\n";
  std::uint32_t length = 500;
  predict::Sampling sampling;
};

void generate_command(const SharedOptions& shared, const GenerateOptions& options) {
  const StoredModel model = inspect::load_stored_model(options.model);
  hide_details_of_log();
  predict::TextGenerator generator = inspect::naming(options.model, [&] {
    return predict::TextGenerator{model, options.prompt, options.sampling, choose_target(shared.device)};
  });
  // A program gets the bytes as they are. A terminal gets them a word at a time, so that no character is cut in two.
  const bool is_seen = system::stdout_is_terminal();
  const auto show = [&](const std::string& part) {
    std::cout << (is_seen ? visible(part, Newlines::kKeep) : part) << std::flush;
  };
  std::string unshown = shared.json ? "" : options.prompt;
  for (std::uint32_t i = 0; i < options.length && std::cout; ++i) {
    unshown += generator.next();
    if (!shared.json && (unshown.back() == ' ' || unshown.back() == '\n')) show(std::exchange(unshown, ""));
  }
  if (shared.json) return print_answer({{"prompt", options.prompt}, {"text", unshown}});
  show(is_seen ? unshown + "\n" : unshown);
}

}  // namespace

void add_generate(CommandLine& line) {
  const auto options = std::make_shared<GenerateOptions>();
  CLI::App& command = line.add_command("generate", "Let a language model write on from a prompt",
                                       R"(It prints the prompt and what follows. The text is the same on every device.

Examples:
  burro generate out --prompt "Once upon a time"
  burro generate out --prompt "Dog" --length 200 --temperature 0.7 --seed 3)");
  add_operand(command, "model", options->model, "A model file, or the folder of a run");
  add_option(command, "--prompt", "TEXT", options->prompt, "The text to go on from (default: a new line)");
  add_option(command, "--length", "N", options->length, "How many bytes to write (default: 500)")
      ->transform(decimal_up_to(1U << 30));
  add_option(command, "--temperature", "T", options->sampling.temperature,
             "Below 1 the text gets tamer, and at 0 each\nbyte is the likeliest (default: 1)")
      ->check(least_zero_check("a temperature, such as 0.8"));
  add_option(command, "--seed", "S", options->sampling.seed, "Another seed gives another text (default: 0)")
      ->transform(decimal_up_to(std::numeric_limits<std::uint64_t>::max()));
  command.add_flag("--bytes", options->sampling.takes_tokens_for_bytes,
                   "The model was trained on arrays whose tokens\nare bytes");
  line.add_device_option(command);
  command.callback([&line, options] { generate_command(line.shared, *options); });
}

}  // namespace burro::cli
