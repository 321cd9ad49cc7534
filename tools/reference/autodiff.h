// Flat arrays in double that remember how they were made, so that a formula's gradient follows from the formula.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <tuple>
#include <vector>

namespace burro::reference {

using Values = std::vector<double>;
using Indices = std::vector<std::uint32_t>;
inline constexpr std::uint32_t kOutside = UINT32_MAX;  // an index that stands for padding

// Copies share their values and their gradient.
class Array {
 public:
  // Adds the share of this array's gradient to that of each input.
  using Rule = std::function<void(const Values& gradient)>;

  explicit Array(Values values, std::vector<Array> inputs = {}, Rule rule = {});

  [[nodiscard]] const Values& values() const { return node_->values; }
  [[nodiscard]] std::size_t size() const { return values().size(); }
  // It starts as zeros.
  [[nodiscard]] Values& gradient() const;
  // Takes this array's gradient back to the arrays that were made from no others.
  void backward(Values gradient) const;

 private:
  struct Node {
    Values values;
    std::vector<Array> inputs;
    Rule rule;
    Values gradient;
    bool is_listed = false;
  };

  void list_after_inputs(std::vector<Node*>& order) const;

  std::shared_ptr<Node> node_;
};

// Value i is x[from[i]], or 0 outside.
Array gathered(const Array& x, Indices from);
// The transpose of that: x[i] is added to value to[i].
Array summed(const Array& x, Indices to, std::size_t size);

struct ValueAndSlope {
  double value;
  double slope;
};
Array mapped(const Array& x, const std::function<ValueAndSlope(double)>& function);
Array power(const Array& x, double exponent);
Array exponential(const Array& x);
Array affine(const Array& x, double factor, double term = 0);

// Value by value.
Array operator+(const Array& a, const Array& b);
Array operator*(const Array& a, const Array& b);
inline Array operator-(const Array& a, const Array& b) { return a + affine(b, -1); }

// The products of the matrices in `a` with those in `b`, pair by pair. Each lies row by row.
Array product(const Array& a, const Array& b, std::size_t rows, std::size_t depth, std::size_t columns);

// Within each run of `length` values, out[t] is the sum of taps[k] x[t - k]. The runs take the filters in turn.
Array causally_filtered(const Array& x, const Array& taps, std::size_t length, std::size_t taps_of_a_filter);

// Over the values that have the same key. Keys are below `count`.
Array log_softmax(const Array& x, const Indices& keys, std::size_t count);

// What `entry` gives at each point of a box, with the last coordinate fastest.
template <typename List = Indices, typename Entry, typename... Sides>
List listed(const Entry& entry, Sides... box) {
  const std::array<std::size_t, sizeof...(box)> sides{box...};
  std::array<std::size_t, sizeof...(box)> point{};
  List list((std::size_t{box} * ...));
  for (auto& item : list) {
    item = static_cast<typename List::value_type>(std::apply(entry, point));
    for (std::size_t axis = sides.size() - 1; ++point[axis] == sides[axis] && axis > 0;) point[axis--] = 0;
  }
  return list;
}

// Turns each matrix of this size round.
inline Array transposed(const Array& x, std::size_t rows, std::size_t columns) {
  const auto from = [&](auto matrix, auto column, auto row) { return (matrix * rows + row) * columns + column; };
  return gathered(x, listed(from, x.size() / rows / columns, columns, rows));
}

}  // namespace burro::reference
