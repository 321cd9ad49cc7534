#include "cli/burro/commands.h"
#include "tools/export/hugging_face.h"
#include "tools/export/onnx_model.h"
#include "tools/inspect/artifact.h"

namespace burro::cli {
namespace {

struct ExportOptions {
  std::string model;
  std::string onnx;
  std::string safetensors;
  std::string folder;
  std::string tokenizer;
};

TokenizerFiles tokenizer_for(const ExportOptions& options) {
  if (options.tokenizer.empty())
    return inspect::has_own_side_files(options.model) ? tokenizer_in(inspect::folder_of(options.model))
                                                      : TokenizerFiles{};
  TokenizerFiles files = tokenizer_in(inspect::folder_of(options.tokenizer));
  if (files.empty()) throw InputError{fmt::format("--tokenizer: {} holds no {}", options.tokenizer, kTokenizerName)};
  return files;
}

// A file of another kind is never replaced, so a slip of the hand costs no model.
void write_new(const std::string& path, std::string_view ending, const ByteSource& bytes) {
  if (file_exists(path) && (ending.empty() || !lower_case(path).ends_with(ending)))
    throw InputError{fmt::format("{} is there already; remove it, or name another file", path)};
  write_file(path, bytes);
}

void export_command(const SharedOptions& shared, const ExportOptions& options) {
  const std::string written = options.onnx + options.safetensors + options.folder;
  if (written.empty()) throw InputError{"say what to write: --onnx FILE, --hf DIR or --safetensors FILE"};
  StoredModel model = inspect::load_stored_model(options.model);
  if (!options.onnx.empty()) {
    const std::optional<TableColumns> columns = inspect::columns_of(options.model, model);
    const std::string bytes = inspect::naming(options.model, [&] { return exporting::onnx_bytes(model, columns); });
    write_new(options.onnx, ".onnx", [&](const ByteSink& sink) { sink(bytes); });
  } else if (!options.safetensors.empty()) {
    write_new(options.safetensors, "", [&](const ByteSink& sink) { write_safetensors(model.file, sink); });
  } else {
    TokenizerFiles tokenizer = tokenizer_for(options);
    inspect::naming(options.model,
                    [&] { exporting::write_hugging_face(std::move(model), std::move(tokenizer), options.folder); });
  }
  shared.json ? print_answer({{"written", written}}) : log::info("Wrote {}", written);
}

}  // namespace

void add_export(CommandLine& line) {
  const auto options = std::make_shared<ExportOptions>();
  CLI::App& command = line.add_command("export", "Write a model for ONNX Runtime or Hugging Face", R"(Examples:
  burro export out --onnx model.onnx
  burro export writer --hf writer-hf)");
  add_operand(command, "model", options->model, "A model file, the folder of a run, or that of a\nHugging Face model");
  CLI::Option* onnx = add_option(command, "--onnx", "FILE", options->onnx, "Write any net as ONNX");
  CLI::Option* folder =
      add_option(command, "--hf", "DIR", options->folder, "Write a Llama or a Qwen for `transformers`")->excludes(onnx);
  add_option(command, "--safetensors", "FILE", options->safetensors, "Write it as one model file of Burro's")
      ->excludes(onnx, folder);
  add_option(command, "--tokenizer", "DIR", options->tokenizer,
             "The folder of its tokenizer.json (default: the\none that the run was given)")
      ->needs(folder);
  command.callback([&line, options] { export_command(line.shared, *options); });
}

}  // namespace burro::cli
