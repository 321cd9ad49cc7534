// The key "loss" of a training unit.
#pragma once

#include "nn/losses/loss.h"
#include "workunits/json.h"

namespace burro {

// That of PyTorch's ignore_index, and the one that label maps customarily have.
inline constexpr float kDefaultIgnoredLabel = -100;
inline constexpr std::uint32_t kVoidLabel = 255;

// Both take the unit's object, in which "loss" is a name or an object with a "name".
const nn::Loss* parse_loss(const Json& object);
nn::LossOptions parse_loss_options(const Json& object, const nn::Loss& loss);

// The name alone, unless an option is not at its default.
Json canonical_form(const nn::Loss& loss, const nn::LossOptions& options);

}  // namespace burro
