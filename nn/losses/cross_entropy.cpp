// `cross_entropy`: the mean of -log softmax(output)[label] over the samples, or over all their positions.
#include "nn/losses/loss.h"

namespace burro::nn {
namespace {

struct CrossEntropy final : Loss {
  CrossEntropy()
      : Loss{{.name = "cross_entropy",
              .alias = "crossentropy",
              .takes_labels = true,
              .keys = {"label_smoothing", "weights", "ignore"}}} {}

  Tensor add_ops(PassBuilder& pass, const LossInputs& inputs) const override {
    if (inputs.options.reweights_labels() || has_many_classes(inputs)) return add_weighted_ops(pass, inputs);
    if (inputs.target.pixels() > 1) return add_ops_by_position(pass, inputs);
    const auto classes = static_cast<uint>(inputs.output.size());
    return pass.add("cross_entropy", Score{.rows = classes, .columns = divisor(pass.columns)},
                    {inputs.outputs, inputs.targets, inputs.order}, {kScores, pass.batch_of(inputs.output)},
                    pass.columns, 3 * classes);
  }

  // With an ignored label the scores do not count the places, so the weights stand in for them.
  [[nodiscard]] Metrics metrics(const ScoreSums& sums, uint samples, const Shape& target,
                                const LossOptions& options) const override {
    const auto labels = static_cast<double>(samples * target.pixels());
    const double weight = sums[kWeightRow] != 0 ? sums[kWeightRow] : labels;
    const double accuracy = std::min(sums[kHitRow] / (options.ignored ? weight : labels), 1.0);
    return {.loss = to_metric(sums[kLossRow] / weight), .accuracy = to_metric(accuracy)};
  }

 private:
  // Its channels are the classes.
  static Shape shape_of_logits(const LossInputs& inputs) {
    return inputs.target.pixels() > 1 ? inputs.output : Shape{static_cast<uint>(inputs.output.size())};
  }

  static bool has_many_classes(const LossInputs& inputs) {
    return shape_of_logits(inputs).channels > inputs.options.classes_of_a_lane;
  }

  // As weighted_cross_entropy takes them.
  struct Weights {
    Tensor by_class;
    Tensor by_place;
    Tensor totals;
    Tensor counts;
  };

  // Gives no gradient outside training.
  static Tensor add_wide_softmax(PassBuilder& pass, const LossInputs& inputs, const WeightedScore& score,
                                 const Weights& weights, const Tensor& scores) {
    const uint classes = score.places.rows;
    const uint places = weights.by_place.size();
    const uint length = std::min(inputs.options.classes_of_a_lane, 512U);
    const std::vector<float>& given = inputs.options.weights;
    double all_spread = 0;
    for (uint i = 0; i < classes; ++i) all_spread += times(i < given.size() ? given[i] : 1, score.spread);
    const WideScore args{score, divisor(places), divide_up(classes, length), length, static_cast<float>(all_spread)};
    const Tensor sums =
        pass.add("softmax_parts", args, {inputs.outputs, inputs.targets, weights.by_class},
                 {pass.array(std::uint64_t{args.parts} * kPartRows * places)}, args.parts * places, 4 * length);
    const Tensor stats =
        pass.add("softmax_totals", args, {sums, inputs.targets, weights.by_place, weights.totals, weights.counts},
                 {scores, pass.array(std::uint64_t{kPlaceRows} * places)}, places, 8 * args.parts);
    if (!pass.is_training) return kNoTensor;
    return pass.add(
        "softmax_gradient", args, {inputs.outputs, inputs.targets, weights.by_class, weights.by_place, stats},
        {inputs.may_overwrite_outputs ? inputs.outputs : pass.batch_of(inputs.output)}, classes * places, 3);
  }

  // A sample's scores are added down, and then across.
  static Tensor add_ops_by_position(PassBuilder& pass, const LossInputs& inputs) {
    const Shape& shape = inputs.output;
    const uint size = kLabelScoreRows * pass.columns;
    const Tensor scores = pass.array(shape.pixels() * size);
    const Tensor gradient =
        pass.add("position_cross_entropy",
                 PositionScore{shape.channels, divisor(pass.columns), static_cast<uint>(shape.pixels())},
                 {inputs.outputs, inputs.targets}, {scores, pass.batch_of(shape)}, pass.channel_length(shape),
                 6 * shape.channels);
    add_score_reduction(pass, pass.add_reduction(scores, shape.height, shape.width * size), shape.width, size);
    return gradient;
  }

  static Tensor add_weighted_ops(PassBuilder& pass, const LossInputs& inputs) {
    const Shape shape = shape_of_logits(inputs);
    const PositionScore places{shape.channels, divisor(pass.columns), static_cast<uint>(shape.pixels())};
    const uint lanes = pass.channel_length(shape);
    const LossOptions& options = inputs.options;
    const uint parts = std::min(pass.columns, kWidestVector);
    const WeightedScore args{.places = places,
                             .weight_parts = parts,
                             .kept = 1 - options.label_smoothing,
                             .spread = divided(options.label_smoothing, to_real(shape.channels)),
                             .ignored = options.ignored.value_or(-1),
                             .weighs_hits = options.ignored && options.weighs_classes() ? 1U : 0U};
    // Gives the weights by class, those by place, and their total in parts.
    const auto add_weights = [&](std::vector<float> by_class) {
      by_class.resize(shape.channels, 1);
      const Tensor table = pass.buffers.add_constant("the classes' weights", by_class);
      const Tensor by_place = pass.add("label_weights", args, {inputs.targets, table}, {pass.array(lanes)}, lanes);
      const Tensor by_sample = pass.add_reduction(
          pass.add_reduction(by_place, shape.height, shape.width * pass.columns), shape.width, pass.columns);
      return std::array{table, by_place, pass.add_reduction(by_sample, pass.columns / parts, parts)};
    };
    const auto [class_weights, weights, totals] = add_weights(options.weights);
    const Tensor counts = args.weighs_hits != 0 ? add_weights({}).back() : totals;

    const uint size = kScoreRows * pass.columns;
    const Tensor scores = pass.array(shape.pixels() * size);
    const Tensor gradient = has_many_classes(inputs)
                                ? add_wide_softmax(pass, inputs, args, {class_weights, weights, totals, counts}, scores)
                                : pass.add("weighted_cross_entropy", args,
                                           {inputs.outputs, inputs.targets, class_weights, weights, totals, counts},
                                           {scores, pass.batch_of(inputs.output)}, lanes, 8 * shape.channels);
    add_score_reduction(pass, pass.add_reduction(scores, shape.height, shape.width * size), shape.width, size);
    return gradient;
  }
};

}  // namespace

const Loss& cross_entropy_loss() {
  static const CrossEntropy loss;
  return loss;
}

}  // namespace burro::nn
