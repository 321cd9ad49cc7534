// A model file with its metadata: the net, and how samples are prepared for it.
#pragma once

#include <optional>

#include "workunits/data/data_options.h"
#include "workunits/train/train_unit.h"

namespace burro {

struct StoredModel {
  ModelFile file;  // exactly the net's tensors
  nn::Graph net;   // with its shapes
  std::string loss;
  Layout layout = Layout::kChannelsFirst;  // of the training files
  bool was_trained_on_bytes = false;       // which were divided by 255
  bool was_trained_on_text = false;
  bool labels_positions = false;
  std::optional<float> input_scale;
  std::optional<float> target_scale;
  std::vector<float> input_means;  // by channel; none unless inputs are standardised
  std::vector<float> input_factors;
  std::vector<std::string> class_names;  // none if the labels were numbers

  [[nodiscard]] Shape input() const { return net.input(); }
  [[nodiscard]] Shape output() const { return net.output(); }
  [[nodiscard]] bool classifies() const { return loss == nn::cross_entropy_loss().traits.name; }
  [[nodiscard]] bool takes_tokens() const { return net.input_type() == nn::DataType::kToken; }
  [[nodiscard]] std::uint64_t classes() const { return labels_positions ? output().channels : output().size(); }
  // Returns the name of the class that an output stands for, or its number if it has no name.
  [[nodiscard]] std::string class_name(std::size_t number) const;

  // Throws an InputError with the cause; the caller adds the file's name.
  static StoredModel from(ModelFile file);
};

// Builds the metadata that StoredModel::from() reads back.
std::map<std::string, std::string> model_metadata(const TrainUnit& unit, const std::vector<float>& means,
                                                  const std::vector<float>& factors);

}  // namespace burro
