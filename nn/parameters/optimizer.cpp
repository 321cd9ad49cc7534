#include "nn/parameters/optimizer.h"

#include <algorithm>

#include "kernels/nn/exact_math.h"
#include "nn/parameters/state_layout.h"

namespace burro::nn {
namespace {

// By repeated squaring. Powers that could no longer matter become 0 before they could become subnormal.
double power(double base, uint exponent) {
  constexpr double kNegligible = 0x1p-300;
  double result = 1;
  for (; exponent != 0; exponent /= 2) {
    if (exponent % 2 != 0) result = result < kNegligible ? 0 : result * base;
    base = base < kNegligible ? 0 : std::min(base * base, 1 / kNegligible);
  }
  return result;
}

// Gives the factor that keeps the norm of all gradients within this.
Tensor add_clip_factor(PassBuilder& pass, uint trained, float greatest_norm) {
  const uint parts = std::min(divide_up(trained, 16 * kClipLanes), uint{kClipLanes});
  const uint lanes = parts * kClipLanes;
  const Clip args{trained, divisor(lanes), greatest_norm};
  const Tensor sums =
      pass.add("square_sums", args, {pass.gradients}, {pass.array(lanes)}, lanes, divide_up(trained, lanes));
  return pass.add("find_clip_factor", args, {pass.add_reduction(sums, parts, kClipLanes)}, {pass.array(1)}, 1,
                  kClipLanes);
}

}  // namespace

const std::vector<OptimizerType>& optimizer_types() {
  constexpr SettingRange kMomentum{true, 1e-6F, 1, "0, or from 1e-6 to 1"};
  constexpr SettingRange kDecay{true, 1e-6F, kLargestBelowOne, "0, or from 1e-6 to below 1"};
  constexpr SettingRange kEpsilon{false, 1e-18F, 1, "from 1e-18 to 1"};
  const auto rate = [](float preset) { return OptimizerSetting{"rate", &Optimizer::rate, preset, kSizeRange}; };
  const auto epsilon = [&](float preset) { return OptimizerSetting{"epsilon", &Optimizer::epsilon, preset, kEpsilon}; };
  const auto decay = [](float preset) {
    return OptimizerSetting{"weight_decay", &Optimizer::weight_decay, preset, kSizeRange};
  };
  const OptimizerSetting beta1{"beta1", &Optimizer::momentum, 0.9F, kDecay};
  const OptimizerSetting beta2{"beta2", &Optimizer::square_decay, 0.999F, kDecay};
  const OptimizerSetting clip{"clip", &Optimizer::clip, 0, kSizeRange};
  static const std::vector<OptimizerType> types{
      {.name = "sgd",
       .settings = {rate(0.001F), {"momentum", &Optimizer::momentum, 0, kMomentum}, decay(0), clip},
       .takes_nesterov = true},
      {.name = "adam",
       .settings = {rate(0.001F), beta1, beta2, epsilon(1e-8F), decay(0), clip},
       .rule = kAdamRule,
       .always_has_first_moments = true,
       .corrects_bias = true},
      {.name = "adamw",
       .settings = {rate(0.001F), beta1, beta2, epsilon(1e-8F), decay(0.01F), clip},
       .rule = kAdamWRule,
       .always_has_first_moments = true,
       .corrects_bias = true},
      {.name = "rmsprop",
       .settings = {rate(0.01F),
                    {"alpha", &Optimizer::square_decay, 0.99F, kDecay},
                    epsilon(1e-8F),
                    {"momentum", &Optimizer::momentum, 0, kDecay},
                    decay(0),
                    clip},
       .rule = kRootMeanSquareRule},
      {.name = "adagrad",
       .settings = {rate(0.01F), epsilon(1e-10F), decay(0), clip},
       .rule = kRootMeanSquareRule,
       .never_forgets = true},
      {.name = "adadelta",
       .settings = {rate(1), {"rho", &Optimizer::square_decay, 0.9F, kDecay}, epsilon(1e-6F), decay(0), clip},
       .rule = kAdadeltaRule,
       .always_has_first_moments = true},
      {.name = "muon",
       .settings = {rate(0.001F),
                    {"momentum", &Optimizer::muon_momentum, 0.95F, kDecay},
                    beta1,
                    {"beta2", &Optimizer::square_decay, 0.99F, kDecay},
                    epsilon(1e-8F),
                    decay(0.1F),
                    clip},
       .rule = kAdamWRule,
       .always_has_first_moments = true,
       .corrects_bias = true,
       .rule_for = [](const Parameter& parameter) -> uint {
         return parameter.is_hidden_matrix ? kMuonRule : kAdamWRule;
       }}};
  return types;
}

uint Optimizer::rule_for(const Parameter& parameter) const {
  return type->rule_for != nullptr ? type->rule_for(parameter) : type->rule;
}

bool Optimizer::has_first_moments() const { return type->always_has_first_moments || momentum != 0; }

bool Optimizer::has_second_moments() const { return type->rule != kSgdRule; }

void Optimizer::add_ops(PassBuilder& pass, const StateLayout& layout, ElementType operands) const {
  pass.label = "optimizer";
  const Tensor factor = clip != 0 ? add_clip_factor(pass, layout.trained, clip) : kNoTensor;
  add_muon_ops(pass, layout, *this, factor, operands);
  Update group{.rule = type->rule,
               .trained = layout.trained,
               .first = layout.first_moments,
               .second = layout.second_moments,
               .momentum = momentum,
               .square_decay = type->never_forgets ? 1 : square_decay,
               .square_share = type->never_forgets ? 1 : 1 - square_decay,
               .epsilon = epsilon,
               .weight_decay = weight_decay,
               .nesterov = nesterov ? 1U : 0U,
               .clips = clip != 0 ? 1U : 0U};
  const auto end_group = [&](uint end) {
    if (group.rule == kMuonRule) {
      group.second -= end - group.begin;  // its matrices have no second moments
    } else if (end != group.begin) {
      pass.add("update", group, {factor, pass.gradients}, {pass.state}, end - group.begin, 2);
    }
    group.begin = end;
  };
  for (const Parameter& parameter : layout.parameters) {
    if (parameter.role != Parameter::Role::kTrained || rule_for(parameter) == group.rule) continue;
    end_group(parameter.stored.offset);
    group.rule = rule_for(parameter);
  }
  if (group.rule == kMuonRule) {
    end_group(layout.trained);
    group.rule = type->rule;
  }
  end_group(layout.updated);  // the running statistics share the last group's launch
}

void Optimizer::prepare_step(PassInfo& pass, uint step, float step_rate) const {
  pass.rate = step_rate;
  if (!type->corrects_bias) return;
  pass.first_correction = static_cast<float>(1 / (1 - power(momentum, step)));
  pass.second_correction = inverse_root(static_cast<float>(1 - power(square_decay, step)));
}

float RateSchedule::rate_at(float base_rate, uint epoch, uint step, uint steps) const {
  double rate = base_rate;
  if (curve == Curve::kStep) rate *= power(factor, epoch / every);
  if (curve == Curve::kCosine) {
    // (1 + cos(a)) / 2 = cos(a / 2)^2, which loses nothing near the end.
    const double cosine = cosine_of_turns(static_cast<float>((step - 1) / (4.0 * steps)));
    rate = final_rate + (rate - final_rate) * (cosine * cosine);
  }
  if (step < warmup) rate = rate * step / warmup;
  return rate < 0x1p-40 ? 0 : static_cast<float>(std::min(rate, 0x1p127));
}

}  // namespace burro::nn
