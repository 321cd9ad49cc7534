// The products of arithmetic 2: against the rules of docs/arithmetic.md written out plainly, and on every path.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "kernels/nn/twin/product_trial.h"
#include "nn/arithmetic/lowering.h"
#include "nn/layers/shared_ops.h"
#include "nn/passes/fusion.h"
#include "tests/harness/property.h"
#include "tests/harness/test_device.h"
#include "tests/harness/training_run.h"
#include "tests/harness/training_units.h"
#include "tests/kernels/nn/cases.h"
#include "worker/jobs/train/kind.h"

namespace burro::test {
namespace {

using Floats = std::vector<float>;

// In a batch's layout, and the weights in that of the state.
struct Tensors {
  Floats weights;
  Floats input;
  Floats output;
};

constexpr float kSlope = 0.25F;
constexpr unsigned kDraw = 7;
constexpr nn::RandomStream kStream{1, 2, 3};

unsigned outputs_of(const nn::Convolution& c) { return c.filters * c.out_height() * c.out_width() * c.samples; }

// `output` is the output's gradient.
Tensors made_up(const nn::Convolution& c, unsigned seed = 0) {
  Tensors given{random_values((c.taps() + 1) * c.weight_columns(), -1, 1, seed),
                random_values(c.channels * c.height * c.width * c.samples, -1, 3, seed + 1),
                random_values(outputs_of(c), -0.01F, 0.01F, seed + 2)};
  for (std::size_t i = 0; i < given.weights.size(); ++i) {
    if (i % c.weight_columns() >= c.filters || (!c.has_bias && i / c.weight_columns() == c.taps()))
      given.weights[i] = 0;
  }
  return given;
}

// Gives the output, and the gradients of the weights and of the input, which came through a leaky rectifier.
Tensors computed(nn::Engine& engine, const nn::Convolution& c, const Tensors& given) {
  nn::BufferTable table;
  table.add_floats("the status", 16);
  const Floats zeros(given.weights.size());
  std::vector<const Floats*> contents{&given.weights, &zeros, &given.input, &given.output};
  for (const Floats* values : contents) table.add_floats("a tensor", values->size());
  nn::PassBuilder pass{table, nn::array_in(1, zeros.size()), nn::array_in(2, zeros.size()), 0, c.samples, true};
  nn::Tensor input = pass.batch_of({c.channels, c.height, c.width});
  nn::Tensor gradient = pass.batch_of({c.filters, c.out_height(), c.out_width()});
  input.buffer = 3;
  gradient.buffer = 4;
  const nn::Layer layer;
  const std::array<nn::Parameter, 1> weights{};
  nn::Lowering lowering{pass};
  const nn::Node node{layer, lowering, kStream, weights, /*is_trained=*/true, nn::ElementType::kI8x4};
  const nn::Tensor output = nn::array_in(table.add_floats("the output", outputs_of(c)), outputs_of(c));
  pass.add({"copy_values", nn::Copy{}, {lowering.add_forward(node, c, 0, input)}, {output}, outputs_of(c)});
  const nn::Tensor of_input =
      nn::add_relu_backward(pass, input, kSlope, lowering.add_backward(node, 0, {gradient}, "c").front());
  lowering.finish();
  nn::fuse(pass, of_input);
  std::array passes{nn::PassOps{pass.ops, of_input}};
  table.place_temporaries(passes);
  for (const nn::BufferSpec& spec : table.all())
    engine.write(engine.allocate(spec.bytes, spec.purpose), 0, std::as_bytes(std::span{spec.contents}));
  for (std::size_t i = 0; i < contents.size(); ++i) engine.write(i + 1, 0, std::as_bytes(std::span{*contents[i]}));
  for (const nn::Op& op : passes[0].ops) run_whole(engine, op, {.draw = kDraw});
  return {download(engine, pass.gradients), download(engine, passes[0].output), download(engine, output)};
}

// A tensor in whole steps. `group_of` says which values share their step.
class Rounded {
 public:
  using Function = std::function<unsigned(unsigned)>;

  Rounded(
      const Floats& values, unsigned count, Function group_of,
      const Function& noise_of = [](unsigned) { return 1U << 14; })
      : group_of_{std::move(group_of)} {
    for (unsigned i = 0; i < count; ++i) maxima_[group_of_(i)] = std::max(maxima_[group_of_(i)], std::abs(values[i]));
    for (unsigned i = 0; i < count; ++i) {
      const float factor = nn::reciprocal(std::max(maxima_[group_of_(i)], 0x1p-40F)) * 126.9999F;
      whole_.push_back(static_cast<int>(std::floor(std::fma(values[i], factor, 384.0F) + noise_of(i) * 0x1p-15)) - 384);
      EXPECT_LE(std::abs(whole_.back()), 127);
      EXPECT_NEAR(whole_.back() * double{step(i)}, values[i], 1.001 * step(i));
    }
  }

