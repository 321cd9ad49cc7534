#include "nn/netdef.h"

#include "nn/graph/layer_type.h"
#include "support/errors.h"
#include "tests/harness/matchers.h"
#include "tests/harness/property.h"
#include "tests/harness/random_nets.h"

namespace burro::test {
namespace {

using Cases = std::initializer_list<std::pair<std::string, std::string>>;

constexpr Shape kDigit{1, 28, 28};

nn::Graph fitted(const std::string& netdef, Shape input = kDigit) {
  nn::Graph net = nn::parse_netdef(netdef);
  net.infer_types(input);
  return net;
}

void expect_spellings(Cases cases) {
  for (const auto& [typed, canonical] : cases)
    EXPECT_EQ(nn::canonical_netdef(nn::parse_netdef(typed)), canonical) << typed;
}

void expect_refusals(Cases cases, Shape input = kDigit) {
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { fitted(entry.first, input); }, fails_with<InputError>(entry.second)) << entry.first;
  }
}

std::string pick_text(std::initializer_list<std::string> texts) { return texts.begin()[pick(0, texts.size() - 1)]; }

std::string pick_extent(unsigned least) {
  const std::string height = std::to_string(pick(least, 4));
  return pick(0, 1) == 0 ? height : height + "x" + std::to_string(pick(least, 4));
}

std::string pick_layer() {
  const std::string extent = pick_extent(1);
  const std::string stride = "stride=" + pick_extent(1);
  const std::string pad = "pad=" + pick_extent(0);
  const std::string amount = pick_text({"0", ".5", "0.1", "1e-2", "1e-7", "0.33333334"});
  return pick_text({"3c" + extent,
                    "3c" + extent + "z{tanh}",
                    "3c" + extent + "{" + stride + ",nobias," + pad + "}",
                    "mp" + extent,
                    "ap" + extent + "{" + stride + "}",
                    "rp" + extent,
                    "rt" + pick_extent(0),
                    "7n",
                    "7n{nobias,prelu}",
                    "drop" + amount,
                    "noise" + amount,
                    "lrelu{slope=" + amount + "}",
                    "2*(bn-elu)",
                    "gap",
                    "gmp",
                    "flip",
                    "sigmoid",
                    "scaledtanh",
                    "relu",
                    pick_branching_chain()});
}

std::string pick_netdef() {
  std::string netdef = pick_layer();
  for (unsigned more = pick_small(0, 4); more > 0; --more) netdef += "-" + pick_layer();
  return netdef;
}

TEST(Netdef, TakesTheStringsOfDeepCl) {
  expect_spellings({
      {"rt2-8C5z-relu-MP2-16c5z-relu-mp3-150n-tanh-10n", "rt2-8c5z-relu-mp2-16c5z-relu-mp3-150n-tanh-10n"},
      {"3*32c5z-10n", "32c5z-32c5z-32c5z-10n"},
      {"rp24-2*(32c5z-relu-mp2)-2*drop-10n", "rp24-32c5z-relu-mp2-32c5z-relu-mp2-drop-drop-10n"},
      {"8c5{tanh,z}-8c3{padzeros,skip=1,elu}-9n{nobias,scaledtanh}", "8c5z-tanh-8c3z-elu-9n{nobias}-scaledtanh"},
      {"8c5{linear}-linear-dropout-10n{sigmoid}", "8c5-drop-10n-sigmoid"},
      {" 2 * ( 8 c 5 z { relu } ) -\n10n ", "8c5z-relu-8c5z-relu-10n"},
      {"2*(bn-2*(elu))-0*(5n)-1n{}", "bn-elu-elu-bn-elu-elu-1n"},
  });
}

