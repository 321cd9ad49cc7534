// `cross_entropy`: the mean of -log softmax(output)[label] over the samples, or over all their positions.
#include "nn/losses/loss.h"

namespace burro::nn {
namespace {

struct CrossEntropy final : Loss {
  CrossEntropy() : Loss{{.name = "cross_entropy", .alias = "crossentropy", .takes_labels = true}} {}

  BufferId add_ops(PassBuilder& pass, const LossInputs& inputs) const override {
    if (inputs.target.pixels() > 1) return add_ops_by_position(pass, inputs);
    const auto classes = static_cast<uint>(inputs.output.size());
    return pass.add({"cross_entropy",
                     Score{.rows = classes, .columns = divisor(pass.columns)},
                     {inputs.outputs, inputs.targets, inputs.order, kStatusBuffer, pass.batch_of(inputs.output)},
                     pass.columns,
                     3 * classes});
  }

  [[nodiscard]] Metrics metrics(const ScoreSums& sums, uint samples, const Shape& target) const override {
    const auto labels = static_cast<double>(samples * target.pixels());
    return {.loss = to_metric(sums[kLossRow] / labels), .accuracy = to_metric(sums[kHitRow] / labels)};
  }

 private:
  // A sample's scores are added down, and then across.
  static BufferId add_ops_by_position(PassBuilder& pass, const LossInputs& inputs) {
    const Shape& shape = inputs.output;
    const uint size = kLabelScoreRows * pass.columns;
    const BufferId scores = pass.floats(shape.pixels() * size);
    const BufferId gradient =
        pass.add({"position_cross_entropy",
                  PositionScore{shape.channels, divisor(pass.columns), static_cast<uint>(shape.pixels())},
                  {inputs.outputs, inputs.targets, scores, pass.batch_of(shape)},
                  pass.channel_length(shape),
                  6 * shape.channels});
    add_score_fold(pass, pass.add_fold(scores, shape.height, shape.width * size), shape.width, size);
    return gradient;
  }
};

}  // namespace

const Loss& cross_entropy_loss() {
  static const CrossEntropy loss;
  return loss;
}

}  // namespace burro::nn
