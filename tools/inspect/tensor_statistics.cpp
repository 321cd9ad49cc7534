#include "tools/inspect/tensor_statistics.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace burro::inspect {

std::array<double, 5> quartiles_of(std::vector<float> values) {
  std::array<double, 5> quartiles{};
  for (std::size_t i = 0; i < quartiles.size(); ++i) {
    const auto place = values.begin() + static_cast<std::ptrdiff_t>((i * (values.size() - 1) + 2) / 4);
    std::nth_element(values.begin(), place, values.end());
    quartiles.at(i) = *place;
  }
  return quartiles;
}

double norm_of(const std::vector<float>& values) {
  double sum = 0;
  for (const double value : values) sum += value * value;
  return std::sqrt(sum);
}

// Singular values are the roots of the eigenvalues of A A^T. Doubles resolve them to 1e-8 of the largest, beyond fp32.
std::vector<double> singular_values_of(const Tensor& tensor) {
  if (tensor.shape.size() < 2 || tensor.values.empty()) return {};
  const auto rows = static_cast<Eigen::Index>(tensor.shape.front());
  const Eigen::Index columns = std::ssize(tensor.values) / rows;
  if (static_cast<std::uint64_t>(std::min(rows, columns)) > kMostSingularValues) return {};
  Eigen::MatrixXd wide = Eigen::Map<const Eigen::MatrixXf>{tensor.values.data(), columns, rows}.cast<double>();
  if (wide.rows() > wide.cols()) wide.transposeInPlace();
  const Eigen::MatrixXd gram = wide * wide.transpose();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver{gram, Eigen::EigenvaluesOnly};
  std::vector<double> values;
  for (const double square : solver.eigenvalues()) values.push_back(std::sqrt(std::max(square, 0.0)));
  std::reverse(values.begin(), values.end());
  return values;
}

double effective_rank(const std::vector<double>& singular_values) {
  const double sum = std::accumulate(singular_values.begin(), singular_values.end(), 0.0);
  double entropy = 0;
  for (const double value : singular_values) entropy -= value > 0 ? value / sum * std::log(value / sum) : 0;
  return sum > 0 ? std::exp(entropy) : 0;
}

Similarity similarity_of(const std::vector<float>& one, const std::vector<float>& other) {
  Similarity similarity;
  for (std::size_t i = 0; i < one.size(); ++i) {
    const double difference = double{one[i]} - other[i];
    const std::uint32_t bits = std::bit_cast<std::uint32_t>(one[i]) ^ std::bit_cast<std::uint32_t>(other[i]);
    similarity.dot += double{one[i]} * other[i];
    similarity.squared_distance += difference * difference;
    similarity.differing_values += bits != 0 ? 1 : 0;
    similarity.differing_bits += std::popcount(bits);
  }
  if (const double norms = norm_of(one) * norm_of(other); norms > 0)
    similarity.cosine = std::clamp(similarity.dot / norms, -1.0, 1.0);
  return similarity;
}

}  // namespace burro::inspect
