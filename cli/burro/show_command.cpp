#include <set>

#include "cli/burro/table_options.h"
#include "support/files.h"
#include "support/log.h"
#include "support/text.h"
#include "tools/explain/start.h"
#include "tools/inspect/show.h"
#include "tools/inspect/table_survey.h"
#include "tools/inspect/torch_module.h"

namespace burro::cli {
namespace {

struct ShowOptions {
  std::string path;
  std::string html;
  std::string unit;
  bool torch = false;
  bool starter = false;
  inspect::TableHints table;
};

void print_explanation(const Explanation& explanation, const std::optional<inspect::TableSurvey>& table,
                       const SharedOptions& shared, const ShowOptions& options) {
  if (!options.html.empty()) {
    write_file(options.html, explanation.html(options.path));
    log::info("Wrote {}", options.html);
  }
  if (shared.json) {
    Json answer = explanation.json();
    if (table) answer["starter_unit"] = table->starter_unit.empty() ? Json{} : Json::parse(table->starter_unit);
    if (table && table->starter_unit.empty()) answer["why_no_starter"] = table->why_no_starter;
    return print_answer(answer);
  }
  if (!options.html.empty()) return;
  print_text("{}", explanation.text());
  if (!table) return;
  if (table->starter_unit.empty()) return print_text("\nThere is no starter unit: {}\n", table->why_no_starter);
  print_text("\nA starter unit, which --starter prints alone\n{}", table->starter_unit);
}

// A table is read once to survey it, and again to try its starter unit.
void say_each_line_once() {
  log::set_editor([said = std::set<std::string, std::less<>>{}](std::string_view line, log::Line /*kind*/) mutable {
    return said.emplace(line).second ? std::optional{std::string{line}} : std::nullopt;
  });
}

void show_command(const SharedOptions& shared, const ShowOptions& options) {
  if (options.torch) {
    const StoredModel model = inspect::load_stored_model(options.path);
    return print_text("{}", inspect::torch_module(model, inspect::columns_of(options.path, model)));
  }
  if (file_exists(options.html) &&
      !lower_case(std::filesystem::path{options.html}.extension().string()).starts_with(".htm")) {
    throw InputError{fmt::format("--html would overwrite {}, which is not named like a page", options.html)};
  }
  const std::optional<Explanation> of_start =
      file_exists(options.path) ? std::nullopt : collatz::explain_start(options.path);
  const inspect::Artifact artifact = inspect::Artifact::at(options.path);
  using enum inspect::Artifact::Type;
  if (!options.unit.empty() && artifact.type != kCheckpoint && artifact.type != kUnfinishedRun)
    throw InputError{fmt::format("--unit is for a checkpoint, and {} is none", options.path)};
  if (!of_start && (file_exists(options.html) || file_exists(options.html + ".tmp")))
    inspect::inputs_of(artifact, options.unit).refuse_to_overwrite(options.html);
  std::optional<inspect::TableSurvey> table;
  if (artifact.type == kOther) {
    say_each_line_once();
    table = with_options_in_errors([&] { return inspect::survey_table(options.path, options.table); });
  } else if (options.starter || !options.table.labels.empty() || !options.table.dialect.keys().empty()) {
    throw InputError{
        fmt::format("--starter, --label and the options for cells are for a CSV file, and {} is none", options.path)};
  }
  if (table && options.starter) {
    if (table->starter_unit.empty())
      throw InputError{fmt::format("{} gets no starter unit: {}", options.path, table->why_no_starter)};
    log::info("The unit predicts {}", table->choice_of_targets);
    return print_text("{}", table->starter_unit);
  }
  print_explanation(of_start ? *of_start
                    : table  ? table->explanation
                             : inspect::explain(artifact, options.unit),
                    table, shared, options);
}

}  // namespace

void add_show(CommandLine& line) {
  const auto options = std::make_shared<ShowOptions>();
  CLI::App& command = line.add_command(
      "show", "Explain a table, a unit, a checkpoint, a result, a model or a Collatz start", R"(Examples:
  burro show penguins.csv --label species --starter > unit.json
  burro show unit.json
  burro show 27
  burro show out --html out.html
  burro show out/model.safetensors --torch > net.py)");
  add_operand(command, "path", options->path, "Such a file, the folder of a run, or a number");
  add_option(command, "--html", "FILE", options->html, "Write a page with charts");
  add_option(command, "--unit", "FILE", options->unit, "A checkpoint's unit, to say how far the run is");
  command.add_flag("--torch", options->torch, "Print the PyTorch module that loads the model")
      ->excludes("--html", "--json", "--unit");
  add_option(command, "--label", "COLUMN", options->table.labels, "The CSV column to predict; may be repeated")
      ->allow_extra_args(false);
  add_table_options(command, options->table.dialect);
  command.add_flag("--starter", options->starter, "Print only a unit that trains on the CSV file")
      ->excludes("--html", "--json", "--unit", "--torch");
  command.callback([&line, options] { show_command(line.shared, *options); });
}

}  // namespace burro::cli
