// Computes statistics of tensors, in double precision.
#pragma once

#include <array>
#include <optional>

#include "workunits/data/formats/safetensors.h"

namespace burro::inspect {

// Returns the minimum, the three quartiles and the maximum, each by the nearest rank. `values` must not be empty.
std::array<double, 5> quartiles_of(std::vector<float> values);
double norm_of(const std::vector<float>& values);

// The tensor is taken as a matrix with a row for each index of its first dimension, and the largest value comes first.
// The list is empty for a vector, or if both sides exceed kMostSingularValues.
inline constexpr std::uint64_t kMostSingularValues = 4096;
std::vector<double> singular_values_of(const Tensor& tensor);

// The effective rank (Roy and Vetterli, 2007) is exp of the entropy of the singular values, as shares of their sum.
double effective_rank(const std::vector<double>& singular_values);

struct Similarity {
  double dot = 0;
  std::optional<double> cosine;  // none if either is all zeros
  double squared_distance = 0;
  std::uint64_t differing_values = 0;  // in any bit
  std::uint64_t differing_bits = 0;
};

// The two vectors must have the same length.
Similarity similarity_of(const std::vector<float>& one, const std::vector<float>& other);

}  // namespace burro::inspect