TEST(Netdef, SpellsNoOptionThatIsAtItsDefault) {
  expect_spellings({
      {"8c3x3{stride=1,pad=0}-8c5{pad=2}-8c1z-8c4x1z", "8c3-8c5z-8c1-8c4x1z"},
      {"8c3x5{stride=1x2,pad=2,nobias}", "8c3x5{nobias,pad=2,stride=1x2}"},
      {"mp2{stride=2}-ap3{stride=1}-mp1x2{stride=1x2}", "mp2-ap3{stride=1}-mp1x2"},
      {"lrelu{slope=0.01}-drop0.50-noise{sigma=1e-1}", "lrelu-drop-noise"},
      {"noise0.2-drop.3-lrelu{slope=-0}", "noise{sigma=0.2}-drop{p=0.3}-lrelu{slope=0}"},
      {"noise1e-3-noise{sigma=1E-5}-noise1-elu", "noise{sigma=0.001}-noise{sigma=1e-05}-noise{sigma=1}-elu"},
  });
}

TEST(Netdef, HasOneSpellingForALanguageModel) {
  expect_spellings({
      {"rms{eps=1e-6}-rms{eps=1e-5}-ln{eps=1e-5}-ln{eps=0.001}-gelu{tanh}",
       "rms-rms{eps=1e-05}-ln-ln{eps=0.001}-gelu{tanh}"},
      {"attn4{rope=1e4,kv=4,qknorm,eps=1e-6}-attn4{rope=1000000,kv=2}", "attn4{qknorm,rope}-attn4{kv=2,rope=1e+06}"},
      {"attn4{kv=2,rope=1e+06}-9c1{nobias,tied}", "attn4{kv=2,rope=1e+06}-9c1{tied}"},
      {"8c3{dilation=2,z}-8c3{pad=2,dilation=2}-8c3z{dilation=1}", "8c3z{dilation=2}-8c3z{dilation=2}-8c3z"},
      {"8c3{pad=1,dilation=2}-8c1x3{dilation=1x4,causal}", "8c3{dilation=2,pad=1}-8c1x3{causal,dilation=1x4}"},
  });
}

TEST(Netdef, RefusesOptionsThatCannotGoTogether) {
  expect_refusals({
      {"8c1-attn4{kv=3}", "kv must divide the 4 heads"},
      {"6c1-attn2{rope}", "heads of 3 channels, but rope needs an even number"},
      {"attn1{eps=0.1}", "only qknorm uses"},
      {"514c1-attn257{rope}", "257 heads, and with kv, qknorm or rope the limit is 256"},
      {"rms{eps=0}", "eps must be from 1e-12 to 1"},
      {"8c3z{causal}", "pads its width by itself"},
      {"8c3z{pad=1,dilation=2}", R"("z" and "pad" disagree)"},
      {"8c3{dilation=14}", "needs an input of at least 1x29x29"},
      {"8c1{tied}", "must begin with an embedding"},
      {"embed8-256c3{tied}", "its filters must be 1x1"},
      {"embed8-9c1{tied}", "must turn 8 channels into 256, but it turns 8 into 9"},
      {"embed8-add(256c1{tied}|256c1{tied})", "only one may be"},
  });
}

TEST(Netdef, HasOneSpellingForBranches) {
  expect_spellings({
      {"ADD ( | 8c3z{relu} )", "res(8c3z-relu)"},
      {"add(8c3|)-res(tanh|elu)-add(|)-mul(relu)", "add(8c3|)-add(|tanh|elu)-add(|)-relu"},
      {"2*cat(|2*res(ln))", "cat(|res(ln)-res(ln))-cat(|res(ln)-res(ln))"},
      {"add(add(relu|)|0*elu|linear)", "add(add(relu|)||)"},
      {"embed8{tokens=256}-attn2{nobias,causal}-8c1{groups=1}-up2x2", "embed8-attn2{causal,nobias}-8c1-up2"},
  });
}

TEST(Netdef, ItsCanonicalSpellingReadsBackAsTheSameNet) {
  check_property(200, [] {
    const std::string netdef = pick_netdef();
    const nn::Graph net = nn::parse_netdef(netdef);
    EXPECT_TRUE(nn::parse_netdef(nn::canonical_netdef(net)).layers() == net.layers()) << netdef;
  });
}

