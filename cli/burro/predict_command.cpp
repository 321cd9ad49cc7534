#include <iostream>

#include "cli/burro/table_options.h"
#include "support/files.h"
#include "support/system.h"
#include "tools/inspect/artifact.h"
#include "tools/predict/predictions.h"
#include "worker/run/target_choice.h"
#include "workunits/data/formats/npy.h"

namespace burro::cli {
namespace {

struct PredictOptions {
  std::string model;
  predict::Sources sources;
  std::string out;
};

void write_predictions(const predict::Predictions& predictions, const std::filesystem::path& out) {
  const std::string ending = lower_case(out.extension().string());
  if (ending == ".npy") {
    write_file(out, npy_bytes(predictions.array()));
  } else if (ending == ".csv") {
    std::string text;
    predictions.write_csv([&](const std::string& part) { text += part; });
    write_file(out, text);
  } else if (predictions.are_pictures()) {
    predictions.write_pictures(out);
  } else {
    throw InputError{"this model gives no pictures, so --out must end in .csv or .npy"};
  }
  log::info("Wrote {}", out.string());
}

void predict_command(const SharedOptions& shared, PredictOptions options) {
  InputPaths paths;
  for (const std::string& input : {options.model, options.sources.paths.front(), options.sources.labels}) {
    if (std::error_code ignored; !std::filesystem::is_directory(input, ignored)) paths.add(input);
  }
  paths.refuse_to_overwrite(options.out);
  StoredModel model = inspect::load_stored_model(options.model);
  if (inspect::Artifact::at(options.model).type != inspect::Artifact::Type::kModel ||
      is_model_of_its_folder(options.model))
    options.sources.read_side_files(inspect::folder_of(options.model), model);
  predict::Inputs inputs = with_options_in_errors([&] { return predict::read_inputs(options.sources, model); });
  hide_details_of_log();
  const predict::Predictions predictions{model, std::move(inputs), choose_target(shared.device)};
  if (options.out.empty() && predictions.are_pictures() && !shared.json) options.out = "predictions";
  if (!options.out.empty()) write_predictions(predictions, options.out);
  if (shared.json) return print_answer(predictions.json(options.out.empty()));
  if (!options.out.empty()) return print_text("{}", predictions.scores().text);
  // A program that reads the table gets each cell as it is.
  predictions.write_csv([is_seen = system::stdout_is_terminal()](const std::string& part) {
    std::cout << (is_seen ? visible(part, Newlines::kKeep) : part);
  });
  std::cerr << predictions.scores().text;
}

}  // namespace

void add_predict(CommandLine& line) {
  const auto options = std::make_shared<PredictOptions>();
  CLI::App& command =
      line.add_command("predict", "Apply a trained model to samples or pictures",
                       R"(It prints CSV, one row for each sample. With labels it also reports accuracy, F1
and a confusion matrix, and with targets the errors and R squared. Pictures and
label maps are written as PNG files. The run need not have finished.

Examples:
  burro predict out/model.safetensors test.csv > predictions.csv
  burro predict out images.npy --labels labels.npy --out probabilities.npy
  burro predict out photo.jpg more-photos/)");
  add_operand(command, "model", options->model, "A model file, or the folder of a run");
  add_operand(command, "data", options->sources.paths,
              "An IDX, .npy or CSV file, or - for stdin; or PNG\nand JPEG pictures, and folders of them");
  line.add_device_option(command);
  add_option(command, "--out", "PATH", options->out, "A .csv or .npy file, or a folder for pictures");
  add_option(command, "--labels", "FILE", options->sources.labels,
             "A file with the true labels or targets, or a\nfolder of masks");
  add_option(command, "--label", "COLUMN", options->sources.label_columns,
             "The CSV column of labels or targets; may be\nrepeated (default: as in training)")
      ->allow_extra_args(false);
  add_option(command, "--id", "COLUMN", options->sources.id_column, "The CSV column that names the samples");
  add_option(command, "--ignore", "COLUMN", options->sources.ignored_columns,
             "A CSV column to leave out; may be repeated")
      ->allow_extra_args(false);
  add_table_options(command, options->sources.dialect);
  command.add_flag("--by-position", options->sources.goes_by_position,
                   "Take the columns in the order of training,\nwhatever their headings are");
  command.add_flag("--as-is", options->sources.takes_values_as_is,
                   "Take the values, though they seem to be in\nother units than those of training");
  command.callback([&line, options] { predict_command(line.shared, *options); });
}

}  // namespace burro::cli
