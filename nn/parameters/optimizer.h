// How gradients change the parameters, and how the rate changes over a run. The rules are PyTorch's.
#pragma once

#include <string_view>
#include <vector>

#include "nn/graph/layer_type.h"
#include "nn/graph/limits.h"

namespace burro::nn {

struct OptimizerType;
struct StateLayout;
// The first is the default.
const std::vector<OptimizerType>& optimizer_types();

// The settings that its type does not take stay 0.
struct Optimizer {
  const OptimizerType* type = optimizer_types().data();
  float rate = 0;
  float momentum = 0;      // Adam's beta1
  float square_decay = 0;  // Adam's beta2, RMSprop's alpha, Adadelta's rho
  float epsilon = 0;
  float weight_decay = 0;
  bool nesterov = false;
  float clip = 0;  // the greatest norm of all gradients together; 0 if there is none
  float muon_momentum = 0;

  [[nodiscard]] uint rule_for(const Parameter& parameter) const;
  [[nodiscard]] bool has_first_moments() const;
  [[nodiscard]] bool has_second_moments() const;
  // Adds its step, after all gradients: an op for each group of neighbouring parameters that share a rule.
  // Muon's products have these operands.
  void add_ops(PassBuilder& pass, const StateLayout& layout, ElementType operands) const;
  // Sets the rate, and Adam's corrections, for a step that counts from 1.
  void prepare_step(PassInfo& pass, uint step, float step_rate) const;
};

// Muon's share of the step, in muon.cpp: the ops that find the matrices' directions, and then those that move them.
void add_muon_ops(PassBuilder& pass, const StateLayout& layout, const Optimizer& optimizer, const Tensor& clip_factor,
                  ElementType operands);

struct SettingRange {
  bool has_zero;
  float least;
  float most;
  std::string_view text;
};

inline constexpr SettingRange kSizeRange{true, kLeastSetting, kLargestSetting, "0, or from 1e-12 to 1e30"};

struct OptimizerSetting {
  std::string_view key;
  float Optimizer::*field;
  float preset;
  SettingRange range;
};

// The descriptor of an optimizer.
struct OptimizerType {
  std::string_view name;
  std::vector<OptimizerSetting> settings;
  uint rule = kSgdRule;  // of the kernel `update`
  bool takes_nesterov = false;
  bool always_has_first_moments = false;  // the others need them only with a momentum
  bool corrects_bias = false;
  bool never_forgets = false;                    // its second moments are plain sums
  uint (*rule_for)(const Parameter&) = nullptr;  // in place of `rule`, if it treats parameters differently
};

struct RateSchedule {
  enum class Curve : std::uint8_t { kConstant, kStep, kCosine };

  Curve curve = Curve::kConstant;
  std::uint32_t warmup = 0;  // steps
  std::uint32_t every = 1;   // step: so many epochs pass between two falls ...
  float factor = 0.1F;       // ... by this factor
  float final_rate = 0;      // cosine

  // Epochs count from 0, and steps from 1 to `steps`.
  [[nodiscard]] float rate_at(float base_rate, uint epoch, uint step, uint steps) const;
};

}  // namespace burro::nn
