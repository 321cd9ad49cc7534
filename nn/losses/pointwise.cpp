// `bce` and `huber`: the mean, over all values, of a function of one output and its target.
#include "nn/losses/loss.h"

namespace burro::nn {
namespace {

struct PointwiseLoss final : Loss {
  using Loss::Loss;

  Tensor add_ops(PassBuilder& pass, const LossInputs& inputs) const override {
    const auto rows = static_cast<uint>(inputs.target.size());
    const uint groups = score_groups(inputs.target);
    const uint size = kScoreRows * pass.columns;
    const Tensor sums = pass.array(std::uint64_t{groups} * size);
    const PointwiseScore args{rows, divisor(pass.columns), groups,
                              traits.takes_probabilities ? inputs.options.pos_weight : inputs.options.delta};
    const Tensor gradient =
        pass.add(traits.takes_probabilities ? "logit_loss" : "huber_loss", args, {inputs.outputs, inputs.targets},
                 {sums, pass.batch_of(inputs.output)}, groups * pass.columns, 4 * rows / groups);
    add_score_reduction(pass, sums, groups, size);
    return gradient;
  }

  [[nodiscard]] Metrics metrics(const ScoreSums& sums, uint samples, const Shape& target,
                                const LossOptions& /*options*/) const override {
    const auto values = static_cast<double>(samples * target.size());
    Metrics metrics{.loss = to_metric(sums[kLossRow] / values)};
    if (traits.takes_probabilities) {
      metrics.accuracy = to_metric(sums[kHitRow] / values);
    } else if (target.pixels() > 1) {
      metrics.psnr = psnr_of(sums[kSquaredErrorRow] / values);
    }
    return metrics;
  }
};

}  // namespace

std::vector<const Loss*> pointwise_losses() {
  static const PointwiseLoss bce{
      {.name = "bce", .alias = "bcewithlogits", .takes_probabilities = true, .keys = {"pos_weight"}}};
  static const PointwiseLoss huber{{.name = "huber", .keys = {"delta"}}};
  return {&bce, &huber};
}

}  // namespace burro::nn
