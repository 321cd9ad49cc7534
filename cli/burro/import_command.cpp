#include "cli/burro/commands.h"
#include "tools/export/hugging_face.h"
#include "tools/predict/import.h"
#include "workunits/train/weights/hugging_face.h"

namespace burro::cli {
namespace {

struct ImportOptions {
  std::string folder;
  std::string out;
  std::vector<std::uint32_t> size;
  bool grey = false;
  bool skips_broken = false;
  bool folders_are_classes = false;
  std::string masks;
  std::string unlabelled;
  std::string tokens = "tokens/*.npy";
};

void import_command(const SharedOptions& shared, const ImportOptions& options) {
  std::error_code ignored;
  const std::string name = std::filesystem::weakly_canonical(options.folder, ignored).filename().string();
  const std::string out = options.out.empty() ? name + "-data" : options.out;
  if (is_hugging_face_folder(options.folder)) {
    const std::string unit = exporting::draft_fine_tuning(options.folder, options.tokens, out).string();
    if (shared.json) return print_answer({{"unit", unit}});
    return print_text("The unit for `burro run` is {}. It fine-tunes the model on {}\n", unit, options.tokens);
  }
  const std::optional<Extent> size =
      options.size.empty() ? std::nullopt : std::optional{Extent{options.size.front(), options.size.back()}};
  const predict::Imported imported =
      predict::import_pictures(options.folder, out,
                               {size, options.grey, options.skips_broken, options.folders_are_classes, options.masks,
                                options.unlabelled.empty() ? std::nullopt : std::optional{options.unlabelled}});
  const auto [channels, height, width] = imported.shape;
  if (shared.json) {
    return print_answer({{"unit", imported.unit.string()},
                         {"shape", {channels, height, width}},
                         {"classes", imported.classes.size()},
                         {"class_names", imported.classes},
                         {"skipped_pictures", imported.skipped_pictures},
                         {"training_pictures", imported.training_pictures},
                         {"validation_pictures", imported.validation_pictures},
                         {"test_pictures", imported.test_pictures}});
  }
  std::vector<std::string> others;
  if (imported.validation_pictures > 0)
    others.push_back(fmt::format("{} for validation", imported.validation_pictures));
  if (imported.test_pictures > 0) others.push_back(fmt::format("{} for testing", imported.test_pictures));
  print_text("Imported {} pictures{} in {} classes, as {}.\nThe classes are {}.\nThe unit for `burro run` is {}\n",
             imported.training_pictures, others.empty() ? "" : fmt::format(", and {},", fmt::join(others, " and ")),
             imported.classes.size(), imported.shape.text(), listed(imported.classes, 20), imported.unit.string());
}

}  // namespace

void add_import(CommandLine& line) {
  const auto options = std::make_shared<ImportOptions>();
  CLI::App& command = line.add_command("import", "Draft a unit for folders of pictures, or a Hugging Face model",
                                       "Example, for pets/cat/*.jpg and pets/dog/*.png:\n  burro import pets\n  burro "
                                       "run pets-data/unit.json --out pets-run");
  add_operand(command, "folder", options->folder,
              "It holds a folder of pictures for each class,\nor `train`, `val` and `test` that each do; or\npictures "
              "and their masks; or a Llama or a Qwen");
  add_option(command, "--out", "DIR", options->out, "Where the files go (default: FOLDER-data, here)");
  add_option(command, "--size", "SIZE", options->size,
             "Stretch to a side, or to HEIGHTxWIDTH (default:\ntheir own if it is one and small, else 64)")
      ->delimiter('x')
      ->expected(1, 2)
      ->allow_extra_args(false)
      ->check(CLI::Range(1, 2048).description(""));
  command.add_flag("--grey,--gray", options->grey, "Leave out the colours");
  command.add_flag("--skip-broken", options->skips_broken, "Leave out pictures that cannot be read");
  command.add_flag("--classes", options->folders_are_classes,
                   "The folders are classes, though they look like\nmasks or sets");
  add_option(command, "--masks", "DIR", options->masks, "The masks, if their names do not tell them");
  add_option(command, "--void", "VALUE", options->unlabelled,
             "The masks' number or #rrggbb that is no class,\nor none (default: a 255 far above the others)");
  add_option(command, "--tokens", "FILES", options->tokens,
             "The shards that a model is to be fine-tuned on\n(default: tokens/*.npy)");
  command.callback([&line, options] { import_command(line.shared, *options); });
}

}  // namespace burro::cli
