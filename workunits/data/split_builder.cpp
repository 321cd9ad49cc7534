#include "workunits/data/split_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "nn/graph/limits.h"
#include "support/errors.h"
#include "support/log.h"
#include "workunits/data/formats/idx.h"
#include "workunits/data/samples/labels.h"
#include "workunits/data/samples/shaping.h"
#include "workunits/data/samples/value_checks.h"
#include "workunits/data/samples/whole_numbers.h"

namespace burro {
namespace {

// The training set fixes this format for its inputs or its targets, and the test set must follow it.
struct SampleFormat {
  std::string key;
  std::string scale_key;
  std::optional<float> scale;
  bool bytes_are_pixels = true;
  Shape shape;
  std::string file;
  bool is_bytes = false;
  bool is_unscaled_pixels = false;
};

class Builder {
 public:
  Builder(const DataOptions& options, const DataNeeds& needs, const ArrayPair& train, DataSet& set)
      : options_{options},
        needs_{needs},
        labels_positions_{needs.are_labels && has_labels_for_positions(*train.y, needs)},
        layout_{options.layout.value_or(Layout::kChannelsFirst)},
        set_{set} {
    if (needs.takes_tokens) {
      refuse_to_rescale_tokens();
    } else {
      x_ = format_of(train.x, options.shape, "x", "scale", options.scale);
      if (options.standardize != true) hint_at_scale(x_);
      note_layout(x_.shape);
      set.standardize = keep_values(train.x, x_, "", options.standardize);
    }
    if (!needs.are_labels && train.y) settle_targets(train);
    if (options.y_scale && y_.key.empty()) {
      throw InputError{R"("y_scale" is given, but there are no targets for it to scale)"};
    }
    if (options.y_standardize == true && (y_.key.empty() || y_.shape.pixels() > 1 || needs.are_probabilities))
      throw InputError{R"("y_standardize" needs targets that are quantities, and no labels, probabilities or images)"};
    if (!needs.takes_tokens) note_shape(train.x);
  }

  Split build(ArrayPair arrays, const std::string& prefix) {
    prefix_ = prefix;
    const Extents reshaped = arrays.y ? target_reshape(arrays) : Extents{};
    Split split;
    split.x = needs_.takes_tokens ? build_tokens(std::move(arrays.x))
                                  : build_samples(std::move(arrays.x), options_.shape, x_, set_.identity.scale);
    if (labels_positions_) {
      split.y = build_position_labels(std::move(*arrays.y), split.x.shape);
    } else if (needs_.are_labels) {
      split.y = build_labels(*arrays.y);
    } else if (arrays.y) {
      split.y = build_samples(std::move(*arrays.y), reshaped, y_, set_.identity.y_scale);
    }
    if (needs_.are_probabilities) require_probabilities(split.y ? *split.y : split.x, prefix_ + (split.y ? "y" : "x"));
    return split;
  }

 private:
  [[nodiscard]] SampleFormat format_of(const Array& array, const Extents& reshaped, const char* key,
                                       const char* scale_key, std::optional<float> scale) const {
    return {.key = key,
            .scale_key = scale_key,
            .scale = scale,
            .shape = sample_shape(array, reshaped, options_.layout),
            .file = array.file,
            .is_bytes = !array.all_bytes().empty(),
            .is_unscaled_pixels = looks_like_unscaled_pixels(array)};
  }

  // Targets that are stored like the inputs take their shape.
  [[nodiscard]] Extents target_reshape(const ArrayPair& arrays) const {
    return arrays.y->extents == arrays.x.extents ? options_.shape : Extents{};
  }

  // May give the format a scale. Returns whether the values are to be standardised.
  bool keep_values(const Array& array, SampleFormat& format, const char* prefix,
                   std::optional<bool> standardize) const {
    ValueTreatment treatment{prefix, format.scale, standardize, format.bytes_are_pixels};
    if (!needs_.edition.is_first) treatment = treatment_that_keeps_values(array, treatment);
    format.scale = treatment.scale;
    return treatment.standardize.value_or(false);
  }

