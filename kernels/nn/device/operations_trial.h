// Tests the basic operations that exact results rest on, with operands at which an inexact one is likeliest to show.
// Random operands are not enough: Mesa's software fma misrounds only next to a tie.
#pragma once

#include <vector>

#include "kernels/device/device.h"
#include "kernels/nn/device/programs.h"

namespace burro::nn {

struct Operands {
  float a = 0;
  float b = 0;
  float c = 0;
};

// No operand, and no result of them, is subnormal or NaN.
std::vector<Operands> hard_operands();

// The device's result of a * b + c for each of the operands, whose number is a multiple of kWidestVector.
std::vector<float> fma_on_device(Device& device, uint lanes, Fma fma, const std::vector<Operands>& operands);

// Which fma gives the twin's bits in vectors of this width. Throws a WrongAnswerError that names the operation and its
// operands if neither does, or if an operation that has no replacement is wrong.
Fma test_operations(Device& device, uint lanes);
// The same test of each width of the CPU engine, which has no second fma to fall back on.
void test_operations(const cpu::Processor& processor);

}  // namespace burro::nn
