#include <iostream>

#include "cli/burro/commands.h"
#include "cli/burro/open_model.h"
#include "support/system.h"
#include "tools/predict/generate.h"

namespace burro::cli {
namespace {

struct GenerateOptions {
  std::string model;
  predict::Generation wanted;
};

std::string bytes_of_tokens(const predict::Tokens& tokens) { return {tokens.begin(), tokens.end()}; }

void print_generated_json(predict::TextGenerator& generator) {
  predict::Tokens text;
  const bool has_stopped = generator.write([&](const predict::Tokens& piece) {
    text.insert(text.end(), piece.begin(), piece.end());
    return true;
  });
  if (!generator.writes_bytes())
    return print_answer({{"prompt", generator.prompt()}, {"tokens", text}, {"stopped", has_stopped}});
  print_answer(
      {{"prompt", bytes_of_tokens(generator.prompt())}, {"text", bytes_of_tokens(text)}, {"stopped", has_stopped}});
}

void generate_command(CommandLine& line, const GenerateOptions& options) {
  hide_details_of_log();
  inference::LoadedModel& loaded = OpenModel::in(line.model, options.model, line.shared.device).loaded;
  predict::TextGenerator generator = inspect::naming(options.model, [&] {
    return predict::TextGenerator{loaded, options.wanted};
  });
  if (line.shared.json) return print_generated_json(generator);
  // A program gets the bytes as they are, and a terminal nothing that could steer it.
  const bool is_seen = system::stdout_is_terminal();
  const char* space = "";
  const auto show = [&](const predict::Tokens& piece) {
    if (generator.writes_bytes()) {
      std::cout << (is_seen ? visible(bytes_of_tokens(piece), Newlines::kKeep) : bytes_of_tokens(piece));
    } else {
      for (const std::uint32_t token : piece) std::cout << std::exchange(space, " ") << token;
    }
    return std::cout.flush().good();
  };
  if (show(generator.prompt())) generator.write(show);
  if (is_seen || !generator.writes_bytes()) std::cout << '\n';
}

CLI::Validator top_p_check() {
  return {[](const std::string& text) {
            double share = 0;
            const bool fits = CLI::detail::lexical_cast(text, share) && share > 0 && share <= 1;
            return fits ? "" : "'" + text + "' is not a share above 0 and up to 1, such as 0.9";
          },
          ""};
}

}  // namespace

void add_generate(CommandLine& line) {
  const auto options = std::make_shared<GenerateOptions>();
  predict::Generation& wanted = options->wanted;
  CLI::App& command = line.add_command("generate", "Let a language model write on from a prompt",
                                       R"(It prints the prompt and what follows. The text is the same on every device.
A model that was trained on tokens takes and prints their numbers.

Examples:
  burro generate out --prompt "Once upon a time"
  burro generate out --prompt "Dog" --temperature 0.7 --top-p 0.9 --stop .
  burro generate out --prompt "464 3290" --top-k 50 --stop 50256)");
  constexpr std::uint32_t kMostTokens = 1U << 30;
  add_operand(command, "model", options->model, "A model file, or the folder of a run");
  add_option(command, "--prompt", "TEXT", wanted.prompt, "The text to go on from (default: a new line)");
  add_option(command, "--length", "N", wanted.length, "How many bytes or tokens to write (default: 500)")
      ->transform(decimal_up_to(kMostTokens));
  add_option(command, "--stop", "TEXT", wanted.stop_marks, "End before this mark; may be repeated")
      ->allow_extra_args(false);
  add_option(command, "--temperature", "T", wanted.sampling.temperature,
             "Below 1 the text gets tamer, and at 0 each\ntoken is the likeliest (default: 1)")
      ->check(least_zero_check("a temperature, such as 0.8"));
  add_option(command, "--top-k", "K", wanted.sampling.top_k, "Draw among the K likeliest tokens (default: all)")
      ->transform(decimal_up_to(kMostTokens));
  add_option(command, "--top-p", "P", wanted.sampling.top_p,
             "Draw among the fewest tokens that have this\nshare of the probability (default: 1)")
      ->check(top_p_check());
  add_option(command, "--seed", "S", wanted.sampling.seed, "Another seed gives another text (default: 0)")
      ->transform(decimal_up_to(std::numeric_limits<std::uint64_t>::max()));
  add_option(command, "--slide", "N", wanted.slide,
             "When the context is full, forget N tokens at\nonce, which is much faster (default: 1)")
      ->transform(decimal_up_to(kMostTokens));
  command.add_flag("--bytes", wanted.takes_tokens_for_bytes, "The model was trained on arrays whose tokens\nare bytes");
  line.add_device_option(command);
  command.callback([&line, options] { generate_command(line, *options); });
}

}  // namespace burro::cli