  void settle_targets(const ArrayPair& train) {
    y_ = format_of(*train.y, target_reshape(train), "y", "y_scale", options_.y_scale);
    const bool is_like_x = train.y->extents == train.x.extents;
    y_.bytes_are_pixels = y_.shape.pixels() > 1 || (is_like_x && x_.is_bytes && y_.shape.size() > 1);
    const std::span<const std::uint8_t> bytes = train.y->all_bytes();
    const bool is_mask =
        needs_.are_probabilities && std::all_of(bytes.begin(), bytes.end(), [](int byte) { return byte <= 1; });
    if (is_mask) y_.bytes_are_pixels = false;
    hint_at_scale(y_);
    const bool may_standardize = y_.shape.pixels() == 1 && !needs_.are_probabilities;
    if (!needs_.are_probabilities || y_.is_bytes)
      set_.y_standardize = keep_values(*train.y, y_, "y_", may_standardize ? options_.y_standardize : false);
    note_layout(y_.shape);
    if (!is_like_x && y_.shape != shape_of(train.y->extents, Layout::kChannelsFirst)) {
      set_.identity.is_channels_last = true;
    }
  }

  static void require_probabilities(const Samples& targets, const std::string& key) {
    for (std::uint64_t i = 0; i < targets.count * targets.shape.size(); ++i) {
      if (targets.value(i) >= 0 && targets.value(i) <= 1) continue;
      throw InputError{fmt::format(
          R"(the loss needs targets from 0 to 1, but sample {} of "{}" has {}; for two classes, say "label_names": true)",
          i / targets.shape.size() + 1, key, targets.value(i))};
    }
  }

  static void hint_at_scale(const SampleFormat& format) {
    if (format.scale || !format.is_unscaled_pixels) return;
    log::detail(R"({} looks like pixels from 0 to 255, which are taken as they are; "{}": "1/255" maps them to 0 to 1)",
                format.file, format.scale_key);
  }

  void note_layout(const Shape& shape) {
    if (layout_ == Layout::kChannelsLast && shape.channels > 1 && shape.pixels() > 1) {
      set_.identity.is_channels_last = true;
    }
  }

  void note_shape(const Array& x) {
    const auto [channels, height, width] = x_.shape;
    const bool is_last = set_.identity.is_channels_last;
    if (x_.shape == shape_of(x.extents, is_last ? Layout::kChannelsLast : Layout::kChannelsFirst)) return;
    set_.identity.shape = is_last ? std::vector{height, width, channels} : std::vector{channels, height, width};
  }

  void require_shape(const std::string& file, const Shape& shape, const SampleFormat& format) const {
    if (shape == format.shape) return;
    throw InputError{fmt::format("{}: the {} samples are {}, but those of {} are {}", file,
                                 prefix_ == "test_" ? "test" : "held-out", shape.text(), format.file,
                                 format.shape.text())};
  }

  void require_like_training(const Array& array, const Shape& shape, const SampleFormat& format) const {
    require_shape(array.file, shape, format);
    if (format.scale || !format.bytes_are_pixels || format.is_bytes == !array.all_bytes().empty()) return;
    if (format.is_bytes ? looks_like_unscaled_pixels(array) : format.is_unscaled_pixels) {
      array.fail(
          fmt::format(R"(this and {} both run from 0 to 255, but only bytes are divided by 255; say "{}": "1/255")",
                      format.file, format.scale_key));
    }
  }

  Samples build_samples(Array array, const Extents& reshaped, const SampleFormat& format,
                        std::optional<float>& canonical_scale) {
    require_like_training(array, sample_shape(array, reshaped, options_.layout), format);
    set_.identity.digests[prefix_ + format.key] = array_digest(array);
    const bool would_be_divided = format.bytes_are_pixels && !array.all_bytes().empty();
    if (format.scale && (*format.scale != 1 || would_be_divided)) canonical_scale = format.scale;
    const std::optional<float> scale = format.bytes_are_pixels ? format.scale : format.scale.value_or(1);
    return to_samples(std::move(array), format.shape, layout_, scale);
  }

  Samples build_labels(const Array& array) {
    const std::optional<std::int32_t> ignored = set_.class_names.empty() ? needs_.ignored_label : std::nullopt;
    Samples labels{.count = array.count, .floats = class_numbers(array, set_.class_names, ignored)};
    set_.identity.digests[prefix_ + "y"] = labels_digest(labels.floats);
    std::vector<float> classes = labels.floats;
    if (ignored) std::ranges::replace(classes, static_cast<float>(*ignored), -1.0F);
    const auto highest = std::ranges::max_element(classes);
    if (*highest < 0) array.fail(fmt::format("every label is {}, which the loss leaves out", labels.floats[0]));
    set_.has_ignored_labels = set_.has_ignored_labels || std::ranges::min(classes) < 0;
    set_.highest_label.raise_to({static_cast<std::uint32_t>(*highest), array.place(highest - classes.begin())});
    return labels;
  }

