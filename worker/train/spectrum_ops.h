#pragma once

#include "worker/train/stage.h"

namespace burro::train {

// It has no backward pass: no layer that learns may come before it.
BufferId spectrum_forward(PassWriter& pass, const Stage& stage);

}  // namespace burro::train
