#include "nn/parameters/newton_schulz.h"

#include "kernels/nn/convolution.h"
#include "kernels/nn/rounding.h"

namespace burro::nn {
namespace {

constexpr uint kIterations = 5;

// A sum is cut into parts that Mesa's CPU device can finish.
uint parts_of_sum(uint length) { return divide_up(length, 4096); }

class NewtonSchulz {
 public:
  NewtonSchulz(PassBuilder& pass, StackShape shape, ElementType operands)
      : pass_{pass}, tall_{shape}, square_{shape.count, shape.columns, shape.columns}, operands_{operands} {
    if (!are_bytes()) return;
    maxima_ = pass.array(std::uint64_t{kIterations} * shape.count * (shape.rows + 5 * shape.columns));
    pass.add("clear_maxima", Copy{}, {}, {maxima_}, maxima_.size());
  }

  void add_iteration(const Tensor& x) {
    const Operand of_x = operand(x, tall_, kMakesQuads | kMakesColumns | kMakesLines);
    const Tensor gram_diagonals = pass_.array(std::uint64_t{square_.count} * square_.rows);
    const Tensor gram = add_product("finish_gram", of_x, of_x, {}, {gram_diagonals, pass_.array(square_.size())});
    const Operand of_gram = operand(gram, square_, kMakesQuads | kMakesColumns);
    const Tensor diagonals = pass_.array(gram_diagonals.size());
    const Tensor polynomial = add_product("finish_polynomial", of_gram, of_gram, {gram_diagonals, gram},
                                          {diagonals, pass_.array(square_.size())});
    const Operand transposed = transposed_of(of_x);
    add_product("finish_iteration", transposed, operand(polynomial, square_, kMakesQuads), {diagonals}, {x});
  }

 private:
  // Bytes in the forms of cl/arguments.h, which share a buffer. Floats serve as the first two.
  struct Operand {
    StackShape shape;
    Tensor quads;
    Tensor columns;
    Tensor lines;
    uint column_maxima = 0;
    uint row_maxima = 0;
  };

  [[nodiscard]] bool are_bytes() const { return operands_ == ElementType::kI8x4; }

  Operand operand(const Tensor& values, StackShape shape, uint forms) {
    if (!are_bytes()) return {shape, values, values};
    const uint size = shape.rows * shape.columns;
    const uint words = values.size() / 4;
    const Tensor all = pass_.array(std::uint64_t{words} * std::popcount(forms), operands_);
    const auto form = [&](uint place) { return array_in(all.buffer, words, operands_, place * words); };
    const Operand rounded{shape, form(0), form(1), form(2), used_maxima_, used_maxima_ + shape.count * shape.columns};
    used_maxima_ = rounded.row_maxima + shape.count * shape.rows;

    Rounding stack = rounding_of(1, shape.count * shape.rows, shape.columns, shape.columns);
    stack.row_maxima = rounded.row_maxima;
    stack.column_maxima = rounded.column_maxima;
    stack.stacked_rows = divisor(shape.rows);
    pass_.add(measure_op(stack, values, maxima_));

    Rounding matrix = rounding_of(1, shape.rows, shape.columns, shape.columns);
    matrix.flags = forms;
    const uint lanes = weight_rounding_lanes(matrix);
    std::vector<ListedWeights> matrices;
    for (uint i = 0; i < shape.count; ++i) {
      matrix.offset = i * size;
      matrix.column_maxima = rounded.column_maxima + i * shape.columns;
      matrix.row_maxima = rounded.row_maxima + i * shape.rows;
      const uint first = i * (size / 4);
      matrices.push_back({.matrix = matrix,
                          .first_lanes = {0, i * lanes},
                          .quads = first,
                          .lines = rounded.lines.offset + first,
                          .columns = rounded.columns.offset + first});
    }
    const Tensor list = pass_.buffers.add_constant("the list of Muon's matrices to round", matrices);
    pass_.add("round_weights", WeightsList{shape.count}, {list, values, maxima_}, {all}, shape.count * lanes,
              kQuadsOfAWeightLane * kWorkOfRounding);
    return rounded;
  }

  // It serves only as a product's A. The lines of a matrix are the columns of its transpose.
  Operand transposed_of(const Operand& of) {
    const auto [count, rows, columns] = of.shape;
    Operand transposed{.shape = {count, columns, rows}, .columns = of.lines, .column_maxima = of.row_maxima};
    if (are_bytes()) return transposed;
    const Transpose args{.rows = rows,
                         .padded_rows = rows,
                         .in_plane = rows * columns,
                         .in_row = columns,
                         .out_plane = rows * columns,
                         .out_column = rows,
                         .columns = divisor(columns),
                         .row_quads = divisor(rows / 4)};
    const uint size = of.quads.size();
    transposed.columns = pass_.add("transpose_planes", args, {of.quads}, {pass_.array(size)}, size / 4, 8);
    return transposed;
  }

  // Multiplies the transpose of each matrix of `a` by that of `b`, and has a kernel finish the products.
  Tensor add_product(std::string_view finish, const Operand& a, const Operand& b, std::vector<Tensor> inputs,
                     std::vector<Tensor> outputs) {
    const auto [count, depth, rows] = a.shape;
    const uint columns = b.shape.columns;
    const uint parts = parts_of_sum(depth);
    Product product =
        Convolution{.samples = columns, .channels = count * depth, .filters = rows, .operands = operands_}.product(
            kForward);
    product.weight_line = divisor(product.depth / count);
    product.part_depth = product.depth / (count * parts);
    product.epilogue.action = kKeepRaw;
    const Tensor sums =
        pass_.add(product_op(product, {.a = a.columns,
                                       .b = b.quads,
                                       .maxima = maxima_,
                                       .c = pass_.array(std::uint64_t{count} * parts * rows * columns)}));
    const StackedProducts args{divisor(rows),         divisor(columns), parts,
                               are_bytes() ? 1U : 0U, a.column_maxima,  b.column_maxima};
    inputs.insert(inputs.begin(), {sums, maxima_});
    return pass_.add(finish, args, std::move(inputs), std::move(outputs), count * rows * columns, parts + 1);
  }

  PassBuilder& pass_;
  StackShape tall_;
  StackShape square_;
  ElementType operands_;
  Tensor maxima_;
  uint used_maxima_ = 0;
};

}  // namespace

uint padded_side(uint side, ElementType operands) {
  return round_up(side, parts_of_sum(side) * kWidestVector * (operands == ElementType::kI8x4 ? 4 : 1));
}

void add_newton_schulz(PassBuilder& pass, const Tensor& stack, StackShape shape, ElementType operands) {
  NewtonSchulz iterations{pass, shape, operands};
  for (uint i = 0; i < kIterations; ++i) iterations.add_iteration(stack);
}

}  // namespace burro::nn
