#include "workunits/train/checks/cross_checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "nn/graph/layer_type.h"
#include "support/errors.h"
#include "workunits/train/limits.h"

namespace burro {
namespace {

std::string describe_output(const nn::Graph& net) {
  return fmt::format("the net ends with {}, which gives {}", net.label(net.layers().size() - 1), net.output().text());
}

void check_positions(const TrainUnit& unit) {
  const Shape output = unit.net.output();
  const Shape labels = unit.target_shape();
  if (labels_fit(labels, output) && output.pixels() > 1) return;
  const bool may_be_one_hot = unit.data.train.y.value().shape.height == 1 && !unit.data_needs().takes_tokens;
  throw InputError{fmt::format("{}, but a sample has labels for {}x{} positions{}", describe_output(unit.net),
                               labels.height, labels.width,
                               may_be_one_hot ? "; to be one label, each row must be a single 1 among zeros" : "")};
}

void check_classes(const TrainUnit& unit) {
  if (!unit.data.train.y) {
    throw InputError{R"(the cross_entropy loss needs labels: give "data" a "y", or choose another "loss")"};
  }
  const bool by_position = unit.data.labels_positions();
  if (by_position) check_positions(unit);
  const std::uint64_t outputs = by_position ? unit.net.output().channels : unit.net.output().size();
  const Highest& label = unit.data.highest_label;
  const std::string ending =
      fmt::format("end the net with {}{}", unit.data.is_text() ? 256 : label.number + 1, by_position ? "c1" : "n");
  if (outputs <= label.number) {
    const bool may_be_void = label.number == kVoidLabel && by_position && !unit.data_needs().takes_tokens;
    throw InputError{fmt::format(
        "{} outputs, but the label {} ({}) needs {}{}; {}", describe_output(unit.net), label.number, label.place,
        label.number + 1, by_position ? " channels" : "",
        may_be_void ? R"(if it marks unlabelled pixels, leave them out with "loss": {"ignore": 255})" : ending)};
  }
  if (const std::size_t weights = unit.loss_options.weights.size(); weights != 0 && weights != outputs) {
    throw InputError{fmt::format(R"(the loss has {} "weights", but the net has {} classes)", weights, outputs)};
  }
  if (outputs > kMaxTokens) {
    throw InputError{fmt::format("{} outputs, but cross_entropy takes at most {} classes; {}",
                                 describe_output(unit.net), kMaxTokens, ending)};
  }
}

void check_targets(const TrainUnit& unit) {
  const Shape output = unit.net.output();
  const Shape target = unit.target_shape();
  if (unit.loss->traits.compares_images && target.pixels() == 1) {
    throw InputError{fmt::format("the ms_ssim and mix losses compare images, but the target has the flat shape {}{}",
                                 target.text(), unit.data.train.y ? "" : nn::kFlatDataHint)};
  }
  const bool one_is_flat = output.pixels() == 1 || target.pixels() == 1;
  if (one_is_flat ? output.size() != target.size() : output != target) {
    throw InputError{fmt::format("{}, but the target{} has the shape {}", describe_output(unit.net),
                                 unit.data.train.y ? "" : R"(, which is "x" itself,)", target.text())};
  }
}

}  // namespace

void check_images_are_not_flat(const nn::Graph& net, Shape sample) {
  if (sample.pixels() > 1 || net.input_type() == nn::DataType::kToken) return;
  for (std::size_t i = 0; i < net.layers().size() && !net.layers()[i].type->traits.gives_one_position; ++i) {
    if (const nn::Layer& layer = net.layers()[i]; layer.type->needs_image(layer)) {
      throw InputError{fmt::format("{}, needs an image of channels x height x width, but gets {}{}", net.label(i),
                                   layer.input.text(), nn::kFlatDataHint)};
    }
  }
}

std::optional<Extent> size_that_works(nn::Graph net, Shape input, bool may_shrink) {
  constexpr std::uint32_t kLargestBlock = 128;
  const auto works = [&](std::uint32_t height, std::uint32_t width) {
    try {
      net.infer_types({input.channels, height, width});
      return net.output().height == height && net.output().width == width;
    } catch (const InputError&) {
      return false;
    }
  };
  const auto nearest = [&](std::uint32_t side, const auto& fits) -> std::optional<std::uint32_t> {
    for (std::uint32_t gap = 0; gap < kLargestBlock; ++gap) {
      if (fits(side + gap)) return side + gap;
      if (may_shrink && gap < side && fits(side - gap)) return side - gap;
    }
    return std::nullopt;
  };
  const auto height = nearest(input.height, [&](std::uint32_t side) { return works(side, kLargestBlock); });
  const auto width = height ? nearest(input.width, [&](std::uint32_t side) { return works(*height, side); }) : height;
  return width ? std::optional{Extent{*height, *width}} : std::nullopt;
}

std::string advice_on_size(const TrainUnit& unit) {
  const auto& [x, y] = unit.data.train;
  if (x.shape.pixels() == 1 || (y && y->shape.pixels() != x.shape.pixels())) return "";
  Shape input = x.shape;
  nn::Graph net = unit.net;
  net.bypass([&](const nn::Layer& layer) {
    const bool moves = layer.type->traits.moves_pixels;
    if (moves && layer.window != Extent{}) input = {input.channels, layer.window.height, layer.window.width};
    return moves;
  });
  const std::optional<Extent> size = size_that_works(net, input, /*may_shrink=*/true);
  if (!size || *size == Extent{input.height, input.width}) return "";
  const bool can_crop = size->height <= x.shape.height && size->width <= x.shape.width;
  return fmt::format(". The nearest size that works is {0}x{1}: {2}", size->height, size->width,
                     can_crop ? fmt::format("begin the net with rp{}x{}, or resize the data", size->height, size->width)
                              : "pad or resize the data, as `burro import` does");
}

bool labels_fit(Shape labels, Shape output) {
  return output.pixels() == labels.pixels() && (labels.height == 1 || labels.height == output.height);
}

void check_tokens(const nn::Graph& net, const Highest& token) {
  for (std::size_t i = 0; i < net.layers().size(); ++i) {
    const nn::Layer& layer = net.layers()[i];
    if (layer.type->traits.takes != nn::DataType::kToken || token.number < layer.tokens) continue;
    throw InputError{fmt::format("{}, has the tokens 0 to {}, but gets {} ({}), which needs {{tokens={}}}",
                                 net.label(i), layer.tokens - 1, token.number, token.place, token.number + 1)};
  }
}

void check_output_suits_loss(const TrainUnit& unit) {
  if (unit.loss->traits.takes_labels) {
    check_classes(unit);
  } else {
    check_targets(unit);
  }
}

void check_class_scores(const TrainUnit& unit) {
  const std::uint64_t samples = std::max(unit.held_out_samples(), unit.data.test ? unit.data.test->x.count : 0);
  if (!unit.data_needs().may_have_words() || !unit.data.train.y || samples == 0)
    throw InputError{R"("class_scores" needs the loss cross_entropy or bce, labels, and a holdout or a test set)"};
  const Shape output = unit.net.output();
  if ((unit.data.labels_positions() ? output.channels : output.size()) > kMaxScoredClasses ||
      (!unit.data.labels_positions() && samples * output.size() > kMaxRankedOutputs))
    throw InputError{R"("class_scores" takes up to 1,024 classes, and 2^26 outputs for the samples of a set)"};
}

void check_batch_size(const TrainUnit& unit) {
  // Validation and testing run in batches too, so the largest of the three sets counts.
  const std::uint64_t samples =
      std::max({unit.training_samples(), unit.held_out_samples(), unit.data.test ? unit.data.test->x.count : 0});
  std::uint64_t most = kMaxBatch;
  std::string culprit;
  const auto limit = [&](std::uint64_t fitting, const std::string& what, Shape shape) {
    if (fitting >= most) return;
    const std::uint64_t rounding =
        shape.size() > kMaxSampleSize && fitting < kBatchRounding ? nn::kNarrowestVector : kBatchRounding;
    most = fitting / rounding * rounding;
    culprit = fmt::format("{}, of the shape {}", what, shape.text());
  };
  const auto limit_by = [&](const std::string& what, Shape shape) {
    const std::uint64_t values = shape.size() > kMaxSampleSize ? kMaxBatchLogits : kMaxBatchValues;
    limit(std::min(values / shape.size(), kMaxBatchPixels / shape.pixels()), what, shape);
  };
  limit_by("the input", unit.net.input());
  if (unit.data.train.y) limit_by("the target", unit.data.train.y->shape);
  for (std::size_t i = 0; i < unit.net.layers().size(); ++i) {
    limit_by("the output of " + unit.net.label(i), unit.net.layers()[i].output);
  }
  if (unit.loss->traits.compares_images) {
    limit(kMaxBatchSsimValues / unit.target_shape().size(), "MS-SSIM on the target", unit.target_shape());
  }
  if (std::min<std::uint64_t>(unit.batch, samples) <= most) return;
  throw InputError{fmt::format("a batch of {} is too large for {}; {}", unit.batch, culprit,
                               most == 0 ? R"(no lower "batch" would fit either, so use smaller images)"
                                         : fmt::format(R"(lower "batch" to {} or less)", most))};
}

}  // namespace burro
