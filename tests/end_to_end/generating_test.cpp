// `generate` and `predict` on language models whose weights are written by hand, so that each answer is known.
#include <cmath>
#include <nlohmann/json.hpp>

#include "tests/harness/program_fixture.h"
#include "workunits/data/formats/npy.h"
#include "workunits/data/formats/safetensors.h"

namespace burro::test {
namespace {

class Bigrams : public ProgramTest {
 protected:
  // The loss of a token that has the logit 2 among 255 of 0, and that of any of those.
  const double hit_loss_ = std::log(std::exp(2) + 255) - 2;
  const double miss_loss_ = hit_loss_ + 2;

  // The embedding holds the logits: 2 for the token that follows in the cycle, and 0 for the others.
  void write_cycle(const std::vector<unsigned>& cycle, unsigned tokens, const std::string& input_type) const {
    std::vector<float> logits(std::size_t{tokens} * tokens);
    for (std::size_t i = 0; i < cycle.size(); ++i) logits[cycle[i] * tokens + cycle[(i + 1) % cycle.size()]] = 2;
    const std::string count = std::to_string(tokens);
    folder_.write("model", safetensors_bytes({{{"embed1.weight", {{tokens, tokens}, logits}}},
                                              {{"net", "embed" + count + "{tokens=" + count + "}-relu"},
                                               {"input_shape", "[1,1,20]"},
                                               {"input_type", input_type},
                                               {"labels", "positions"},
                                               {"loss", "cross_entropy"}}}));
  }

  void write_cycle(const std::string& text) const {
    const std::vector<std::uint8_t> bytes(text.begin(), text.end());
    write_cycle({bytes.begin(), bytes.end()}, 256, "text");
  }

  [[nodiscard]] Command command(const std::string& name, Words options) const {
    options.insert(options.begin(), {name, "model", "--device", "host"});
    return burro(options);
  }

  [[nodiscard]] std::string likeliest(const std::string& prompt, Words options) const {
    options.insert(options.end(), {"--prompt", prompt, "--top-k", "1"});
    return run_to_end(command("generate", options)).out;
  }

