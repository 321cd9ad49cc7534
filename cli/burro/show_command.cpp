#include "cli/burro/commands.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"
#include "tools/inspect/show.h"
#include "tools/inspect/torch_module.h"

namespace burro::cli {
namespace {

struct ShowOptions {
  std::string path;
  std::string html;
  std::string unit;
  bool torch = false;
};

void show_command(const SharedOptions& shared, const ShowOptions& options) {
  if (options.torch) return print_text("{}", inspect::torch_module(inspect::load_stored_model(options.path)));
  if (file_exists(options.html) &&
      !lower_case(std::filesystem::path{options.html}.extension().string()).starts_with(".htm")) {
    throw InputError{fmt::format("--html would overwrite {}, which is not named like a page", options.html)};
  }
  const inspect::Artifact artifact = inspect::Artifact::at(options.path);
  if (file_exists(options.html) || file_exists(options.html + ".tmp"))
    inspect::inputs_of(artifact, options.unit).refuse_to_overwrite(options.html);
  const Explanation explanation = inspect::explain(artifact, options.unit);
  if (!options.html.empty()) {
    write_file(options.html, explanation.html(options.path));
    log::info("Wrote {}", options.html);
  }
  if (shared.json) return print_answer(explanation.json());
  if (options.html.empty()) print_text("{}", explanation.text());
}

}  // namespace

void add_show(CommandLine& line) {
  const auto options = std::make_shared<ShowOptions>();
  CLI::App& command = line.add_command("show", "Explain a unit, a checkpoint, a result or a model",
                                       "Examples:\n  burro show unit.json\n  burro show out --html out.html\n  burro "
                                       "show out/model.safetensors --torch > net.py");
  add_operand(command, "path", options->path, "Such a file, or the folder of a run");
  add_option(command, "--html", "FILE", options->html, "Write a page with charts");
  add_option(command, "--unit", "FILE", options->unit, "A checkpoint's unit, to say how far the run is");
  command.add_flag("--torch", options->torch, "Print the PyTorch module that loads the model")
      ->excludes("--html", "--json", "--unit");
  command.callback([&line, options] { show_command(line.shared, *options); });
}

}  // namespace burro::cli