  [[nodiscard]] std::int64_t operator[](unsigned i) const { return whole_[i]; }
  [[nodiscard]] float step(unsigned i) const { return maxima_.at(group_of_(i)) * (1.0F / 127); }

 private:
  Function group_of_;
  std::map<unsigned, float> maxima_;
  std::vector<int> whole_;
};

unsigned murmur(unsigned word) {
  word = (word ^ word >> 16) * 0x85EBCA6BU;
  word = (word ^ word >> 13) * 0xC2B2AE35U;
  return word ^ word >> 16;
}

// One exact sum, and its two steps.
struct Entry {
  std::int64_t sum = 0;
  float row_step = 0;
  float column_step = 0;

  void add(const Rounded& a, unsigned at_a, const Rounded& b, unsigned at_b) {
    *this = {sum + a[at_a] * b[at_b], a.step(at_a), b.step(at_b)};
  }
  [[nodiscard]] float value(float bias = 0) const {
    return nn::floored(std::fma(static_cast<float>(sum) * row_step, column_step, bias));
  }
};

// Calls `visit(weight, input, output)` with the indexes of each term.
void for_each_term(const nn::Convolution& c, const std::function<void(unsigned, unsigned, unsigned)>& visit) {
  for (unsigned out = 0; out < outputs_of(c); ++out) {
    const unsigned pixel = out / c.samples;
    const unsigned filter = pixel / c.out_width() / c.out_height();
    for (unsigned tap = 0; tap < c.taps(); ++tap) {
      const unsigned y =
          pixel / c.out_width() % c.out_height() * c.stride_y + tap / c.channels / c.filter_width - c.padding_y;
      const unsigned x = pixel % c.out_width() * c.stride_x + tap / c.channels % c.filter_width - c.padding_x;
      if (y >= c.height || x >= c.width) continue;
      visit(tap * c.weight_columns() + filter,
            ((tap % c.channels * c.height + y) * c.width + x) * c.samples + out % c.samples, out);
    }
  }
}

Tensors by_the_rules(const nn::Convolution& c, const Tensors& given) {
  const unsigned pitch = c.weight_columns();
  const unsigned weights = c.taps() * pitch;
  const unsigned in_places = c.height * c.width * c.samples;
  const unsigned out_places = outputs_of(c) / c.filters;
  const auto by_column = [&](unsigned i) { return i % (c.is_pointwise() ? in_places : c.samples); };
  const auto bits = [key = murmur(nn::philox(kStream, 0, 1, 0).a + kDraw)](unsigned i) { return murmur(key + i); };
  const Rounded by_filter{given.weights, weights, [&](unsigned i) { return i % pitch; }};
  const Rounded by_channel{given.weights, weights, [&](unsigned i) { return i / pitch % c.channels; }};
  const Rounded input_down{given.input, c.channels * in_places, by_column};
  const Rounded input_along{given.input, c.channels * in_places, [&](unsigned i) { return i / in_places; }};
  const Rounded gradient_down{given.output, outputs_of(c), by_column, [&](unsigned i) { return bits(i) % (1U << 15); }};
  const Rounded gradient_along{given.output, outputs_of(c), [&](unsigned i) { return i / out_places; },
                               [&](unsigned i) { return (bits(i) >> 16) % (1U << 15); }};
  std::vector<Entry> of_weights(given.weights.size());
  std::vector<Entry> of_input(given.input.size());
  std::vector<Entry> output(given.output.size());
  for_each_term(c, [&](unsigned weight, unsigned in, unsigned out) {
    output[out].add(by_filter, weight, input_down, in);
    of_input[in].add(by_channel, weight, gradient_down, out);
    of_weights[weight].add(input_along, in, gradient_along, out);
  });
  Tensors found;
  for (unsigned out = 0; out < output.size(); ++out) {
    found.output.push_back(output[out].value(given.weights[weights + out / out_places]));
    Entry& of_bias = of_weights[weights + out / out_places];
    if (c.has_bias) of_bias = {of_bias.sum + gradient_along[out], 1, gradient_along.step(out)};
  }
  for (unsigned in = 0; in < of_input.size(); ++in)
    found.input.push_back(nn::times(of_input[in].value(), given.input[in] > 0 ? 1 : kSlope));
  for (const Entry& entry : of_weights) found.weights.push_back(entry.value());
  return found;
}

// On the twin, and on each bench beside it.
class IntegerProductsOnDevice : public testing::Test {
 protected:
  void expect_the_rules(const nn::Convolution& c, const Tensors& given) {
    SCOPED_TRACE(fmt::format("{} of {}x{}x{} through {}c{}x{}", c.samples, c.channels, c.height, c.width, c.filters,
                             c.filter_height, c.filter_width));
    const Tensors expected = by_the_rules(c, given);
    for (TestBench* bench : {&device_, &cpu_}) {
      const Tensors found = computed(*bench->lockstep(), c, given);
      EXPECT_TRUE(found.output == expected.output);
      EXPECT_TRUE(found.input == expected.input);
      EXPECT_TRUE(found.weights == expected.weights);
    }
  }

