// How gradients change the parameters, and how the rate changes over a run.
#pragma once

#include <cstdint>

#include "workunits/json.h"

namespace burro {

struct Optimizer {
  enum class Rule : std::uint8_t { kSgd, kAdam, kAdamW, kRmsProp, kAdagrad, kAdadelta };

  Rule rule = Rule::kSgd;
  float rate = 0;
  float momentum = 0;      // Adam's beta1
  float square_decay = 0;  // Adam's beta2, RMSprop's alpha, Adadelta's rho
  float epsilon = 0;
  float weight_decay = 0;
  bool nesterov = false;

  // Reads the unit's key "optimizer", and fills in PyTorch's defaults. What the rule lacks stays 0.
  static Optimizer parse(const Json& unit);
  // An object, which is empty if all is at its default.
  [[nodiscard]] Json canonical() const;
};

struct Schedule {
  enum class Curve : std::uint8_t { kConstant, kStep, kCosine };

  Curve curve = Curve::kConstant;
  std::uint32_t warmup = 0;  // steps
  std::uint32_t every = 1;   // step: so many epochs pass between two falls ...
  float factor = 0.1F;       // ... by this factor
  float final_rate = 0;      // cosine

  // Reads the unit's key "schedule".
  static Schedule parse(const Json& unit);
  // An object, which is empty if all is at its default.
  [[nodiscard]] Json canonical() const;
};

}  // namespace burro
