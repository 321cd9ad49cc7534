#include "tools/predict/ground_truth.h"

#include <algorithm>

#include "support/errors.h"
#include "support/log.h"
#include "tools/predict/input_units.h"
#include "workunits/data/samples/labels.h"
#include "workunits/data/samples/shaping.h"
#include "workunits/data/samples/whole_numbers.h"
#include "workunits/train/checks/cross_checks.h"

namespace burro::predict {
namespace {

constexpr std::int32_t kUsualIgnoredLabel = -100;

// Refuses a number that is no class of the model. Returns the label that is not scored.
std::int32_t check_label_numbers(const Array& labels, const StoredModel& model) {
  const std::int32_t ignored = model.ignored_label.value_or(kUsualIgnoredLabel);
  for (std::uint64_t i = 0; i < labels.count * labels.sample_size() && model.class_names.empty(); ++i) {
    const float label = labels.value(i);
    const bool is_class = label >= 0 && label < static_cast<float>(model.classes()) && label == std::floor(label);
    if (is_class || std::isnan(label) || label == static_cast<float>(ignored)) continue;
    labels.fail_at(i / labels.sample_size(),
                   fmt::format("the label is {}, but the model has {} classes, from 0", label, model.classes()));
  }
  return ignored;
}

std::vector<float> labels_of_samples(const Array& labels, const StoredModel& model) {
  const std::int32_t ignored = check_label_numbers(labels, model);
  std::vector<float> numbers = class_numbers(labels, model.class_names, ignored);
  if (model.class_names.empty()) std::ranges::replace(numbers, static_cast<float>(ignored), NAN);
  if (labels.sample_size() > model.classes())
    labels.fail(fmt::format("the labels are one-hot rows of {}, but the model has {} classes", labels.sample_size(),
                            model.classes()));
  return numbers;
}

std::vector<float> labels_of_positions(Array labels, const StoredModel& model) {
  const Shape output = model.output();
  const std::string refusal = fmt::format("{}: the labels are {}, but the model labels {}x{} positions", labels.file,
                                          labels.shape_text(), output.height, output.width);
  const Extents extents = labels.extents;
  const std::int32_t ignored = check_label_numbers(labels, model);
  const Samples samples = whole_numbers_in(std::move(labels), extents, "label", output.channels, ignored).samples;
  if (!labels_fit(samples.shape, output)) throw InputError{refusal};
  std::vector<float> numbers =
      samples.bytes.empty() ? samples.floats : std::vector<float>(samples.bytes.begin(), samples.bytes.end());
  std::ranges::replace(numbers, static_cast<float>(ignored), NAN);
  return numbers;
}

// Outputs are in the units of the training file, unless its bytes were divided by 255. A mask runs to 1 or to 255.
std::vector<float> image_targets(Array targets, const StoredModel& model) {
  const Layout layout = layout_that_fits(targets, model.output(), model, "gives");
  std::optional<float> scale = model.target_scale ? std::optional{1.0F} : std::nullopt;
  if (model.gives_logits()) {
    const float most =
        targets.bytes.empty() ? std::ranges::max(targets.floats) : static_cast<float>(std::ranges::max(targets.bytes));
    scale = most > 1 ? 1.0F / 255 : 1.0F;
  }
  const Samples samples = to_samples(std::move(targets), model.output(), layout, scale);
  std::vector<float> values;
  for (std::uint64_t i = 0; i < samples.count * samples.shape.size(); ++i) values.push_back(samples.value(i));
  return values;
}

}  // namespace

void take_ground_truth(Array truth, const StoredModel& model, Inputs& inputs) {
  if (model.classifies()) {
    inputs.labels =
        model.labels_positions ? labels_of_positions(std::move(truth), model) : labels_of_samples(truth, model);
    return;
  }
  if (!truth.words.empty()) truth.fail("the array holds text, but the model gives numbers");
  if (model.output().pixels() > 1) {
    for (std::uint32_t i = 1; i <= model.output().channels; ++i)
      inputs.target_names.push_back(fmt::format("channel_{}", i));
    inputs.targets = image_targets(std::move(truth), model);
    return;
  }
  if (truth.sample_size() != model.output().size()) {
    truth.fail(fmt::format("the targets are {}, and the model gives {}; give a target for each output",
                           truth.shape_text(), model.output().text()));
  }
  for (std::uint64_t i = 0; i < truth.count * truth.sample_size(); ++i) inputs.targets.push_back(truth.value(i));
  for (std::uint64_t i = 0; i < truth.sample_size(); ++i) {
    const bool has_heading = !truth.headings.empty() && !truth.headings[i].empty();
    inputs.target_names.push_back(has_heading ? truth.headings[i] : model.output_name(i));
  }
}

std::vector<float> labels_of_folders(const PictureSet& set, const StoredModel& model) try {
  if (!model.classifies() || model.labels_positions || std::ranges::count(set.folders, "") > 0) return {};
  Array labels = set.labels(!model.class_names.empty() || !set.has_numbered_classes());
  // A model may know the folder 7 as "class 7".
  for (std::string& word : labels.words) {
    if (std::ranges::count(model.class_names, word) == 0 && std::ranges::count(model.class_names, "class " + word) > 0)
      word.insert(0, "class ");
  }
  return labels_of_samples(labels, model);
} catch (const InputError&) {
  log::info("Not every folder is named after a class of the model, so there is no accuracy");
  return {};
}

}  // namespace burro::predict
