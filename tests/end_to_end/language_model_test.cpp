// A language model, from a text to `burro generate`.
#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/harness/test_device.h"
#include "tests/harness/token_bytes.h"
#include "tests/harness/training_fixture.h"
#include "workunits/data/formats/safetensors.h"

namespace burro::test {
namespace {

using nlohmann::json;

class LanguageModel : public TrainingProgramTest {
 protected:
  // What follows an "a" depends on the byte before it, so only attention can learn it.
  LanguageModel() {
    std::string text;
    while (text.size() < 2000) text += "1ax 2ay 3az ";
    folder_.write("text", text);
    write_text_unit(30);
  }

  void write_text_unit(unsigned epochs, const std::string& changes = "") const {
    write_training_unit(epochs,
                        "'data': {'x': null, 'y': null, 'test_x': null, 'test_y': null, 'text': 'text', 'context': 10, "
                        "'holdout': 0.1}, 'optimizer': {'name': 'adamw', 'rate': 0.01, 'clip': 1}, 'schedule': null, "
                        "'net': 'embed16-pos-res(ln-attn2{causal})-res(ln-32c1-gelu-16c1)-ln-128c1'" +
                            changes);
  }

  [[nodiscard]] std::string generate(Words options, const std::string& device = "cpu") const {
    options.insert(options.begin(), {"generate", "out", "--device", device});
    return answer_of(options);
  }
};

TEST_F(LanguageModel, LearnsFromShardsOfTokensWhatItLearnsFromTheirText) {
  const std::string text = folder_.read("text");
  const auto tokens = [&](std::size_t first, std::size_t count) {
    const std::string part = text.substr(first, count);
    return std::vector<std::int64_t>(part.begin(), part.end());
  };
  folder_.write("shard1", llmc_shard(tokens(0, 777), 2));
  folder_.write("shard2", npy_tokens(tokens(777, 1024), 8));
  folder_.write("held", bare_tokens(tokens(1800, 999), 2));
  folder_.write("start", text.substr(0, 1801));
  folder_.write("end", text.substr(1800));
  const auto outcome = [&](const std::string& data) {
    write_text_unit(2);
    json unit = json::parse(folder_.read("unit.json"));
    unit.at("data").merge_patch(json::parse(data));
    folder_.write("unit.json", unit.dump());
    return json::parse(unbroken_outputs("cpu").at(0)).at("epochs");
  };
  const json of_text = outcome("{}");
  EXPECT_EQ(outcome(R"({"text": "start", "holdout": null, "holdout_text": "end"})"), of_text);
  EXPECT_EQ(
      outcome(
          R"({"text": null, "holdout": null, "tokens": "shard*", "holdout_tokens": "held", "token_type": "uint16"})"),
      of_text);
  answer_of({"run", "unit.json", "--out", "out", "--device", "cpu"});
  answer_of({"check", "out"});
  EXPECT_THAT(generate({"--prompt", "49 97", "--length", "2"}), testing::MatchesRegex("49 97 [0-9]+ [0-9]+\n"));
  EXPECT_EQ(json::parse(answer_of({"predict", "out", "shard1", "--device", "cpu", "--json"})).at("scored_tokens"), 776);
}

TEST_F(LanguageModel, HashesAShardAgainOnlyWhenItHasChanged) {
  std::vector<std::int64_t> tokens(1 << 19, 1);
  folder_.write("shard", llmc_shard(tokens, 2));
  folder_.write("unit.json",
                R"({"kind": "train", "data": {"tokens": "shard", "context": 4}, "net": "embed4-4c1", "steps": 1})");
  environment_.push_back("XDG_CACHE_HOME=" + (folder_ / "cache").string());
  EXPECT_THAT(run_to_end(burro_run("host")), exits(0, "Hashing shard"));
  const Outcome again = run_to_end(burro_run("host"));
  EXPECT_THAT(again, exits(0));
  EXPECT_THAT(again.err, testing::Not(testing::HasSubstr("Hashing")));

  const auto written = last_write_time(folder_ / "shard");
  tokens.back() = 2;
  folder_.write("shard", llmc_shard(tokens, 2));
  last_write_time(folder_ / "shard", written);
  EXPECT_THAT(run_to_end(burro_run("host")), exits(2, "Hashing shard"));
}

TEST_F(LanguageModel, LearnsATextAndWritesOnPastItsContext) {
  const json result = json::parse(run_to_end(burro_run("cpu", {"--json"})).out);
  EXPECT_GT(result.at("epochs").back().at("holdout_accuracy"), 0.95);
  answer_of({"check", "out"});

  EXPECT_EQ(generate({"--prompt", "2a", "--length", "21", "--temperature", "0"}), "2ay 3az 1ax 2ay 3az 1ax");
  EXPECT_EQ(
      json::parse(generate({"--prompt", "ignored words, 1ax 2ay 3a", "--length", "3", "--temperature", "0", "--json"}))
          .at("text"),
      "z 1");
  const Words wild{"--prompt", "1", "--length", "40", "--temperature", "4"};
  EXPECT_EQ(generate(wild), generate(wild, "host"));
  EXPECT_EQ(generate(wild).size(), 41U);
  EXPECT_NE(generate(wild), generate({"--prompt", "1", "--length", "40", "--temperature", "4", "--seed", "1"}));
}

TEST_F(LanguageModel, HoldsOutTheEndOfItsText) {
  folder_.write("text", std::string(901, 'a') + std::string(100, 'b'));
  write_text_unit(5);
  const json last = json::parse(run_to_end(burro_run("cpu", {"--json"})).out).at("epochs").back();
  EXPECT_EQ(last.at("accuracy"), 1);
  EXPECT_EQ(last.at("holdout_accuracy"), 0);
}

TEST_F(LanguageModel, StartsFromAnotherAndKeepsWhatIsFrozen) {
  write_text_unit(1);
  answer_of({"run", "unit.json", "--out", "first", "--device", "cpu"});
  write_text_unit(1, ", 'init': 'first/model.safetensors', 'freeze': ['embed1', 'attn1', 'ln3']");
  ASSERT_THAT(run_to_end(burro_run("cpu")), exits(0));
  const ModelFile first = read_safetensors(folder_ / "first/model.safetensors");
  for (const auto& [name, tensor] : read_safetensors(folder_ / "out/model.safetensors").tensors) {
    const bool is_frozen = name.starts_with("embed1") || name.starts_with("attn1") || name.starts_with("ln3");
    EXPECT_EQ(tensor.values == first.tensors.at(name).values, is_frozen) << name;
  }
}

TEST_F(LanguageModel, IsShownWithItsBranchesAndItsWork) {
  const json layers = json::parse(answer_of({"show", "unit.json", "--json"})).at("layers");
  EXPECT_EQ(layers.at(3).at("multiply_adds"), 10 * 4 * 16 * 16 + 55 * 2 * 16);
  EXPECT_TRUE(layers.at(3).at("takes").is_null());
  EXPECT_EQ(layers.at(4).at("takes"), (json{"pos1", "attn1"}));
  EXPECT_THAT(answer_of({"show", "unit.json"}), testing::ContainsRegex("add1 +add +pos1, attn1 +16x1x10"));
}

TEST_F(LanguageModel, ThatCannotWorkIsToldWhereAndWhy) {
  for (const auto& [net, message] : std::vector<std::pair<std::string, std::string>>{
           {"embed8{tokens=100}-256c1",
            "layer 1, embed1 (embed8{tokens=100}), has the tokens 0 to 99, but gets 122 (text, byte 11)"},
           {"embed8-100c1", "the label 122 (text, byte 11) needs 123 channels; end the net with 256c1"},
           {"embed8-256n", "which gives 256, but a sample has labels for 1x10 positions"},
           {"256c1", "needs a net that begins with an embedding"}}) {
    write_text_unit(1, ", 'net': '" + net + "'");
    EXPECT_THAT(run_to_end(burro_run("cpu")), exits(2, message));
  }
  write_text_unit(1, ", 'net': 'embed8{tokens=128}-attn2-256c1'");
  EXPECT_THAT(run_to_end(burro_run("cpu")),
              exits(2, "layer 2, attn1 (attn2), sees the bytes that the net is to predict"));
  write_text_unit(1, ", 'net': 'embed8{tokens=128}-256c1'");
  ASSERT_THAT(run_to_end(burro_run("cpu")), exits(0));
  EXPECT_THAT(run_to_end(burro({"generate", "out", "--prompt", "\u00e9"})), exits(2, "gets 195 (in the prompt)"));
  EXPECT_THAT(run_to_end(burro({"generate", "out", "--temperature", "-1"})), exits(2, "is not a temperature"));
  folder_.write("accents", "\u00e9t\u00e9");
  EXPECT_THAT(run_to_end(burro({"predict", "out", "accents"})), exits(2, "gets 195 (accents"));

  EXPECT_THAT(run_to_end(burro({"generate", "out", "--seed", "18446744073709551616"})),
              exits(2, "is not a whole number"));
  ModelFile forged = read_safetensors(folder_ / "out/model.safetensors");
  forged.metadata["net"] += "-gap";
  std::string bytes;
  write_safetensors(forged, [&](std::string_view part) { bytes += part; });
  folder_.write("forged", bytes);
  EXPECT_THAT(run_to_end(burro({"generate", "forged"})), exits(2, "this is no language model"));

  write_training_unit(1);
  ASSERT_THAT(run_to_end(burro_run("cpu", {"--fresh"})), exits(0));
  EXPECT_THAT(run_to_end(burro({"generate", "out"})), exits(2, "out: this is no language model"));
}

TEST_F(LanguageModel, GivesTheTwinsBytesAndTextOnEveryDeviceAcrossKills) {
  write_text_unit(kEndless);
  const Words devices{test_device_name(), "llvmpipe", "cpu"};
  const auto passes_saved = [&] {
    const Outcome shown = run_to_end(burro({"show", "out/checkpoint", "--json"}));
    return shown.status == 0 ? json::parse(shown.out).at("state").at("batches_and_epoch_ends").get<unsigned>() : 0;
  };
  for (const std::string& device : devices) {
    const unsigned before = passes_saved();
    ChildProcess process{burro_run(device, {"--checkpoint-every", "0"})};
    process.wait_until([&] { return passes_saved() > before; });
    process.send_signal(SIGKILL);
    ASSERT_THAT(process.wait(), exits(-SIGKILL));
  }
  constexpr unsigned kPassesPerEpoch = 12 + 2 + 1;
  write_text_unit(passes_saved() / kPassesPerEpoch + 2);
  EXPECT_THAT(run_to_end(burro_run(test_device_name())), exits(0, "Resuming at"));
  EXPECT_EQ(outputs(), unbroken_outputs());
  const Words options{"--prompt", "1", "--length", "30", "--temperature", "2"};
  for (const std::string& device : devices) EXPECT_EQ(generate(options, device), generate(options, "host")) << device;
}

}  // namespace
}  // namespace burro::test
