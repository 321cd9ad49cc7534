// What one layer gives for some samples, as it is: no softmax follows, and no scale of the targets is undone.
#pragma once

#include <functional>

#include "tools/predict/inputs.h"
#include "worker/inference/loaded_model.h"
#include "workunits/data/formats/array.h"
#include "workunits/json.h"

namespace burro::predict {

class LayerOutputs {
 public:
  // An empty name means the last layer. Throws an InputError if no layer has the name. The inputs must outlive it.
  LayerOutputs(inference::LoadedModel& loaded, const std::string& layer, const Inputs& inputs);

  [[nodiscard]] const Array& array() const { return array_; }
  // A row for each position of each sample, with a column for each channel.
  void write_csv(const std::function<void(const std::string&)>& write) const;
  [[nodiscard]] Json json(bool with_outputs) const;

 private:
  const Inputs& inputs_;
  std::string layer_;
  Shape shape_;
  std::vector<std::string> channel_names_;
  Array array_;
};

}  // namespace burro::predict