TEST(Netdef, WithASlipIsReadOrRefusedAsBadInput) {
  check_property(300, [] {
    std::string netdef = pick_netdef();
    const std::string slip =
        pick_text({"", "-", "*", "|", "(", ")", "{", "}", ",", "=", "x", "e", " ", ".", "99999999999"});
    const std::size_t place = pick(0, netdef.size() - 1);
    netdef.replace(place, pick(0, 2), slip);
    try {
      EXPECT_GT(fitted(netdef).output().size(), 0U) << netdef;
    } catch (const InputError&) {
      SUCCEED();
    }
  });
}

TEST(Netdef, ThatCannotBeReadIsToldWhereAndWhy) {
  expect_refusals({
      {" ", "the net has no layers"},
      {"linear", "the net has no layers"},
      {"2*8c3-rleu", R"(layer 3, "rleu": unknown layer; did you mean "relu"?)"},
      {"conv2d", "the choices are 10n, 32c5, 8ct2, mp2"},
      {"5relu", "unknown layer"},
      {"10n-softmax", "softmax belongs to the cross_entropy loss"},
      {"10n{softmax}", "softmax belongs to the cross_entropy loss"},
      {"10n-", "expected a layer after layer 1, but found nothing"},
      {"10n relu", R"(expected "-" before the next layer, but found "relu")"},
      {"1 0n", "unknown layer"},
      {"2*(10n", "expected \")\""},
      {"10n)", R"(expected "-")"},
      {"8c", "expected a number for the filter's size"},
      {"8c3{relu-10n", R"(expected "}")"},
      {"8c3{strde=2}", R"(did you mean "stride"?)"},
      {"mp2{pad=2}", "pad must be at most half"},
      {"res", "it needs its branches in brackets"},
      {"cat()", "expected a branch"},
      {"add(relu|tanh", R"-(expected "|" or ")" after layer 2)-"},
      {"(relu|tanh)", R"(the "|" after layer 1 is in no add())"},
      {"add(|8c3-rleu)", R"(layer 2, "rleu": unknown layer)"},
      {"relu{z}", "takes no options"},
      {"8c3z{pad=2}", R"("z" and "pad" disagree)"},
      {"8n{relu,tanh}", "an activation is given twice"},
      {"drop0.1{p=0.2}", "p is given twice"},
  });
}

TEST(Netdef, EachLimitCanBeReached) {
  EXPECT_EQ(fitted("10*(100*relu)").layers().size(), 1000U);
  EXPECT_EQ(fitted("rt16384-1c128{pad=128,stride=128}").output(), (Shape{1, 2, 2}));
  EXPECT_EQ(fitted("2048c1", {1, 1, kMaxSide}).output().size(), kMaxSampleSize);
  EXPECT_EQ(fitted("262144c1", {1, 1, 2048}).output().size(), kMaxLogits);
  EXPECT_NO_THROW(fitted("32768n{nobias}", {16384, 1, 1}));
}

