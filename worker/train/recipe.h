// All that follows from a training unit before a device is known.
#pragma once

#include "kernels/opencl/target.h"
#include "worker/train/plan.h"
#include "worker/train/sample_order.h"

namespace burro::train {

struct Recipe {
  TrainUnit unit;
  StateLayout layout;
  Course course;
  Standardization standardization;

  // Throws an InputError if no device could run it.
  explicit Recipe(TrainUnit parsed);
  // Plans point into the unit.
  Recipe(const Recipe&) = delete;
  Recipe& operator=(const Recipe&) = delete;

  [[nodiscard]] Plan plan(bool streams) const { return make_plan(unit, layout, course, standardization, streams); }

  // Streams the samples if they would crowd the target. Throws a TooLargeError if even that does not fit, and a
  // MachineError if the computer lacks the free memory that the whole run will need.
  [[nodiscard]] Plan plan_for(const Target& target) const;

  // The contents of model.safetensors.
  [[nodiscard]] ModelFile model_file(std::span<const float> model) const;
};

}  // namespace burro::train
