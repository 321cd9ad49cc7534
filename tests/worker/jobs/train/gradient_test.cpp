// Each layer and loss, against the reference in double and its finite differences.
#include <gmock/gmock.h>

#include "nn/layer_parser.h"
#include "nn/layers/list.h"
#include "tests/harness/property.h"
#include "tests/harness/random_nets.h"
#include "tests/harness/reference_check.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"
#include "worker/jobs/train/loop/kernel_trials.h"

namespace burro::test {
namespace {

// The convolution before them shows the gradient of their input.
void expect_layers(std::initializer_list<const char*> list) {
  for (const std::string layers : list) expect_reference(two_batches({2, 6, 8}, "3c2-" + layers + "-3n"));
}

TEST(Gradients, OfTheExampleOfEveryLayer) {
  for (const nn::LayerType* type : nn::layer_types()) {
    expect_reference(
        two_batches(type->traits.moves_pixels ? Shape{1, 24, 25} : Shape{1, 6, 8}, train::example_netdef(*type)));
  }
}

TEST(Gradients, OfDenseLayers) { expect_layers({"4n", "17n{nobias}", "1n-5n"}); }

TEST(Gradients, OfConvolutions) {
  expect_layers({"2c1", "2c3", "2c3z", "2c2z", "2c4x1{nobias}", "17c2x3", "2c5x7", "2c3{stride=2}",
                 "2c2{stride=3x2,pad=1x2}", "2c1{stride=2,pad=2}", "2c7x9{pad=1}"});
}

TEST(Gradients, OfDilatedAndCausalConvolutions) {
  expect_layers({"2c3z{dilation=2}", "2c2x3{dilation=3x2,stride=2,pad=1}", "2c1x3{causal}", "2c1x3{causal,dilation=5}",
                 "2c3{causal,pad=1x0,stride=1x2}", "3c3z{dilation=2x3,groups=3}", "6c2{causal,dilation=2,groups=3}"});
}

// Filters shorter and longer than the signal, whose padded length takes each mixture of stages.
TEST(Gradients, OfFiltersThroughTheFft) {
  expect_layers({"fftconv1", "fftconv3{nobias}", "fftconv7", "fftconv40", "17c1-fftconv2-tanh-fftconv5"});
  for (const unsigned length : {2, 16, 33, 100, 256, 300})
    expect_reference(two_batches({2, 1, length}, "2c1-fftconv70-tanh-gap-3n"), 6);
}

TEST(Gradients, OfTiedWeights) {
  TrainUnit unit = two_batches({1, 1, 7}, "embed3{tokens=19}-3c1-tanh-19c1{tied}", kByPosition);
  expect_reference(unit, 57);
  unit.frozen = {"embed1"};
  expect_reference(unit);
}

TEST(Gradients, OfGroupedConvolutions) {
  expect_layers({"3c3z{groups=3}", "relu-6c2x3{groups=3,nobias,stride=2}-lrelu0.3",
                 "6c1-4c3{groups=2,pad=2,stride=3x2}", "lrelu0.3-18c1{groups=3}-bn"});
  expect_reference(made_up_unit({2, 24, 25}, "2c1-2c2{groups=2}-tanh-gap-3n", 5), 8);  // its sums are cut
}

TEST(Gradients, OfPaddedPoolsAndEnlarging) {
  expect_layers({"mp3{stride=2,pad=1}", "lrelu0.3-mp2{pad=1}", "ap3{stride=1,pad=1}", "ap2x5{stride=2,pad=0x2}", "up2",
                 "up1x3-tanh", "up1", "gap-up2-2c2"});
}

TEST(Gradients, OfJoins) {
  expect_layers({"res(3c3z-tanh)-lrelu0.3", "add(tanh||3c1)", "add(|)", "mul(|)-tanh", "mul(tanh|3c1|sigmoid)",
                 "mul(|gap-2n-silu-3n-sigmoid)", "mul(gap|gmp|tanh)", "mul(gap|3n)", "cat(|)-2c1",
                 "cat(2c1||1c3z-relu)", "2c2-cat(|mp2-4c3z-lrelu0.3-up2)-2c3z"});
  expect_reference(two_batches({2, 3, 3}, "cat(|2c1)-mul(|4c1)", "l2"));
}

TEST(Gradients, OfLayerNormAndGroupNorm) {
  expect_layers({"ln", "ln{nobias}-tanh", "70c1-ln-gap", "9n-ln", "gn1", "gn3", "6c1-gn2-relu", "8n-gn2"});
}

TEST(Gradients, OfRmsNormAndOtherEpsilons) {
  expect_layers({"rms", "70c1-res(rms{eps=0.5})-gap", "9n-rms", "ln{eps=0.25}"});
}

// A zero-padded filter makes the first pixel of a group unlike the rest.
TEST(Gradients, OfANormWhoseFirstValueIsAnOutlier) {
  for (const auto& [shape, netdef] : {std::pair{Shape{1, 64, 64}, "gn1"}, {Shape{768, 1, 2}, "ln"}}) {
    TrainUnit unit = made_up_unit(shape, netdef, 1, "l2");
    unit.data.train.x.floats.front() = 1000;
    expect_reference(unit, 2);
  }
}

TEST(Gradients, OfEmbeddingsAndPositions) {
  expect_reference(two_batches({1, 1, 7}, "embed3{tokens=5}-pos-tanh-3n"));
  expect_reference(two_batches({1, 3, 4}, "add(embed2{tokens=17}|embed2{tokens=17}-tanh)-3n"), 34);
  expect_reference(two_batches({1, 1, 1}, "embed4{tokens=3}"));
  // Each token's places are sorted in several rounds, and summed in several pieces.
  expect_reference(made_up_unit({1, 1, 111}, "embed2{tokens=3}-pos-tanh-2c1", 7, kByPosition));
  expect_layers({"pos"});
}

TEST(Gradients, OfAttention) {
  expect_layers({"attn1", "attn3{causal}", "6c1-attn2{nobias}", "4c1-mp2-2*res(ln-attn2{causal})", "gap-attn1"});
}

TEST(Gradients, OfAttentionWithRotationsNormsAndSharedKeys) {
  expect_layers({"8c1-mp2-attn2{rope}", "mp2-attn1{qknorm,eps=0.1}", "mp2-attn3{kv=1}",
                 "12c1-mp2-attn4{kv=2,qknorm,nobias}", "16c1-mp2-attn4{causal,rope=30,kv=2,qknorm}"});
  expect_reference(made_up_unit({2, 1, 300}, "4c1-attn1{causal,rope}", 1, "l2"), 3);
}

// A softmax runs on from one block of 64 keys to the next, and from one op of 256 keys to the next.
TEST(Gradients, OfAttentionAcrossItsBlocksAndSpans) {
  for (const std::string options : {"", "{causal}"}) {
    for (const unsigned positions : {64, 65, 270, 530})
      expect_reference(made_up_unit({2, 1, positions}, "2c1-pos-attn1" + options, 1, "l2"), 4);
  }
}

TEST(Gradients, WithALabelForEachPosition) {
  expect_reference(two_batches({2, 4, 5}, "3c3z", kByPosition));
  expect_reference(two_batches({1, 1, 6}, "embed4{tokens=9}-attn2{causal}-5c1", kByPosition));
  const TrainUnit moving = two_batches({2, 6, 7}, "rt1-flip-rp4x5-3c3z", kByPosition);
  EXPECT_EQ(moving.layers_that_move_targets(), 3U);
  expect_reference(moving);
  const TrainUnit branching = two_batches({2, 6, 7}, "flip-cat(flip|rt1)-3c1", kByPosition);
  EXPECT_EQ(branching.layers_that_move_targets(), 1U);
  expect_reference(branching);
  EXPECT_TRUE(nn::parse_netdef("4n-up8-3c1").keeps_positions());
}

TEST(Gradients, OfPools) {
  expect_layers({"mp2", "ap2", "mp3{stride=1}", "ap3{stride=2}", "mp2x3{stride=1x2}", "ap1x2{stride=2x3}",
                 "mp2{stride=3}", "gmp", "gap"});
}

TEST(Gradients, OfActivations) {
  expect_layers({"prelu", "elu", "gelu", "gelu{tanh}", "silu", "sigmoid", "tanh", "scaledtanh", "4n-prelu"});
}

// The layer before one may do it, and the layer after it may undo it.
TEST(Gradients, OfRectifiersBetweenAnyLayers) {
  expect_layers({"relu", "lrelu0.3", "relu-2c2", "lrelu0.3-mp2", "relu-mp3{stride=1}", "lrelu0.3-gmp", "relu-ap2",
                 "lrelu0.3-bn", "bn-relu", "bn-lrelu0.3-gap", "mp2-relu", "tanh-lrelu0.3", "lrelu0.5-lrelu0.3",
                 "lrelu0.3-prelu", "lrelu0.3-noise", "lrelu1", "lrelu0.3-drop"});
  expect_reference(two_batches({2, 3, 3}, "lrelu0.3-4n-lrelu0.2", "l2"));
}

TEST(Gradients, OfBatchNorm) { expect_layers({"bn", "4n-bn", "bn-tanh-bn"}); }

TEST(Gradients, PassThroughFrozenLayers) {
  for (const char* name : {"conv1", "bn1", "conv2", "prelu1", "dense1"}) {
    TrainUnit unit = two_batches({2, 4, 5}, "3c2-lrelu0.3-bn-lrelu0.2-2c2-prelu-3n");
    unit.frozen = {name};
    expect_reference(unit);
  }
}

TEST(Gradients, PassThroughFrozenLayersOfATransformer) {
  for (const char* name : {"embed1", "pos1", "ln1", "attn1", "gn1", "conv1"}) {
    TrainUnit unit = two_batches({1, 1, 5}, "embed4{tokens=6}-pos-res(ln-attn2)-gn2-4c1{groups=2}", kByPosition);
    unit.frozen = {name};
    expect_reference(unit, 6);
  }
}

TEST(Gradients, OfRandomLayers) {
  expect_layers({"drop", "drop0.2", "noise0.3", "rt1x2", "rp3x4", "flip", "flip-rt1-drop-rp4-noise"});
}

// The MS-SSIM of unrelated images is almost 0, and so are its gradients.
TrainUnit with_similar_targets(TrainUnit unit) {
  const Samples& x = unit.data.train.x;
  const reference::Batch outputs =
      reference::forward(unit.net, reference::tensors_from(unit.start.tensors), slice_of(x, 0, x.count)).back();
  std::vector<float>& targets = unit.data.train.y.value().floats;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    targets[i] = static_cast<float>(0.6 * outputs.values.at(i) + 0.2 * targets[i]);
  }
  return unit;
}

TEST(Gradients, OfEachLoss) {
  for (const std::string_view loss : {"l1", "l2", "ms_ssim", "mix"}) {
    expect_reference(with_similar_targets(two_batches({2, 4, 6}, "2c2-sigmoid", loss)));
  }
  expect_reference(two_batches({2, 4, 6}, "2c2"));
  expect_reference(two_batches({5}, "3n", "l1"));
}

TEST(Gradients, OfLossesWithOptions) {
  const auto expect_with = [](TrainUnit unit, const nn::LossOptions& options) {
    unit.loss_options = options;
    expect_reference(std::move(unit));
  };
  for (const nn::LossOptions& options : {nn::LossOptions{0.2F}, {0, {1, 4, 0.5}}, {0.3F, {2, 0.25, 1}}, {1}}) {
    expect_with(two_batches({5}, "3n"), options);
    expect_with(made_up_unit({5}, "3n", 70), options);
    expect_with(two_batches({2, 4, 6}, "3c2", kByPosition), options);
  }
  for (const char* netdef : {"1n", "40n", "2c2"}) {
    for (const char* loss : {"bce", "huber"}) {
      expect_with(two_batches({2, 4, 6}, netdef, loss), {});
      expect_with(two_batches({2, 4, 6}, netdef, loss), {.pos_weight = 3, .delta = 0.4F});
    }
  }
}

// The last activation keeps the outputs, which the gradient would otherwise overwrite.
TEST(Gradients, OfCrossEntropyInParts) {
  for (nn::LossOptions options : {nn::LossOptions{}, {0.3F, {2, 0.25, 1, 3, 1, 1, 0.5}}}) {
    options.classes_of_a_lane = 3;
    for (TrainUnit unit : {two_batches({5}, "7n-elu"), two_batches({2, 4, 6}, "7c2-elu", kByPosition)}) {
      unit.loss_options = options;
      expect_reference(unit);
    }
  }
  expect_reference(made_up_unit({2}, "16385n-elu", 2), 2);
}

TEST(Gradients, OfManyClassesTakeTheBufferOfTheLogits) {
  const auto model_of = [](const std::string& ending, std::ptrdiff_t large_buffers) {
    const train::TrainingSetup setup{made_up_unit({1, 1, 3}, "1c1-20000c1" + ending, 4, kByPosition)};
    const train::Plan plan = setup.plan(/*streams=*/false);
    EXPECT_EQ(std::ranges::count(plan.buffers.all(), sizeof(float) * 20000 * 3 * 4, &nn::BufferSpec::bytes),
              large_buffers);
    return train_on(setup.unit).model.tensors.at("conv1.weight").values;
  };
  EXPECT_EQ(model_of("", 1), model_of("-up1", 2));
}

TEST(Gradients, OfMsSsimBeyondItsWidestWindow) {
  for (const Shape shape : {Shape{1, 35, 2}, Shape{1, 2, 35}}) {
    expect_reference(with_similar_targets(made_up_unit(shape, "1c3z-sigmoid", 2, "ms_ssim")));
  }
}

TEST(Gradients, OfSumsThatAreCutIntoParts) {
  expect_reference(made_up_unit({5}, "300n-tanh-150n-relu-3n", 3), 8);
  expect_reference(made_up_unit({1, 12, 11}, "2c1-bn-prelu-gap-3n", 70), 4);
}

TEST(Gradients, WithTargetsThatMoveWithTheInputs) {
  const TrainUnit unit = two_batches({2, 6, 7}, "rt1-noise-flip-rp4x5-3c3z-flip-3c1", "l2");
  EXPECT_EQ(unit.layers_that_move_targets(), 4U);
  expect_reference(unit);
}

TEST(Gradients, OfADenoiserOfStandardizedInputs) {
  TrainUnit unit = two_batches({2, 4, 5}, "noise0.2-2c3z", "l1");
  unit.data.train.y.reset();
  unit.data.standardize = true;
  expect_reference(unit);
}

// Each entry is a layer of a netdef or "add", and the values that it takes. Without those it takes the last one.
using GraphText = std::vector<std::pair<std::string, std::vector<nn::ValueId>>>;

nn::Graph graph_of(const GraphText& text) {
  nn::Graph net;
  for (const auto& [layer, inputs] : text) {
    net.append(layer == "add" ? nn::Layer{.type = nn::join_called("add")} : nn::parse_layer(layer).front(), inputs);
  }
  return net;
}

TEST(Gradients, OfValuesWithSeveralUsers) {
  for (const GraphText& text : std::vector<GraphText>{
           // A residual block, whose rectified input has two users.
           {{"3c1", {}},
            {"lrelu0.3", {}},
            {"3c3z", {}},
            {"bn", {}},
            {"add", {2, 4}},
            {"lrelu0.2", {}},
            {"mp2", {}},
            {"3n", {}}},
           // A product's output is used both as it is and rectified.
           {{"2c1", {}}, {"relu", {}}, {"add", {1, 2}}, {"3n", {}}},
           // One value three times, and the net's input, which needs no gradient.
           {{"2c3z", {}}, {"add", {1, 1, 0, 1}}, {"tanh", {}}, {"3n", {}}},
           // Two branches, of which one learns nothing.
           {{"sigmoid", {}}, {"2c1", {0}}, {"drop", {}}, {"add", {1, 3}}, {"gap", {}}, {"3n", {}}}}) {
    expect_reference(made_up_unit({2, 4, 4}, graph_of(text), 5));
  }
}

TEST(Gradients, OfRandomGraphs) {
  check_property(40, [] {
    constexpr std::array kLayers{"2c1", "2c3z", "bn", "lrelu0.3", "lrelu0.5", "tanh", "prelu", "noise", "add", "add"};
    GraphText text{{"2c1", {}}};
    std::set<nn::ValueId> unused{1};
    for (unsigned more = pick_small(2, 8); more > 0; --more) {
      auto& [layer, inputs] = text.emplace_back(kLayers.at(pick(0, kLayers.size() - 1)), std::vector<nn::ValueId>{});
      for (int count = layer == "add" ? 2 : 1; count > 0; --count)
        unused.erase(inputs.emplace_back(pick(1, text.size() - 1)));
      unused.insert(text.size());
    }
    if (unused.size() > 1) text.push_back({"add", {unused.begin(), unused.end()}});
    text.push_back({"3n", {}});
    expect_reference(made_up_unit({2, 3, 3}, graph_of(text), 4), 6);
  });
}

TEST(Gradients, OfTransposedConvolutions) {
  for (const std::string layers : {"ap2-4ct2", "4ct3{stride=1,pad=1,nobias}-lrelu", "lrelu-3ct3x2{stride=2x1}-lrelu"})
    expect_reference(made_up_unit({2, 2, 4}, "4c1-" + layers + "-3n", 4));
}

TEST(Gradients, OfRandomNetdefsWithBranches) {
  check_property(30, [] {
    expect_reference(made_up_unit({2, 2, 4}, "4c1-res(" + pick_branching_chain() + ")-3n", 4), 3);
  });
}

}  // namespace
}  // namespace burro::test
