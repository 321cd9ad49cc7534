// A model file with its metadata: the net, and how samples are prepared for it.
#pragma once

#include <optional>

#include "workunits/data/data_options.h"
#include "workunits/train/train_unit.h"
#include "workunits/train/weights/run_folder.h"

namespace burro {

// How samples are prepared for a net, and what its outputs mean.
struct ModelMetadata {
  std::string loss;
  nn::Arithmetic arithmetic = nn::Arithmetic::kFloat32;
  Layout layout = Layout::kChannelsFirst;  // of the training files
  bool was_trained_on_bytes = false;       // which were divided by 255
  bool was_trained_on_text = false;
  bool labels_positions = false;
  std::optional<float> input_scale;
  std::optional<float> target_scale;
  Standardization inputs;
  Standardization targets;
  std::vector<std::string> class_names;       // none if the labels were numbers
  std::optional<std::int32_t> ignored_label;  // if training met the label that its loss leaves out
  MaskClasses masks;

  // Throws an InputError.
  static ModelMetadata read(const std::map<std::string, std::string>& entries);
};

struct StoredModel : ModelMetadata {
  ModelFile file;  // exactly the net's tensors, and the metadata
  nn::Graph net;   // with its shapes
  // These two come from the columns.json beside the file.
  std::vector<std::string> label_spellings;
  std::vector<std::string> target_headings;

  [[nodiscard]] Shape input() const { return net.input(); }
  [[nodiscard]] Shape output() const { return net.output(); }
  // Each output is the logit of a probability of its own.
  [[nodiscard]] bool gives_logits() const { return loss == "bce"; }
  // A single logit stands for two classes.
  [[nodiscard]] bool is_binary() const { return gives_logits() && output().size() == 1; }
  [[nodiscard]] bool classifies() const { return loss == nn::cross_entropy_loss().traits.name || is_binary(); }
  [[nodiscard]] bool takes_tokens() const { return net.input_type() == nn::DataType::kToken; }
  // It gives logits at each position of a list of tokens. A text with a context of one byte has only one label.
  [[nodiscard]] bool is_language_model() const {
    return takes_tokens() && (labels_positions || was_trained_on_text) && output().pixels() == input().pixels();
  }
  [[nodiscard]] std::uint64_t classes() const {
    if (is_binary()) return 2;
    return labels_positions ? output().channels : output().size();
  }
  // Those of one sample in an array of predictions.
  [[nodiscard]] Extents prediction_extents() const;
  // Returns the name of the class that an output stands for, or its number if it has no name.
  [[nodiscard]] std::string class_name(std::size_t number) const;
  // Returns the heading of the output's target if it has one of its own, or else "output_1" and so on.
  [[nodiscard]] std::string output_name(std::size_t number) const;

  // Throws an InputError with the cause; the caller adds the file's name.
  static StoredModel from(ModelFile file);
};

// Builds the metadata that StoredModel::from() reads back.
std::map<std::string, std::string> model_metadata(const TrainUnit& unit, const TrainingStatistics& statistics);

}  // namespace burro