  void refuse_to_rescale_tokens() const {
    if (!options_.scale && options_.standardize != true) return;
    throw InputError{fmt::format(R"("{}" cannot go with an embedding, whose tokens are whole numbers)",
                                 options_.scale ? "scale" : "standardize")};
  }

  // The training set comes first, and sets the format's shape.
  Samples build_whole_numbers(WholeNumbers numbers, const std::string& file, const std::string& key,
                              SampleFormat& format, Highest& highest) {
    if (format.file.empty()) format = {.shape = numbers.samples.shape, .file = file};
    require_shape(file, numbers.samples.shape, format);
    set_.identity.digests[key] = numbers.digest;
    highest.raise_to(numbers.highest);
    set_.has_ignored_labels = set_.has_ignored_labels || numbers.has_ignored;
    return std::move(numbers.samples);
  }

  Samples build_tokens(Array array) {
    const std::string file = array.file;
    const Extents stored = array.extents;
    WholeNumbers tokens =
        whole_numbers_in(std::move(array), options_.shape.empty() ? stored : options_.shape, "token", kMaxTokens);
    const auto [channels, height, width] = tokens.samples.shape;
    if (!options_.shape.empty() && options_.shape != stored) set_.identity.shape = {channels, height, width};
    return build_whole_numbers(std::move(tokens), file, prefix_ + "x", x_, set_.highest_token);
  }

  // A list with a label for each pixel of the input lies over it.
  Samples build_position_labels(Array array, const Shape& input) {
    const std::string file = array.file;
    const Extents extents =
        array.extents == Extents{input.pixels()} ? Extents{input.height, input.width} : array.extents;
    return build_whole_numbers(whole_numbers_in(std::move(array), extents, "label", kMaxTokens, needs_.ignored_label),
                               file, prefix_ + "y", y_, set_.highest_label);
  }

  const DataOptions& options_;
  DataNeeds needs_;
  bool labels_positions_;
  Layout layout_;
  DataSet& set_;
  std::string prefix_;  // of the keys of the split that is being built
  SampleFormat x_;
  SampleFormat y_;
};

// For a loss on probabilities, the first of two words becomes 0 and the second 1. Returns the words.
std::vector<std::string> turn_words_into_probabilities(const std::vector<Array*>& targets, bool as_spelled) {
  if (targets.empty() || targets.front()->words.empty()) return {};
  std::vector<std::string> names = class_names_of(*targets.front(), as_spelled);
  if (!names.empty() && names.size() != 2)
    targets.front()->fail(fmt::format("the loss takes two classes, but there are {}; use cross_entropy", names.size()));
  for (Array* array : targets) {
    if (!names.empty()) *array = {.file = array->file, .count = array->count, .floats = class_numbers(*array, names)};
    if (const std::size_t word = first_not_finite(array->floats); word < array->floats.size())
      array->fail_at(word, "the label is not a number, but the training set's labels are");
    array->words.clear();
  }
  return names;
}

}  // namespace

void build_splits(const DataOptions& options, const DataNeeds& needs, DataFiles files, DataSet& set) {
  std::vector<Array*> targets;
  if (files.train.y) targets.push_back(&*files.train.y);
  for (std::optional<ArrayPair>* pair : {&files.holdout, &files.test}) {
    if (*pair && (*pair)->y) targets.push_back(&*(*pair)->y);
  }
  if (files.label_names) {
    if (targets.empty() || !needs.may_have_words())
      throw InputError{R"("label_names" needs labels, and a loss for classes)"};
    for (Array* labels : targets) turn_into_names(*labels);
  }
  const bool as_spelled = files.label_names || needs.edition.is_first;
  if (!as_spelled && !targets.empty()) merge_unicode_forms(*targets.front());
  if (needs.are_probabilities) set.class_names = turn_words_into_probabilities(targets, as_spelled);
  if (needs.are_labels && !has_labels_for_positions(*targets.front(), needs))
    set.class_names = class_names_of(*targets.front(), as_spelled);
  Builder builder{options, needs, files.train, set};
  set.train = builder.build(std::move(files.train), "");
  if (files.holdout) set.given_holdout = builder.build(std::move(*files.holdout), "holdout_");
  if (files.test) set.test = builder.build(std::move(*files.test), "test_");
}

}  // namespace burro