TEST(Netdef, NoLimitCanBePassed) {
  expect_refusals({
      {"1000*relu-relu", "more than 1000 layers"},
      {"1000*(1000*(1000*relu))", "more than 1000 layers"},
      {"99999999999999999999999*relu", "more than 1000 layers"},
      {std::string(100'000, '('), "nest more than 16 deep"},
      {"add(" + std::string(100'000, '|') + ")", "more than 64 branches"},
      {"1000*res(relu)", "more than 1000 layers"},
      {"embed8{tokens=1048577}", "must be from 1 to 1048576"},
      {"257c1-attn1", "heads of 257 channels, and the limit is 256"},
      {"up5-attn1", "19600 positions, and the limit is 16384"},
      {"4000c1-2c3{groups=2}", "18000 terms in a group, and the limit is 16384"},
      {"0n", "must be from 1 to 33554432"},
      {"4294967297n", "must be from 1 to 33554432"},
      {"8c129", "must be from 1 to 128"},
      {"mp2x0", "must be from 1 to 128"},
      {"8c3{stride=0}", "must be from 1 to 128"},
      {"8c3{pad=129}", "must be from 0 to 128"},
      {"rt16385", "must be from 0 to 16384"},
      {"drop1", "p must be 0, or from 1e-12 to below 1"},
      {"lrelu{slope=1.5}", "slope must be 0, or from 1e-12 to 1"},
      {"noise1e-13", "sigma must be 0, or from 1e-12"},
      {"noise{sigma=nan}", "sigma must be 0, or from 1e-12"},
      {"50000c1-relu", "turns 1x28x28 into 50000x28x28"},
      {"700000c1", "the values of a sample are at most 536870912"},
      {"32768n-16384n", "the limit is 536870912"},
  });
  expect_refusals({{"1c2z", "a side is at most 16384"}}, {1, 2, kMaxSide});
  // 2^64 weights
  expect_refusals({{"33554432c128{pad=64,stride=2,nobias}", "the limit is 536870912"}}, {1 << 25, 1, 1});
}

TEST(NetShapes, AreThoseOfPyTorch) {
  for (const auto& [netdef, shape] : Cases{{"8c5", "8x24x24"},
                                           {"8c5z", "8x28x28"},
                                           {"8c4z", "8x29x29"},
                                           {"8c3x5{stride=2x3,pad=1}", "8x14x9"},
                                           {"mp3", "1x9x9"},
                                           {"ap3{stride=2}", "1x13x13"},
                                           {"rt30-rp24x20-flip", "1x24x20"},
                                           {"8c3-gap", "8"},
                                           {"mp3{stride=2,pad=1}-up2x3", "1x28x42"},
                                           {"cat(|2c1|3c3z)", "6x28x28"},
                                           {"4c1-mul(gap|)", "4x28x28"},
                                           {"8c3-mp26-4c3z", "4"},
                                           {"10n-bn", "10"}}) {
    EXPECT_EQ(fitted(netdef).output().text(), shape) << netdef;
  }
}

TEST(NetShapes, AMisfitNamesTheLayerAndBothShapes) {
  expect_refusals({
      {"8c5-mp8-relu-16c5", "layer 4, conv2 (16c5), needs an input of at least 8x5x5, but gets 8x3x3"},
      {"8c1-res(8c3)",
       "layer 3, add1 (add), needs branches of one shape, but branch 1 gives 8x28x28 and branch 2 gives 8x26x26"},
      {"8c1-mul(4n|)", "branch 1 gives 4 and branch 2 gives 8x28x28"},
      {"cat(|relu|mp2)",
       "needs branches of one height and width, but branch 1 gives 1x28x28 and branch 3 gives 1x14x14"},
      {"8c1-attn3", "layer 2, attn1 (attn3), has 3 heads, which do not divide its width of 8"},
      {"8c1-gn3", "layer 2, gn1 (gn3), needs groups that divide the 8 channels"},
      {"8c1-6c1{groups=4}", "needs groups that divide both its 6 filters and the 8 channels"},
      {"flip-embed8", "layer 2, embed1 (embed8), takes the tokens themselves, so it must come first"},
      {"add(embed1|)", "layer 2, add1 (add), gets the tokens themselves"},
      {"rp24x30", "layer 1, crop1 (rp24x30), needs an input of at least 1x24x30, but gets 1x28x28"},
  });
  expect_refusals({{"8c5", R"(give "data" their "shape")"}}, {784, 1, 1});
}

TEST(NetTensors, HaveTheNamesAndShapesOfPyTorch) {
  std::string listed;
  const nn::Graph net = fitted("4c3x5-prelu-mp2-6c1{nobias}-9n-bn-prelu");
  for (const nn::Layer& layer : net.layers()) {
    for (const nn::TensorSpec& tensor : nn::tensors_of(layer)) {
      listed += tensor.name;
      for (const std::uint64_t length : tensor.shape) listed += " " + std::to_string(length);
      listed += "; ";
    }
  }
  EXPECT_EQ(listed,
            "conv1.weight 4 1 3 5; conv1.bias 4; prelu1.weight 4; conv2.weight 6 4 1 1; dense1.weight 9 936; "
            "dense1.bias 9; bn1.weight 9; bn1.bias 9; bn1.running_mean 9; bn1.running_var 9; prelu2.weight 9; ");
}

}  // namespace
}  // namespace burro::test
