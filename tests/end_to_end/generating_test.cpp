// `generate` on language models whose weights are written by hand, so that each answer is known.
#include <nlohmann/json.hpp>

#include "tests/harness/program_fixture.h"
#include "workunits/data/formats/safetensors.h"

namespace burro::test {
namespace {

class Bigrams : public ProgramTest {
 protected:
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

  [[nodiscard]] Command command(Words options) const {
    options.insert(options.begin(), {"generate", "model", "--device", "host"});
    return burro(options);
  }

  [[nodiscard]] std::string likeliest(const std::string& prompt, Words options) const {
    options.insert(options.end(), {"--prompt", prompt, "--top-k", "1"});
    return run_to_end(command(options)).out;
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
  EXPECT_THAT(run_to_end(command({"--stop", ""})), exits(2, "the stop mark is empty"));
  EXPECT_THAT(run_to_end(command({"--top-p", "90"})), exits(2, "is not a share"));
  EXPECT_THAT(run_to_end(command({"--slide", "21"})), exits(2, "from 1 to its context of 20"));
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
    EXPECT_THAT(run_to_end(command({"--prompt", prompt})), exits(2, message));
}

}  // namespace
}  // namespace burro::test
