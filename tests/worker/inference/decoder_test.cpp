// The cache of keys and values must change no bit of any logit.
#include "worker/inference/decoder.h"

#include <gmock/gmock.h>

#include <random>

#include "nn/layers/list.h"
#include "support/errors.h"
#include "tests/harness/matchers.h"
#include "tests/harness/test_device.h"
#include "tests/harness/training_units.h"
#include "worker/run/target_choice.h"

namespace burro::test {
namespace {

constexpr std::array kArithmetics{nn::Arithmetic::kFloat32, nn::Arithmetic::kInt8, nn::Arithmetic::kNarrow};
constexpr const char* kSmallTransformer = "embed8-pos-2*(res(ln-attn2{causal})-res(ln-20c1-gelu-8c1))-ln-5c1";

StoredModel random_language_model(unsigned context, const std::string& netdef,
                                  nn::Arithmetic arithmetic = nn::Arithmetic::kFloat32) {
  TrainUnit unit = made_up_unit({1, 1, context}, netdef, 1, kByPosition);
  return {{.arithmetic = arithmetic}, std::move(unit.start), std::move(unit.net)};
}

// A text grows within a block and across one, jumps ahead, shrinks, changes in its middle, and slides.
std::vector<inference::Tokens> texts_for(unsigned context) {
  std::mt19937 random;
  inference::Tokens all(context + 1);
  for (unsigned& token : all) token = random() % 256;
  std::vector<inference::Tokens> texts;
  for (const unsigned length : {1U, 2U, 16U, 17U, context - 3, context, context / 2, context - 1})
    texts.emplace_back(all.begin(), all.begin() + length);
  texts.push_back(texts.back());
  texts.back()[context * 7 / 8] ^= 1;
  texts.emplace_back(all.begin() + 1, all.end());
  return texts;
}

void expect_same_logits_with_cache(const StoredModel& model, const Target& target) {
  ASSERT_TRUE(inference::can_use_cache(model.net));
  inference::Decoder cached{model, target, /*uses_cache=*/true};
  inference::Decoder whole{model, choose_target("cpu"), /*uses_cache=*/false};
  for (const inference::Tokens& text : texts_for(model.input().width)) {
    const std::vector<float> logits = whole.logits_after(text);
    EXPECT_NE(logits.front(), logits.back());
    EXPECT_EQ(cached.logits_after(text), logits) << "after " << text.size() << " tokens";
  }
}

TEST(Decoder, GivesTheBitsOfAWholePassInEachArithmetic) {
  for (const nn::Arithmetic arithmetic : kArithmetics) {
    expect_same_logits_with_cache(random_language_model(300, kSmallTransformer, arithmetic), choose_target("cpu"));
    expect_same_logits_with_cache(random_language_model(48, kSmallTransformer, arithmetic), Target{});
  }
}

// By its own size, a block's product of 1,024 filters would be cut into three parts, and a whole pass's into none.
TEST(Decoder, CutsItsSumsAsAWholePassDoes) {
  expect_same_logits_with_cache(random_language_model(160, "embed8-attn1{causal}-192c1-1024c1-5c1"),
                                choose_target("cpu"));
}

TEST(Decoder, GivesThoseBitsWithEachLayerThatItAccepts) {
  std::vector<std::string> layers{
      "8c1{groups=2}", "cat(3c1|attn1{causal})",        "mul(8c1-silu|8c1)", "8c3x1z", "8c1x3z",
      "8c1x3{causal}", "attn2{causal,rope,kv=1,qknorm}"};
  for (const nn::LayerType* type : nn::layer_types()) layers.emplace_back(type->traits.example);
  std::vector<std::string> accepted;
  for (const std::string& layer : layers) {
    SCOPED_TRACE(layer);
    std::optional<StoredModel> model;
    try {
      model = random_language_model(20, "embed8-" + layer + "-5c1");
    } catch (const InputError&) {
      continue;  // it does not fit a list of tokens
    }
    if (!inference::can_use_cache(model->net)) continue;
    accepted.push_back(layer);
    expect_same_logits_with_cache(*model, Target{});
    model->arithmetic = nn::Arithmetic::kNarrow;
    expect_same_logits_with_cache(*model, Target{});
  }
  EXPECT_THAT(accepted, testing::IsSupersetOf({"8c1{groups=2}", "cat(3c1|attn1{causal})", "pos", "ln", "bn", "gelu",
                                               "attn2{causal,rope,kv=1,qknorm}"}));
  EXPECT_THAT(accepted, testing::Each(testing::Not(testing::AnyOf("attn2", "gn2", "8c1x3z"))));
}

TEST(Decoder, TellsOfAValueThatIsNotFinite) {
  StoredModel model = random_language_model(20, "embed8-8c1-5c1");
  for (auto& [name, tensor] : model.file.tensors) std::ranges::fill(tensor.values, 1e30F);
  for (const bool uses_cache : {false, true}) {
    inference::Decoder decoder{model, Target{}, uses_cache};
    EXPECT_THAT([&] { decoder.logits_after({1}); }, fails_with<InputError>("infinite"));
  }
}

TEST(DecoderOnDevice, GivesTheBitsOfAWholePass) {
  for (const nn::Arithmetic arithmetic : kArithmetics)
    expect_same_logits_with_cache(random_language_model(300, kSmallTransformer, arithmetic), test_target());
}

// A GPU fills the cache with the tiled kernel, and goes on with the plain one.
TEST(DecoderOnDevice, GivesThemWithTheKernelsOfAGpu) {
  Target target = test_target();
  target.device->type = DeviceType::kGpu;
  expect_same_logits_with_cache(random_language_model(300, "embed8-attn2{causal}-attn2{causal}-5c1"), target);
}

}  // namespace
}  // namespace burro::test