  [[nodiscard]] nlohmann::json predicted(Words options) const {
    options.emplace_back("--json");
    const Outcome outcome = run_to_end(command("predict", options));
    EXPECT_THAT(outcome, exits(0));
    return nlohmann::json::parse(outcome.out);
  }
};

TEST_F(Bigrams, EndBeforeTheFirstStopMarkThatTheyWrite) {
  write_cycle("abcd.");
  EXPECT_EQ(likeliest("a", {"--stop", "."}), "abcd");
  EXPECT_EQ(likeliest("d.a", {"--stop", ".a", "--stop", "cdx"}), "d.abcd");
  EXPECT_EQ(likeliest("a", {"--stop", "d", "--stop", "cd"}), "ab");
  EXPECT_EQ(likeliest("a", {"--stop", "cd.", "--length", "3"}), "abcd");
  EXPECT_EQ(nlohmann::json::parse(likeliest("a", {"--stop", ".", "--json"})).at("stopped"), true);
  EXPECT_EQ(nlohmann::json::parse(likeliest("a", {"--length", "9", "--json"})).at("stopped"), false);
  EXPECT_THAT(run_to_end(command("generate", {"--stop", ""})), exits(2, "the stop mark is empty"));
  EXPECT_THAT(run_to_end(command("generate", {"--top-p", "90"})), exits(2, "is not a share"));
  EXPECT_THAT(run_to_end(command("generate", {"--slide", "21"})), exits(2, "from 1 to its context of 20"));
}

TEST_F(Bigrams, FinishTheLetterThatTheirLengthWouldCut) {
  write_cycle("a\u20acb");
  for (const char* length : {"1", "2", "3"}) EXPECT_EQ(likeliest("a", {"--length", length}), "a\u20ac") << length;
  EXPECT_EQ(likeliest("a", {"--length", "4"}), "a\u20acb");
  write_cycle("a\xe2z");
  EXPECT_EQ(likeliest("a", {"--length", "1"}), "a\xe2");
}

TEST_F(Bigrams, OfTokensTakeAndPrintNumbers) {
  write_cycle({299, 7, 256}, 300, "tokens");
  EXPECT_EQ(likeliest("[0, 299]", {"--length", "4"}), "0 299 7 256 299 7\n");
  EXPECT_EQ(likeliest("7", {"--stop", "299 7"}), "7 256\n");
  EXPECT_EQ(nlohmann::json::parse(likeliest("7", {"--length", "2", "--json"})).at("tokens"),
            (nlohmann::json{256, 299}));
  for (const auto& [prompt, message] : {std::pair{"hello", "must be token numbers"},
                                        {"1 -2", "must be token numbers"},
                                        {"99999999999", "must be token numbers"},
                                        {"300", "gets 300 (in the prompt)"},
                                        {"[]", "the prompt is empty"}})
    EXPECT_THAT(run_to_end(command("generate", {"--prompt", prompt})), exits(2, message));

  folder_.write("line", "7 256 299 7\n");
  folder_.write("flat.npy", npy_bytes({.count = 4, .floats = {7, 256, 299, 7}}));
  for (const char* file : {"line", "flat.npy"})
    EXPECT_NEAR(predicted({file}).at("loss"), std::log(std::exp(2) + 299) - 2, 1e-5) << file;
}

TEST_F(Bigrams, ScoreEachByteOfATextButTheFirst) {
  write_cycle("ab");
  std::string text;
  while (text.size() < 3000) text += "ab";
  folder_.write("text", text + "zzz");
  const double loss = (2999 * hit_loss_ + miss_loss_ + 2 * std::log(256)) / 3002;  // nothing follows a z
  const nlohmann::json scores = predicted({"text"});
  EXPECT_EQ(scores.at("scored_tokens"), 3002);
  EXPECT_NEAR(scores.at("loss"), loss, 1e-5);
  EXPECT_NEAR(scores.at("perplexity"), std::exp(loss), 1e-3);
  EXPECT_EQ(scores.at("accuracy"), 2999.0 / 3002);

  folder_.write("short", "abb");
  EXPECT_THAT(run_to_end(command("predict", {"short"})).out,
              testing::HasSubstr("for each of 2 bytes\nPerplexity: 96.5"));
  EXPECT_NEAR(predicted({"short", "--out", "p.npy"}).at("loss"), (hit_loss_ + miss_loss_) / 2, 1e-5);
  folder_.write("one", "a");
  EXPECT_THAT(run_to_end(command("predict", {"one"})), exits(2, "only one token"));
  folder_.write("digits", "97 98 97");
  EXPECT_EQ(predicted({"digits"}).at("scored_tokens"), 2);
  EXPECT_EQ(predicted({"digits", "--text"}).at("scored_tokens"), 7);
}

TEST_F(Bigrams, GiveTheirLogitsOrALayersOutputs) {
  write_cycle("ab");
  folder_.write("text", "ba");
  for (const Words& options : {Words{"text", "--logits"}, Words{"text", "--layer", "embed1"}}) {
    const nlohmann::json answer = predicted(options);
    EXPECT_EQ(answer.at("shape"), (nlohmann::json{256, 20}));
    std::vector<float> logits(std::size_t{256} * 20);
    logits['a' * 20] = logits['b' * 20 + 1] = 2;
    EXPECT_EQ(answer.at("predictions").at(0).at("outputs"), logits);
  }
  EXPECT_THAT(run_to_end(command("predict", {"text", "--logits"})).out,
              testing::StartsWith("sample,position,logit_0,"));
  EXPECT_THAT(run_to_end(command("predict", {"text", "--layer", "conv1"})),
              exits(2, "no layer \"conv1\", but embed1, relu1"));
  EXPECT_THAT(run_to_end(command("predict", {"text", "--logits", "--out", "a.png"})), exits(2, ".csv or .npy"));
}

}  // namespace
}  // namespace burro::test
