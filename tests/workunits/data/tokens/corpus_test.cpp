#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "support/errors.h"
#include "support/sha256.h"
#include "tests/harness/matchers.h"
#include "tests/harness/token_bytes.h"
#include "tests/workunits/data/data_folder.h"
#include "workunits/data/formats/npy.h"

namespace burro::test {
namespace {

using testing::ElementsAre;

class TokenFiles : public testing::Test {
 protected:
  [[nodiscard]] DataSet load(Json data) const {
    data.emplace("tokens", "t");
    data.emplace("context", 3);
    return DataSet::load(data, {.are_labels = true, .takes_tokens = true, .keeps_positions = true},
                         [&](const std::string& name) { return folder_ / name; });
  }

  void expect_refusal(const std::string& bytes, const Json& data, const std::string& message) const {
    folder_.write("t", bytes);
    EXPECT_THAT([&] { static_cast<void>(load(data)); }, fails_with<InputError>(message));
  }

  TemporaryFolder folder_;
};

TEST_F(TokenFiles, EveryFormatGivesTheSameSamplesAndDigest) {
  const std::vector<std::int64_t> tokens{5, 30000, 7, 300, 9, 10, 11, 12};
  const Json shard{{"tokens", 8}, {"digest", sha256("\2" + bare_tokens(tokens, 2))}};
  for (const auto& [bytes, type] : std::vector<std::pair<std::string, Json>>{{npy_tokens(tokens, 2), {}},
                                                                             {npy_tokens(tokens, 8), {}},
                                                                             {gzipped(npy_tokens(tokens, 4)), {}},
                                                                             {llmc_shard(tokens, 2), {}},
                                                                             {llmc_shard(tokens, 4), "uint16"},
                                                                             {bare_tokens(tokens, 2), "UINT16"},
                                                                             {bare_tokens(tokens, 4), "int32"}}) {
    folder_.write("t", bytes);
    const DataSet set = load({{"token_type", type}});
    EXPECT_THAT(values_of(set.train.x), ElementsAre(5, 30000, 7, 300, 9, 10));
    EXPECT_THAT(values_of(set.train.y.value()), ElementsAre(30000, 7, 300, 9, 10, 11));
    EXPECT_EQ(set.highest_token.number, 30000U);
    EXPECT_EQ(set.canonical(), (Json{{"tokens", Json::array({shard})}, {"context", 3}}));
  }
}

TEST_F(TokenFiles, SamplesRunAcrossTheEndsOfShards) {
  std::mt19937 random;
  std::vector<float> all;
  for (int shard = 0; shard < 30; ++shard) {
    std::vector<std::int64_t> tokens(1 + random() % 9);
    for (std::int64_t& token : tokens) all.push_back(static_cast<float>(token = random() % (1 << 18)));
    folder_.write(fmt::format("s{}", shard), shard % 2 == 0 ? llmc_shard(tokens, 4) : npy_tokens(tokens, 8));
  }
  const Samples labels = load({{"tokens", "s*"}, {"context", 7}}).train.y.value();
  ASSERT_EQ(labels.count, (all.size() - 1) / 7);
  std::vector<std::byte> batch;
  for (std::uint64_t sample = 0; sample < labels.count; ++sample) labels.append_sample(sample, batch);
  EXPECT_TRUE(std::ranges::equal(batch, std::as_bytes(std::span{all}.subspan(1, 7 * labels.count))));
}

TEST_F(TokenFiles, AFileThatWouldBeMisreadIsRefused) {
  std::vector<std::int64_t> wide(100, 50000);
  wide[7] = 128000;
  const Json none = Json::object();
  expect_refusal("", none, "t: the file is empty");
  expect_refusal(bare_tokens(wide, 4), none, R"(Name the type of bare tokens, as in "token_type")");
  expect_refusal(bare_tokens(wide, 4), {{"token_type", "uint16"}}, "the tokens seem wider");
  expect_refusal(bare_tokens(wide, 8), {{"token_type", "uint32"}}, "the tokens seem wider");
  expect_refusal(bare_tokens(wide, 2), {{"token_type", "uint32"}}, "at position 1, is not a whole number");
  expect_refusal(bare_tokens(wide, 2) + "x", {{"token_type", "uint16"}}, "201 bytes make no whole number of tokens");
  expect_refusal(std::string(200, 'a'), {{"token_type", "uint16"}}, "this is a text");
  expect_refusal(llmc_shard(wide, 4).substr(0, 1100), none, "gives 100 tokens, but the file is too short");
  expect_refusal(npy_tokens({1, 2, -100, 4}, 2), none, "the token -100, at position 3,");
  expect_refusal(npy_tokens({1, 2, 3}, 2), none, R"(there are 3 tokens, but a "context" of 3 needs at least 4)");
  expect_refusal(npy_bytes({.count = 2, .extents = {2}, .bytes = {1, 2, 3, 4}}), none, "the array has several rows");
  expect_refusal(npy_tokens(wide, 4), {{"y", "t"}}, R"("y" cannot go with "tokens")");
  folder_.write("copy", llmc_shard(wide, 4));
  expect_refusal(npy_tokens(wide, 4), {{"holdout_tokens", "copy"}},
                 "copy is held out, but its tokens are trained on, as t");
}

TEST_F(TokenFiles, AStatedShardMayBeMissingButNotOther) {
  folder_.write("t", npy_tokens({1, 2, 3, 4}, 2));
  const DataSet whole = load(Json::object());
  const Json stated{{"tokens", Json::array({whole.train.x.corpus->shards().front().stated()})}};
  expect_refusal(npy_tokens({1, 2, 4, 3}, 2), stated, "t does not hold the tokens that the unit states");
  std::filesystem::remove(folder_ / "t");
  const DataSet outline = load(stated);
  EXPECT_EQ(outline.canonical(), whole.canonical());
  EXPECT_THAT([&] { values_of(outline.train.x); }, fails_with<InputError>("the run reads t, which is missing"));
}

}  // namespace
}  // namespace burro::test
