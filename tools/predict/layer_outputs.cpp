#include "tools/predict/layer_outputs.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/table.h"
#include "support/text.h"

namespace burro::predict {
namespace {

std::size_t layers_up_to(const nn::Graph& net, const std::string& name) {
  if (name.empty()) return net.layers().size();
  std::vector<std::string> names;
  for (const nn::Layer& layer : net.layers()) {
    if (names.emplace_back(layer.name) == name) return names.size();
  }
  throw InputError{
      fmt::format("the net has no layer {}, but {}; `burro show` lists them", excerpt(name), listed(names))};
}

}  // namespace

LayerOutputs::LayerOutputs(inference::LoadedModel& loaded, const std::string& layer, const Inputs& inputs)
    : inputs_{inputs} {
  const StoredModel& model = loaded.model;
  const std::size_t layers = layers_up_to(model.net, layer);
  layer_ = model.net.layers().at(layers - 1).name;
  shape_ = model.net.shape_of(layers);
  const bool are_classes = layer.empty() && model.classifies() && shape_.channels == model.classes();
  for (std::size_t i = 0; i < shape_.channels; ++i)
    channel_names_.push_back(are_classes ? "logit_" + model.class_name(i) : fmt::format("output_{}", i + 1));
  array_.count = inputs.samples.count;
  array_.extents = {shape_.channels};
  if (shape_.height > 1) array_.extents.push_back(shape_.height);
  if (shape_.pixels() > 1) array_.extents.push_back(shape_.width);
  array_.floats = loaded.outputs_of(inputs.samples, layers);
}

void LayerOutputs::write_csv(const std::function<void(const std::string&)>& write) const {
  const std::size_t positions = shape_.pixels();
  std::vector<std::string> cells{"sample"};
  if (positions > 1) cells.emplace_back("position");
  cells.insert(cells.end(), channel_names_.begin(), channel_names_.end());
  write(Table{.headings = cells}.csv());
  for (std::size_t row = 0; row < array_.count * positions; ++row) {
    const float* values = &array_.floats[row / positions * shape_.size() + row % positions];
    cells = {inputs_.name_of(row / positions)};
    if (positions > 1) cells.push_back(std::to_string(row % positions + 1));
    for (std::size_t i = 0; i < shape_.channels; ++i) cells.push_back(fmt::format("{}", values[i * positions]));
    write(Table{.rows = {cells}}.csv());
  }
}

Json LayerOutputs::json(bool with_outputs) const {
  Json answer{{"samples", array_.count}, {"layer", layer_}, {"shape", array_.extents}};
  for (std::size_t sample = 0; sample < array_.count && with_outputs; ++sample) {
    const float* values = &array_.floats[sample * shape_.size()];
    answer["predictions"].push_back(
        {{"sample", inputs_.name_of(sample)}, {"outputs", std::vector<float>(values, values + shape_.size())}});
  }
  return answer;
}

}  // namespace burro::predict
