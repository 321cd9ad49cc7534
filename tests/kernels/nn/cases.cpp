#include "tests/kernels/nn/cases.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "kernels/nn/twin/lane_kernels.h"
#include "kernels/nn/twin/product_trial.h"
#include "tests/harness/property.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"
#include "worker/jobs/train/loop/kernel_trials.h"

namespace burro::test {
namespace {

void compare_run(TestBench& bench, TrainUnit unit, unsigned batch, unsigned variant) {
  constexpr std::array kOptimizers{R"({"rate": 0.05, "weight_decay": 0.1})",
                                   R"({"rate": 0.05, "momentum": 0.9, "nesterov": true})",
                                   R"("adam")",
                                   R"("adamw")",
                                   R"({"name": "rmsprop", "momentum": 0.5})",
                                   R"("adagrad")",
                                   R"("adadelta")",
                                   R"("muon")"};
  unit.optimizer = optimizer_from(kOptimizers.at(variant % kOptimizers.size()));
  if (unit.loss->traits.takes_labels && variant % 3 == 1) unit.loss_options = {.label_smoothing = 0.1F, .weights = {3}};
  unit.batch = batch;
  unit.shuffle = true;
  unit.data.standardize = variant % 2 == 0;
  add_test_set(unit, 1);
  if (unit.data_needs().takes_tokens) {
    unit.data.standardize = false;
    unit.optimizer.clip = 0.1F;
  } else if (variant % 3 == 0) {
    store_as_bytes(unit.data.train.x);
  }
  EXPECT_EQ(train_on(unit, bench.lockstep()).diverged_step, 0U);
}

void compare_heads(TestBench& bench, const nn::AttentionHeads& heads, nn::Arithmetic arithmetic,
                   const std::set<std::string_view>& kernels) {
  SCOPED_TRACE(fmt::format("{} heads of {} at {} positions{}", heads.heads, heads.head_size, heads.positions,
                           heads.is_causal ? ", causal" : ""));
  // A last product would stay in fp32.
  const std::string netdef = fmt::format("pos-attn{}{}{}", heads.heads, heads.is_causal ? "{causal}" : "",
                                         arithmetic == nn::Arithmetic::kFloat32 ? "" : "-1c1");
  TrainUnit unit = made_up_unit({heads.heads * heads.head_size, 1, heads.positions}, netdef, heads.samples, "l2");
  unit.arithmetic = arithmetic;
  EXPECT_EQ(train_on(unit, bench.lockstep_for(kernels)).diverged_step, 0U);
  for (const std::string_view kernel : kernels) EXPECT_TRUE(bench.compared().contains(kernel)) << kernel;
}

}  // namespace

void compare_nets(TestBench& bench, unsigned size, unsigned batch) {
  SCOPED_TRACE(fmt::format("size {}, batch {}", size, batch));
  const unsigned samples = batch + (batch + 1) / 2;
  const std::string classifier = fmt::format(
      "{0}c2z-bn-lrelu-mp2{{stride=1}}-prelu-drop-rt1-flip-elu-2c3z{{stride=2}}-relu-ap1x2{{stride=1}}-"
      "tanh-gmp-{0}n",
      size);
  compare_run(bench, made_up_unit({2, size % 4 + 1, size % 3 + 3}, classifier, samples), batch, size);

  constexpr std::array kLosses{"mix", "l2", "ms_ssim", "l1"};
  const Shape image{1, size + 1, size % 5 + 2};
  const std::string restorer = fmt::format("rp{}x{}-noise-2c1-scaledtanh-1c3z-sigmoid", size, image.width);
  compare_run(bench, made_up_unit(image, restorer, samples, kLosses.at(size % kLosses.size())), batch, size + 3);

  compare_run(bench, made_up_unit({size}, "prelu", samples, size % 2 == 0 ? "huber" : "bce"), batch, size);
  compare_run(bench, made_up_unit({2, 1, 2 * size + size % 3}, "spectrum-prelu-fftconv5", samples), batch, size);

  const std::string branching = fmt::format(
      "{0}c1-cat(|mp3{{stride=2,pad=1}}-{0}c3z{{groups={0}}}-relu-up2)-gn2-mul(|gap-silu)-4c2{{groups=2,stride=2}}",
      size);
  compare_run(bench, made_up_unit({1, 2, 2 * (size % 3) + 2}, branching, samples), batch, size + 1);
  const std::string transformer =
      fmt::format("embed{}{{tokens=19}}-pos-res(ln-attn2{})-gelu-3c1", 2 * size, size % 2 == 0 ? "{causal}" : "");
  compare_run(bench, made_up_unit({1, 1, size + 1}, transformer, samples, kByPosition), batch, size + 2);
  const std::string llama = fmt::format(
      "embed{0}{{tokens=5}}-rms-attn2{{rope,kv=1,qknorm}}-gelu{{tanh}}-{0}c1x2{{causal,dilation=2}}-5c1{{tied}}",
      4 * size);
  compare_run(bench, made_up_unit({1, 1, size + 1}, llama, samples, kByPosition), batch, size + 2);
}

void compare_attention(TestBench& bench, const nn::AttentionHeads& heads) {
  compare_heads(bench, heads, nn::Arithmetic::kFloat32, {"attend", "attend_backward", "transpose_planes"});
}

void compare_attention_in_bytes(TestBench& bench, const nn::AttentionHeads& heads) {
  compare_heads(bench, heads, nn::Arithmetic::kNarrow,
                {"round_heads", "attend_in_bytes", "round_head_gradients", "attend_in_bytes_backward"});
}

void compare_transformer_with_positions_last(TestBench& bench, unsigned positions, unsigned head_size) {
  TrainUnit unit = made_up_unit(
      {head_size, 1, positions},
      head_size % 2 == 0 ? "pos-attn1{causal,rope,qknorm}-ln-drop" : "pos-attn1{causal,qknorm}-ln-drop", 3, "l2");
  unit.arithmetic = nn::Arithmetic::kInt8;
  const std::set<std::string_view> kernels{
      "attend", "attend_backward", "transpose_planes", "scale_queries_and_keys", "place_sums",
      "drop",   "round_matrix",    "make_operands",    "make_operands_backward"};
  EXPECT_EQ(train_on(unit, bench.lockstep_for(kernels)).diverged_step, 0U);
  for (const std::string_view kernel : kernels) EXPECT_TRUE(bench.compared().contains(kernel)) << kernel;
}

void expect_every_kernel_was_compared(TestBench& bench) {
  for (const TrainUnit& unit : train::rarer_units()) {
    const train::TrainingSetup setup{unit};
    const std::vector<nn::Op> ops = setup.plan(false).passes[train::kTraining].ops;
    const auto is_new = [&](const nn::Op& op) { return !bench.compared().contains(op.kernel); };
    if (std::any_of(ops.begin(), ops.end(), is_new)) train_on(unit, bench.lockstep());
  }
  const std::unique_ptr<nn::Engine> engine = bench.lockstep();
  engine->allocate(sizeof(nn::Status), "the status");
  const nn::Convolution cut{.samples = nn::kWidestVector, .channels = 2048, .operands = nn::ElementType::kI8x4};
  run_whole(*engine, nn::ProductTrial{*engine, cut, nn::kForward}.op());
  std::set<std::string_view> all{"product"};
  for (const nn::LaneKernel& kernel : nn::lane_kernels()) all.insert(kernel.name);
  EXPECT_EQ(bench.compared(), all);
}

nn::Convolution pick_convolution(unsigned samples, unsigned longest_side, unsigned most_filters) {
  nn::Convolution convolution{.samples = samples,
                              .channels = pick_small(1, 40),
                              .height = pick_small(1, longest_side),
                              .width = pick_small(1, longest_side),
                              .filters = pick_small(1, most_filters),
                              .stride_y = pick_small(1, 3),
                              .stride_x = pick_small(1, 3),
                              .padding_y = pick_small(0, 2),
                              .padding_x = pick_small(0, 2),
                              .has_bias = pick(0, 1) == 1};
  convolution.filter_height = pick_small(1, convolution.height + 2 * convolution.padding_y);
  convolution.filter_width = pick_small(1, convolution.width + 2 * convolution.padding_x);
  return convolution;
}

bool compare_product(TestBench& bench, const nn::Tiling& tiling, const nn::Convolution& convolution,
                     unsigned direction) {
  if (!nn::can_use(tiling, bench.device(), convolution.product(direction))) return false;
  const nn::Convolution& c = convolution;
  SCOPED_TRACE(fmt::format("{} in direction {}: {} of {}x{}x{} through {}c{}x{}{{stride={}x{},pad={}x{}{}}}",
                           tiling.name(), direction, c.samples, c.channels, c.height, c.width, c.filters,
                           c.filter_height, c.filter_width, c.stride_y, c.stride_x, c.padding_y, c.padding_x,
                           c.has_bias ? "" : ",nobias"));
  const std::unique_ptr<nn::Engine> engine = bench.lockstep(tiling);
  engine->allocate(sizeof(nn::Status), "the status");
  run_whole(*engine, nn::ProductTrial{*engine, convolution, direction}.op());
  return true;
}

}  // namespace burro::test
