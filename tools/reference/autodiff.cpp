#include "tools/reference/autodiff.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

namespace burro::reference {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::Map<Matrix> matrix_in(Values& values, std::size_t number, std::size_t rows, std::size_t columns) {
  return {&values[number * rows * columns], static_cast<Eigen::Index>(rows), static_cast<Eigen::Index>(columns)};
}

Eigen::Map<const Matrix> matrix_in(const Values& values, std::size_t number, std::size_t rows, std::size_t columns) {
  return {&values[number * rows * columns], static_cast<Eigen::Index>(rows), static_cast<Eigen::Index>(columns)};
}

void add_gathered(const Values& values, const Indices& from, Values& sums) {
  for (std::size_t i = 0; i < from.size(); ++i) sums[i] += from[i] == kOutside ? 0 : values.at(from[i]);
}

void add_scattered(const Values& values, const Indices& to, Values& sums) {
  for (std::size_t i = 0; i < to.size(); ++i) {
    if (to[i] != kOutside) sums.at(to[i]) += values[i];
  }
}

void add_products(const Values& a, const Values& b, Values& sums) {
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += a.at(i) * b.at(i);
}

}  // namespace

Array::Array(Values values, std::vector<Array> inputs, Rule rule)
    : node_{std::make_shared<Node>(Node{std::move(values), std::move(inputs), std::move(rule)})} {}

Values& Array::gradient() const {
  node_->gradient.resize(size());
  return node_->gradient;
}

void Array::list_after_inputs(std::vector<Node*>& order) const {
  if (!node_->rule || std::exchange(node_->is_listed, true)) return;
  for (const Array& input : node_->inputs) input.list_after_inputs(order);
  order.push_back(node_.get());
}

void Array::backward(Values gradient) const {
  node_->gradient = std::move(gradient);
  std::vector<Node*> order;
  list_after_inputs(order);
  for (; !order.empty(); order.pop_back()) order.back()->rule(std::exchange(order.back()->gradient, {}));
}

Array gathered(const Array& x, Indices from) {
  Values values(from.size());
  add_gathered(x.values(), from, values);
  return Array{std::move(values), {x}, [x, from = std::move(from)](const Values& gradient) {
                 add_scattered(gradient, from, x.gradient());
               }};
}

Array summed(const Array& x, Indices to, std::size_t size) {
  Values sums(size);
  add_scattered(x.values(), to, sums);
  return Array{std::move(sums), {x}, [x, to = std::move(to)](const Values& gradient) {
                 add_gathered(gradient, to, x.gradient());
               }};
}

Array mapped(const Array& x, const std::function<ValueAndSlope(double)>& function) {
  Values values = x.values();
  Values slopes(x.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const ValueAndSlope point = function(values[i]);
    values[i] = point.value;
    slopes[i] = point.slope;
  }
  return Array{std::move(values), {x}, [x, slopes = std::move(slopes)](const Values& gradient) {
                 add_products(gradient, slopes, x.gradient());
               }};
}

Array power(const Array& x, double exponent) {
  return mapped(x, [&](double v) {
    return ValueAndSlope{std::pow(v, exponent), exponent * std::pow(v, exponent - 1)};
  });
}

Array exponential(const Array& x) {
  return mapped(x, [](double v) { return ValueAndSlope{std::exp(v), std::exp(v)}; });
}

Array affine(const Array& x, double factor, double term) {
  return mapped(x, [&](double v) { return ValueAndSlope{factor * v + term, factor}; });
}

Array operator+(const Array& a, const Array& b) {
  Values sums = a.values();
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += b.values().at(i);
  return Array{std::move(sums), {a, b}, [a, b](const Values& gradient) {
                 for (Values* own : {&a.gradient(), &b.gradient()})
                   std::ranges::transform(*own, gradient, own->begin(), std::plus{});
               }};
}

Array operator*(const Array& a, const Array& b) {
  Values products(a.size());
  add_products(a.values(), b.values(), products);
  return Array{std::move(products), {a, b}, [a, b](const Values& gradient) {
                 add_products(gradient, b.values(), a.gradient());
                 add_products(gradient, a.values(), b.gradient());
               }};
}

Array product(const Array& a, const Array& b, std::size_t rows, std::size_t depth, std::size_t columns) {
  const std::size_t pairs = a.size() / rows / depth;
  Values values(pairs * rows * columns);
  for (std::size_t i = 0; i < pairs; ++i) {
    matrix_in(values, i, rows, columns).noalias() +=
        matrix_in(a.values(), i, rows, depth) * matrix_in(b.values(), i, depth, columns);
  }
  const auto rule = [=](const Values& gradient) {
    for (std::size_t i = 0; i < pairs; ++i) {
      const auto own = matrix_in(gradient, i, rows, columns);
      matrix_in(a.gradient(), i, rows, depth).noalias() += own * matrix_in(b.values(), i, depth, columns).transpose();
      matrix_in(b.gradient(), i, depth, columns).noalias() += matrix_in(a.values(), i, rows, depth).transpose() * own;
    }
  };
  return Array{std::move(values), {a, b}, rule};
}

Array causally_filtered(const Array& x, const Array& taps, std::size_t length, std::size_t taps_of_a_filter) {
  // Calls `visit` with a tap's index, the first input and output that it joins, and their number.
  const auto for_each_tap = [=](const auto& visit) {
    for (std::size_t run = 0; run < x.size() / length; ++run) {
      for (std::size_t k = 0; k < std::min(taps_of_a_filter, length); ++k)
        visit(run * taps_of_a_filter % taps.size() + k, run * length, run * length + k, length - k);
    }
  };
  const auto part = [](auto& values, std::size_t first, std::size_t count) {
    return Eigen::VectorXd::Map(&values[first], static_cast<Eigen::Index>(count));
  };
  Values values(x.size());
  for_each_tap([&](auto tap, auto in, auto out, auto count) {
    part(values, out, count) += taps.values()[tap] * part(x.values(), in, count);
  });
  const auto rule = [=](const Values& gradient) {
    for_each_tap([&](auto tap, auto in, auto out, auto count) {
      part(x.gradient(), in, count) += taps.values()[tap] * part(gradient, out, count);
      taps.gradient()[tap] += part(gradient, out, count).dot(part(x.values(), in, count));
    });
  };
  return Array{std::move(values), {x, taps}, rule};
}

Array log_softmax(const Array& x, const Indices& keys, std::size_t count) {
  Values largest(count, -HUGE_VAL);
  for (std::size_t i = 0; i < keys.size(); ++i) largest[keys[i]] = std::max(largest[keys[i]], x.values()[i]);
  const Array lowered = x + gathered(affine(Array{std::move(largest)}, -1), keys);
  const auto less_logarithm = [](double v) { return ValueAndSlope{-std::log(v), -1 / v}; };
  return lowered + gathered(mapped(summed(exponential(lowered), keys, count), less_logarithm), keys);
}

}  // namespace burro::reference
