#include <iostream>
#include <sstream>

#include "cli/burro/commands.h"
#include "support/scope_exit.h"

namespace burro::cli {
namespace {

// Gives what the command would print with --json.
Json answer_to(const std::string& request, std::shared_ptr<OpenModel>& model) {
  std::vector<std::string> words;
  try {
    words = parse_stored_json(request).get<std::vector<std::string>>();
  } catch (const Json::exception&) {
    throw InputError{R"(a request is a list of texts, such as ["predict", "out", "x.npy"])"};
  }
  CommandLine line{.app = CLI::App{}, .model = std::move(model)};
  line.app.set_help_flag();
  line.app.allow_windows_style_options(false)->require_subcommand(1);
  add_predict(line);
  add_generate(line);
  line.shared.json = true;
  std::ostringstream printed;
  std::streambuf* const own = std::cout.rdbuf(printed.rdbuf());
  const ScopeExit restore{[&] {
    std::cout.rdbuf(own);
    model = std::move(line.model);
  }};
  try {
    line.app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    throw InputError{error.what()};
  }
  return Json::parse(printed.str());
}

void serve() {
  std::shared_ptr<OpenModel> model;
  for (std::string request; std::getline(std::cin, request);) {
    Json reply;
    try {
      reply["answer"] = answer_to(request, model);
    } catch (const std::exception& error) {
      reply = {{"error", error.what()}, {"status", status_for(error)}};
      if (status_for(error) != kBadInputStatus) model.reset();
    }
    std::cout << reply.dump(-1, ' ', true, Json::error_handler_t::replace) << '\n' << std::flush;
  }
}

}  // namespace

void add_serve(CommandLine& line) {
  CLI::App& command = *line.app.add_subcommand("serve", "Answer many `predict` and `generate` commands from stdin");
  command.footer(R"(Each line of stdin is a command, as a JSON list of its words. Each line of stdout
has its "answer", as with --json, or its "error" and its exit "status". The last
model stays on its device.

Example:
  echo '["generate", "out", "--prompt", "Dog"]' | burro serve)");
  command.callback(serve);
}

}  // namespace burro::cli
