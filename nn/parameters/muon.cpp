// Muon's share of an optimizer's step: the hidden matrices, with those of one shape in each launch.
#include <algorithm>
#include <map>

#include "nn/parameters/newton_schulz.h"
#include "nn/parameters/state_layout.h"

namespace burro::nn {
namespace {

// By the longer side and the shorter.
using Stacks = std::map<std::pair<uint, uint>, std::vector<StackedMatrix>>;

Stacks stacks_of(const StateLayout& layout, const Optimizer& optimizer) {
  Stacks stacks;
  for (const Parameter& parameter : layout.parameters) {
    if (parameter.role != Parameter::Role::kTrained || optimizer.rule_for(parameter) != kMuonRule) continue;
    const Tensor& stored = parameter.stored;
    const uint filters = stored.extents[0];
    const uint taps = stored.size() / filters;
    const uint pitch = stored.strides[1];
    stacks[{std::max(taps, filters), std::min(taps, filters)}].push_back(
        taps >= filters ? StackedMatrix{stored.offset, pitch, 1} : StackedMatrix{stored.offset, 1, pitch});
  }
  return stacks;
}

// Divides each matrix by its norm, in place.
void add_normalizing(PassBuilder& pass, const Muon& args, const Tensor& stack, StackShape shape) {
  const uint size = shape.rows * shape.columns;
  const uint parts = std::min(divide_up(size, 16 * kChannelLanes), uint{kClipLanes});
  const uint lanes = parts * kChannelLanes;
  const uint totals = shape.count * 2 * kChannelLanes;
  const ChannelSums squares{kPlainSums, shape.count, size, divisor(lanes), args.padded_columns};
  const Tensor sums =
      pass.add("channel_sums", squares, {stack, stack, kNoTensor}, {pass.array(std::uint64_t{parts} * totals)},
               shape.count * lanes, divide_up(size, lanes));
  const Tensor factors = pass.add("find_inverse_norms", args, {pass.add_reduction(sums, parts, totals)},
                                  {pass.array(shape.count)}, shape.count, kChannelLanes);
  pass.add("scale_stack", StackedProducts{args.padded_rows, args.padded_columns}, {factors}, {stack}, stack.size());
}

// Takes an op of each chain in turn. They then share no buffer, and so can run at the same time.
void interleave(std::span<Op> ops, const std::vector<uint>& turns) {
  std::multimap<uint, Op> by_turn;
  for (std::size_t i = 0; i < ops.size(); ++i) by_turn.emplace(turns[i], std::move(ops[i]));
  for (std::size_t i = 0; auto& [turn, op] : by_turn) ops[i++] = std::move(op);
}

}  // namespace

void add_muon_ops(PassBuilder& pass, const StateLayout& layout, const Optimizer& optimizer, const Tensor& clip_factor,
                  ElementType operands) {
  constexpr uint kFillsAnyDevice = 1 << 26;  // parameters
  const std::size_t first = pass.ops.size();
  std::vector<uint> turns;
  std::vector<Op> moves;
  for (const auto& [sides, matrices] : stacks_of(layout, optimizer)) {
    const StackShape shape{static_cast<uint>(matrices.size()), padded_side(sides.first, operands),
                           padded_side(sides.second, operands)};
    const Muon args{.padded_rows = divisor(shape.rows),
                    .padded_columns = divisor(shape.columns),
                    .rows = sides.first,
                    .columns = sides.second,
                    .first = layout.first_moments,
                    .momentum = optimizer.muon_momentum,
                    .weight_decay = optimizer.weight_decay,
                    .clips = optimizer.clip != 0 ? 1U : 0U};
    const Tensor list = pass.buffers.add_constant("the list of Muon's matrices", matrices);
    const Tensor stack = pass.array(shape.size());
    pass.add("stack_directions", args, {list, clip_factor, pass.gradients, pass.state}, {stack}, stack.size(), 4);
    add_normalizing(pass, args, stack, shape);
    add_newton_schulz(pass, stack, shape, operands);
    for (uint turn = 0; first + turns.size() < pass.ops.size(); ++turn) turns.push_back(turn);
    moves.push_back({"move_matrices", args, {list, clip_factor, pass.gradients, stack}, {pass.state}, stack.size(), 6});
  }
  if (pass.choices.overlaps_ops && layout.trained < kFillsAnyDevice)
    interleave(std::span{pass.ops}.subspan(first), turns);
  for (Op& op : moves) pass.add(std::move(op));
}

}  // namespace burro::nn
