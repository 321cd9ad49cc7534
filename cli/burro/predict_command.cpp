#include <iostream>

#include "cli/burro/open_model.h"
#include "cli/burro/table_options.h"
#include "support/files.h"
#include "support/system.h"
#include "tools/predict/layer_outputs.h"
#include "tools/predict/predictions.h"
#include "tools/predict/text_loss.h"
#include "workunits/data/formats/npy.h"

namespace burro::cli {
namespace {

struct PredictOptions {
  std::string model;
  predict::Sources sources;
  std::string out;
  std::string layer;
  bool gives_logits = false;
};

// False if the name ends otherwise.
bool write_array_or_table(const auto& outputs, const std::filesystem::path& out) {
  const std::string ending = lower_case(out.extension().string());
  if (ending == ".npy") write_file(out, npy_bytes(outputs.array()));
  if (ending == ".csv") write_file(out, [&](const ByteSink& sink) { outputs.write_csv(sink); });
  return ending == ".npy" || ending == ".csv";
}

// A program that reads the table gets each cell as it is.
void print_table(const auto& outputs) {
  outputs.write_csv([is_seen = system::stdout_is_terminal()](const std::string& part) {
    std::cout << (is_seen ? visible(part, Newlines::kKeep) : part);
  });
}

void give_layer(const SharedOptions& shared, const predict::LayerOutputs& outputs, const std::string& out) {
  if (!out.empty()) {
    if (!write_array_or_table(outputs, out)) throw InputError{"for a layer's outputs, --out must end in .csv or .npy"};
    log::info("Wrote {}", out);
  }
  if (shared.json) return print_answer(outputs.json(out.empty()));
  if (out.empty()) print_table(outputs);
}

void give_predictions(const SharedOptions& shared, const predict::Predictions& predictions, std::string out,
                      const std::optional<predict::Scores>& of_text) {
  if (out.empty() && predictions.are_pictures() && !shared.json) out = "predictions";
  if (!out.empty()) {
    if (!write_array_or_table(predictions, out)) {
      if (!predictions.are_pictures())
        throw InputError{"this model gives no pictures, so --out must end in .csv or .npy"};
      predictions.write_pictures(out);
    }
    log::info("Wrote {}", out);
  }
  const predict::Scores scores = of_text ? *of_text : predictions.scores();
  if (shared.json) {
    Json answer = predictions.json(out.empty());
    answer.update(scores.json);
    return print_answer(answer);
  }
  if (!out.empty()) return print_text("{}", scores.text);
  print_table(predictions);
  std::cerr << scores.text;
}

void predict_command(CommandLine& line, PredictOptions options) {
  const SharedOptions& shared = line.shared;
  InputPaths paths;
  for (const std::string& input : {options.model, options.sources.paths.front(), options.sources.labels}) {
    if (std::error_code ignored; !std::filesystem::is_directory(input, ignored)) paths.add(input);
  }
  paths.refuse_to_overwrite(options.out);
  OpenModel& open = OpenModel::in(line.model, options.model, shared.device);
  inference::LoadedModel& loaded = open.loaded;
  static_cast<predict::TrainedInputs&>(options.sources) = open.side_files;
  predict::Inputs inputs = with_options_in_errors([&] { return predict::read_inputs(options.sources, loaded.model); });
  hide_details_of_log();
  if (options.gives_logits || !options.layer.empty())
    return give_layer(shared, {loaded, options.layer, inputs}, options.out);
  // A text's probabilities are many, so they are kept only for a file.
  const auto of_text = inputs.is_text ? std::optional{predict::scores_of_text(loaded, inputs)} : std::nullopt;
  if (of_text && options.out.empty())
    return shared.json ? print_answer(of_text->json) : print_text("{}", of_text->text);
  give_predictions(shared, {loaded, std::move(inputs)}, options.out, of_text);
}

}  // namespace

void add_predict(CommandLine& line) {
  const auto options = std::make_shared<PredictOptions>();
  CLI::App& command =
      line.add_command("predict", "Apply a trained model to samples or pictures",
                       R"(It prints CSV, one row for each sample. With labels it also reports accuracy, F1
and a confusion matrix, and with targets the errors and R squared. Pictures and
label maps are written as PNG files. For a text and a language model it prints
the loss and the perplexity. The run need not have finished.

Examples:
  burro predict out/model.safetensors test.csv > predictions.csv
  burro predict out images.npy --labels labels.npy --out probabilities.npy
  burro predict out photo.jpg more-photos/
  burro predict writer chapter.txt)");
  add_operand(command, "model", options->model, "A model file, or the folder of a run");
  add_operand(command, "data", options->sources.paths,
              "An IDX, .npy or CSV file, or - for stdin; or PNG\nand JPEG pictures, and folders of them; or a text");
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
  command.add_flag("--text", options->sources.is_text,
                   "The file is one text, though it looks like a\ntable of token numbers");
  CLI::Option* logits =
      command.add_flag("--logits", options->gives_logits, "Give the last layer's outputs as they are");
  add_option(command, "--layer", "NAME", options->layer, "Give this layer's outputs, such as conv2's")
      ->excludes(logits);
  command.callback([&line, options] { predict_command(line, *options); });
}

}  // namespace burro::cli
