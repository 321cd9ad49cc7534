// Metrics of tensors, in double.
#pragma once

#include <array>
#include <optional>

#include "workunits/data/safetensors.h"

namespace burro::inspect {

// The least value, the three quartiles and the largest, each by the nearest rank. The tensor is not empty.
std::array<double, 5> quartiles_of(std::vector<float> values);
double norm_of(const std::vector<float>& values);

// Of the matrix with a row for each index of the first dimension, largest first. None for a vector, or if both sides
// exceed this.
inline constexpr std::uint64_t kMostSingularValues = 4096;
std::vector<double> singular_values_of(const Tensor& tensor);

// Roy and Vetterli's (2007): the exponential of the entropy of the singular values, taken as shares of their sum.
double effective_rank(const std::vector<double>& singular_values);

struct Likeness {
  double dot = 0;
  std::optional<double> cosine;  // none if either is all zeros
  double squared_distance = 0;
  std::uint64_t differing_values = 0;  // in any bit
  std::uint64_t differing_bits = 0;
};

// They are of one length.
Likeness likeness_of(const std::vector<float>& one, const std::vector<float>& other);

}  // namespace burro::inspect
