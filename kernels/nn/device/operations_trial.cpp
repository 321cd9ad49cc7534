#include "kernels/nn/device/operations_trial.h"

#include <fmt/core.h>

#include <array>
#include <random>

#include "kernels/nn/cpu/kernels.h"
#include "kernels/nn/twin/dialect.h"
#include "support/errors.h"

namespace burro::nn {
namespace {

#define kernel static
#include "kernels/nn/cl/math/operations.cl"
#undef kernel

constexpr std::array kOperationNames{"a + c",
                                     "a - c",
                                     "a * b",
                                     "the larger of a and c",
                                     "the float nearest to a's bits",
                                     "a 64-bit product of a's bits",
                                     "mul_hi of the bits of a and c",
                                     "fma(a, b, c)"};

std::vector<float> rows_of(const std::vector<Operands>& operands) {
  std::vector<float> rows;
  for (const auto member : {&Operands::a, &Operands::b, &Operands::c}) {
    for (const Operands& three : operands) rows.push_back(three.*member);
  }
  return rows;
}

// `apply` is the twin's build of the kernel, or one of the CPU engine's.
std::vector<float> results_on_host(decltype(CpuBuild::apply_operations) apply, uint lanes,
                                   const std::vector<Operands>& operands) {
  const auto count = static_cast<uint>(operands.size());
  const std::vector<float> rows = rows_of(operands);
  std::vector<float> results(kOperationNames.size() * count);
  for (uint i = 0; i < count; i += lanes) apply({.first = i}, count, rows.data(), results.data());
  return results;
}

std::vector<float> results_on(Device& device, uint lanes, Fma fma, const std::vector<Operands>& operands) {
  const auto count = static_cast<uint>(operands.size());
  const Device::Kernel apply =
      device.build(with_fma(lane_program(kOperationsFile, lanes), fma), "apply_operations", 64);
  std::vector<float> results(kOperationNames.size() * count);
  const Device::Buffer in = device.upload(rows_of(operands), "a trial's operands");
  const Device::Buffer out = device.upload(results, "a trial's results");
  device.launch(apply, apply.groups_for(count / lanes), Launch{}, count, in, out);
  device.read(out, 0, std::as_writable_bytes(std::span{results}));
  return results;
}

// The index of the first result that is not the twin's. The sign of a zero does not matter, since floored() clears it.
std::size_t first_wrong(const std::vector<float>& found, const std::vector<Operands>& operands) {
  const std::vector<float> expected = results_on_host(apply_operations, /*lanes=*/1, operands);
  const auto is_same = [](float a, float b) { return bits_of(a) == bits_of(b) || (a == 0 && b == 0); };
  return std::mismatch(found.begin(), found.end(), expected.begin(), is_same).first - found.begin();
}

void require_right(const std::vector<float>& found, const std::vector<Operands>& operands,
                   const std::string& device_name) {
  const std::size_t wrong = first_wrong(found, operands);
  if (wrong == found.size()) return;
  const auto [a, b, c] = operands[wrong % operands.size()];
  throw WrongAnswerError{fmt::format("{} gave a wrong answer in {}, with a = {:a}, b = {:a} and c = {:a}", device_name,
                                     kOperationNames.at(wrong / operands.size()), a, b, c)};
}

// Pairs of factors whose product is 1, or off by so little that only the last bits of its 48 show it.
std::vector<std::pair<float, float>> factors_of_nearly_one() {
  std::vector<std::pair<float, float>> pairs{{1, 1}, {1 + 0x1p-23F, 1}, {1 - 0x1p-24F, 1}};
  for (int k = 8; k <= 23; ++k) {
    const float x = std::ldexp(1.0F, -k);
    pairs.emplace_back(1 + x, 1 - x);                                       // 1 - x^2
    if (k <= 12) pairs.emplace_back(1 + x, 1 - x + x * x);                  // 1 + x^3
    if (k <= 11) pairs.emplace_back(1 + x + x * x / 2, 1 - x + x * x / 2);  // 1 + x^4 / 4
  }
  return pairs;
}

}  // namespace

std::vector<Operands> hard_operands() {
  std::mt19937 random;
  const auto from_one_to_two = [&] { return from_bits(0x3F800000U | static_cast<uint>(random()) >> 9); };
  std::vector<Operands> operands;
  const auto add = [&](float a, float b, float c) {
    const float scale = std::ldexp(1.0F, static_cast<int>(random() % 41) - 20);
    for (const float sign : {scale, -scale}) {
      operands.insert(operands.end(), {{sign * a, b, sign * c}, {sign * a, b, -sign * c}});
    }
  };
  // The product is half of c's last place, or a hair more or less. Below a power of two that place is half as large.
  for (const auto& [a, b] : factors_of_nearly_one()) {
    for (const float c : {1.0F, 1.5F, 1.5F + 0x1p-23F, 2 - 0x1p-23F, from_one_to_two()}) add(a * 0x1p-24F, b, c);
    add(a * 0x1p-25F, b, 1);
  }
  // The product is itself a tie, and a c that lies far below it decides.
  for (int distance = 24; distance <= 72; ++distance) {
    const float odd = from_bits((bits_of(from_one_to_two()) & ~0x600000U) | 1U);
    add(odd, 1.5F, std::ldexp(from_one_to_two(), -distance));
  }
  for (int i = 0; i < 64; ++i) {
    const float a = from_one_to_two();
    const float b = from_one_to_two();
    add(a, b, a * b);  // all cancels but the product's rounding error
    add(from_bits((bits_of(a) & ~0x3FU) | 0x20U << i % 2), b, std::ldexp(b, i - 32));  // a's bits are a tie as a float
  }
  // The product alone would overflow; and a sum rounds up to infinity, or just does not.
  constexpr float kLargest = 0x1.fffffep127F;
  operands.insert(operands.end(),
                  {{kLargest, 1.5F, -kLargest}, {0x1p103F, 1, kLargest}, {0x1.fffffep102F, 1, kLargest}});
  operands.resize(round_up(static_cast<uint>(operands.size()), kWidestVector), {1, 1, 1});
  return operands;
}

std::vector<float> fma_on_device(Device& device, uint lanes, Fma fma, const std::vector<Operands>& operands) {
  const std::vector<float> results = results_on(device, lanes, fma, operands);
  return {results.end() - std::ssize(operands), results.end()};
}

Fma test_operations(Device& device, uint lanes) {
  const std::vector<Operands> operands = hard_operands();
  const std::vector<float> found = results_on(device, lanes, Fma::kDevices, operands);
  const std::size_t wrong = first_wrong(found, operands);
  if (wrong == found.size()) return Fma::kDevices;
  const bool is_fma = wrong / operands.size() + 1 == kOperationNames.size();
  require_right(is_fma ? results_on(device, lanes, Fma::kSoftware, operands) : found, operands, device.info().name);
  return Fma::kSoftware;
}

void test_operations(const cpu::Processor& processor) {
  const std::vector<Operands> operands = hard_operands();
  const auto& kernels = cpu::kernels_for<CpuKernels>(processor.set);
  for (const CpuBuild* build : {&kernels.scalar, &kernels.narrow, &kernels.wide})
    require_right(results_on_host(build->apply_operations, build->lanes, operands), operands, processor.name());
}

}  // namespace burro::nn
