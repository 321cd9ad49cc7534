// `cross_entropy`: the mean over the samples of -log softmax(output)[label].
#include "nn/losses/loss.h"

namespace burro::nn {
namespace {

struct CrossEntropy final : Loss {
  CrossEntropy() : Loss{{.name = "cross_entropy", .alias = "crossentropy", .takes_labels = true}} {}

  BufferId add_ops(PassBuilder& pass, const LossInputs& inputs) const override {
    const auto classes = static_cast<uint>(inputs.output.size());
    return pass.add({"cross_entropy",
                     Score{.rows = classes, .columns = divisor(pass.columns)},
                     {inputs.outputs, inputs.targets, inputs.order, kStatusBuffer, pass.batch_of(inputs.output)},
                     pass.columns,
                     3 * classes});
  }

  [[nodiscard]] Metrics metrics(const ScoreSums& sums, uint samples, const Shape& /*target*/) const override {
    return {.loss = to_metric(sums[kLossRow] / samples), .accuracy = to_metric(sums[kHitRow] / samples)};
  }
};

}  // namespace

const Loss& cross_entropy_loss() {
  static const CrossEntropy loss;
  return loss;
}

}  // namespace burro::nn