  TestBench device_{test_target()};
  TestBench cpu_{{.cpu = cpu::Processor{.threads = 2}}};
};

TEST_F(IntegerProductsOnDevice, FollowTheRulesInAnyConvolution) {
  check_property(25, [&] {
    nn::Convolution c = pick_convolution(4 * pick_small(1, 3), /*longest_side=*/4, /*most_filters=*/20);
    if (pick(0, 2) == 0)
      c = {
          .samples = c.samples, .channels = c.channels, .width = c.width, .filters = c.filters, .has_bias = c.has_bias};
    expect_the_rules(c, made_up(c, pick_small(0, 999)));
  });
}

TEST_F(IntegerProductsOnDevice, FollowThemWhereASmallBatchIsCutIntoBands) {
  check_property(15, [&] {
    nn::Convolution c = pick_convolution(4 * pick_small(1, 2), /*longest_side=*/3, /*most_filters=*/5);
    c.height += static_cast<unsigned>(pick(1, 9));
    c.stride_y = 1;
    expect_the_rules(c, made_up(c));
  });
}

TEST_F(IntegerProductsOnDevice, FollowThemWithOutliersTinyValuesAndRowsOfZeros) {
  const nn::Convolution c{.channels = 5, .width = 3, .filters = 6, .filter_width = 2, .has_bias = true};
  check_property(10, [&] {
    Tensors given = made_up(c);
    std::fill_n(given.input.begin(), c.width * c.samples, 0);
    std::fill_n(given.output.begin(), c.out_width() * c.samples, 0);
    for (Floats* values : {&given.input, &given.output}) {
      for (std::size_t i = 0; i < values->size(); i += c.samples) {
        values->at(i + 1) = 0;
        values->at(i + 2) = i % 3 == 0 ? 0 : -0x1p-40F;
      }
      values->at(pick(0, values->size() - 1)) = 1e15F;
    }
    for (unsigned tap = 0; tap < c.taps(); ++tap) given.weights[std::size_t{tap} * c.weight_columns()] = 0;
    given.weights[1 + c.weight_columns() * pick(0, c.taps() - 1)] = -1e9F;
    expect_the_rules(c, given);
  });
}

// Every byte is 127 or every byte -127. 133,144 such products fit 32 bits, and one more does not.
TEST_F(IntegerProductsOnDevice, AreExactOnBothSidesOf32Bits) {
  for (const unsigned terms : {133'144U, 133'148U}) {
    for (const nn::Convolution& c :
         {nn::Convolution{.channels = terms}, {.filters = terms}, {.width = terms / 4, .has_bias = true}}) {
      Tensors given = made_up(c);
      for (float& weight : given.weights) weight = weight != 0 ? 1 : 0;
      std::ranges::fill(given.input, -1);
      std::ranges::fill(given.output, 1);
      expect_the_rules(c, given);
    }
  }
}

TEST(IntegerProducts, RoundGradientsWithoutBias) {
  // Each filter's gradient has one large value, and many of a tenth of its step, which rounding to the nearest loses.
  constexpr unsigned kPlaces = 40'000;
  const nn::Convolution c{.width = kPlaces / 4, .filters = 8, .has_bias = true};
  Tensors given{Floats(32), Floats(kPlaces), Floats(outputs_of(c), 0.1F)};
  for (unsigned filter = 0; filter < c.filters; ++filter) given.output[std::size_t{filter} * kPlaces] = 127;
  const Floats gradient = computed(*nn::make_twin_engine(), c, given).weights;
  for (unsigned filter = 0; filter < c.filters; ++filter)
    EXPECT_NEAR(gradient[16 + filter], 127 + 0.1 * kPlaces, 4 * std::sqrt(0.09 * kPlaces));
}

TEST(IntegerProducts, LetNeitherLaterTokensNorOtherSamplesChangeACausalModelsOutput) {
  constexpr unsigned kSamples = 5;
  constexpr unsigned kContext = 70;
  constexpr unsigned kTokens = 19;
  const auto outputs_for = [](nn::Arithmetic arithmetic, unsigned sample, unsigned first_changed) {
    TrainUnit unit = made_up_unit(
        {1, 1, kContext}, "embed8{tokens=19}-pos-2*(res(ln-attn2{causal})-res(ln-20c1-gelu-8c1))-1c1", kSamples, "l2");
    unit.arithmetic = arithmetic;
    for (unsigned i = 0; i < kSamples * kContext; ++i) {
      float& token = unit.data.train.x.floats.at(i);
      if (first_changed < kContext && (i / kContext != sample || i % kContext >= first_changed))
        token = std::fmod(token + 1, float{kTokens});
    }
    const train::TrainingSetup setup{unit};
    TrainingRun run{setup};
    run.finish();
    const std::vector<double> all = run.outputs(kSamples);
    const auto first = all.begin() + std::ptrdiff_t{sample} * kContext;
    return std::vector(first, first + kContext);
  };
  check_property(10, [&] {
    const nn::Arithmetic arithmetic = pick(0, 1) == 0 ? nn::Arithmetic::kInt8 : nn::Arithmetic::kNarrow;
    const auto sample = static_cast<unsigned>(pick(0, kSamples - 1));
    const auto first_changed = static_cast<unsigned>(pick(1, kContext - 1));
    const std::vector<double> changed = outputs_for(arithmetic, sample, first_changed);
    const std::vector<double> unchanged = outputs_for(arithmetic, sample, kContext);
    EXPECT_EQ(std::ranges::mismatch(changed, unchanged).in1 - changed.begin(), first_changed);
  });
}

TEST(IntegerProducts, AreAdvisedOnlyForALongRunOfALargeNetOnTensorCores) {
  const auto advice = [](std::string_view netdef, unsigned epochs, unsigned capability,
                         nn::Arithmetic arithmetic = nn::Arithmetic::kFloat32) {
    TrainUnit unit = made_up_unit({1, 32, 32}, netdef, 128);
    unit.epochs = epochs;
    unit.arithmetic = arithmetic;
    Target target;
    target.device.emplace().nvidia_capability = capability;
    return train::unit_of(std::move(unit))->advice_for(target);
  };
  constexpr std::string_view kLarge = "4*(128c3z-relu)-gap-3n";
  EXPECT_THAT(advice(kLarge, 10'000, 86), testing::HasSubstr(R"("arithmetic": 3)"));
  EXPECT_EQ(advice(kLarge, 10, 86), "");
  EXPECT_EQ(advice(kLarge, 10'000, 75), "");
  EXPECT_EQ(advice(kLarge, 10'000, 86, nn::Arithmetic::kInt8), "");
  EXPECT_EQ(advice("64n-relu-3n", 1'000'000, 86), "");
}

// Compiling them all for PoCL takes minutes. So unless a device is named, each gets one direction, in turn.
void compare_path(TestBench& bench, IntegerPath path, bool is_for_gpu) {
  unsigned turn = 0;
  for (const nn::Tiling& tiling : nn::integer_tilings(path, is_for_gpu)) {
    ++turn;
    for (const unsigned direction : kDirections) {
      if (!test_device_is_named() && direction != turn % kDirections.size()) continue;
      EXPECT_TRUE(compare_product(bench, tiling, nn::known_integer_convolution(tiling.columns, direction), direction));
      check_property(test_device_is_named() ? 30 : 10, [&] {
        nn::Convolution c = pick_convolution(pick(0, 3) == 0 ? tiling.columns : column_step(tiling), 4, 150);
        c.operands = nn::ElementType::kI8x4;
        compare_product(bench, tiling, c, direction);
      });
    }
  }
}

TEST(IntegerTilings, AllGiveTheTwinsBitsOnEveryPathOfTheDevice) {
  TestBench bench{test_target()};
  for (const IntegerPath path : integer_paths_of(bench.device())) compare_path(bench, path, /*is_for_gpu=*/true);
  if (!test_device_is_named()) compare_path(bench, IntegerPath::kPortable, /*is_for_gpu=*/false);
}

}  // namespace
}  // namespace burro::test
