// Texts, tokens, and labels for each position.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "support/sha256.h"
#include "tests/harness/matchers.h"
#include "tests/workunits/data/data_folder.h"
#include "workunits/data/formats/npy.h"

namespace burro::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr DataNeeds kLanguageModel{.are_labels = true, .takes_tokens = true, .keeps_positions = true};
constexpr DataNeeds kSegmenter{.are_labels = true, .keeps_positions = true};

class SequenceData : public testing::Test {
 protected:
  void write(const std::string& name, std::uint64_t count, Extents extents, std::vector<float> values) const {
    folder_.write(name, npy_bytes({.count = count, .extents = std::move(extents), .floats = std::move(values)}));
  }

  [[nodiscard]] DataSet load_text(Json keys, const DataNeeds& needs = kLanguageModel) const {
    keys["text"] = "t";
    return DataSet::load(keys, needs, [&](const std::string& name) { return folder_ / name; });
  }

  DataFolder folder_;
};

TEST_F(SequenceData, ATextIsCutIntoSamplesThatShareTheirEnds) {
  for (const std::string& stored : {std::string{"abcdefgh"}, gzipped("abcdefgh")}) {
    folder_.write("t", stored);
    const DataSet set = load_text({{"context", 3}});
    EXPECT_THAT(values_of(set.train.x), ElementsAre('a', 'b', 'c', 'd', 'e', 'f'));
    EXPECT_THAT(values_of(set.train.y.value()), ElementsAre('b', 'c', 'd', 'e', 'f', 'g'));
    EXPECT_EQ(set.train.x.count, 2U);
    EXPECT_EQ(set.highest_label.place, "t, byte 7");
    EXPECT_EQ(set.canonical(), (Json{{"text", sha256("abcdefgh")}, {"context", 3}}));
  }
}

TEST_F(SequenceData, ATextThatCannotBeUsedIsToldWhy) {
  folder_.write("t", "abcdefgh");
  EXPECT_EQ(load_text({{"context", 7}}).train.x.count, 1U);
  for (const auto& entry : std::vector<std::pair<Json, std::string>>{
           {{{"context", 8}}, R"(t: the text has 8 bytes, but a "context" of 8 needs at least 9)"},
           {{{"context", 4}, {"holdout", "0.1"}}, R"(with a "holdout" needs at least 9)"},
           {Json::object(), R"(needs a "context")"},
           {{{"context", 2}, {"y", "t"}}, R"("y" cannot go with "text")"}}) {
    EXPECT_THAT([&] { static_cast<void>(load_text(entry.first)); }, fails_with<InputError>(entry.second));
  }
  EXPECT_THAT(
      [&] {
        static_cast<void>(load_text({{"context", 2}}, kSegmenter));
      },
      fails_with<InputError>("begins with an embedding"));
}

TEST_F(SequenceData, ATextIsLearntInUtf8AndNothingElseIsTakenForOne) {
  using namespace std::string_literals;
  const Json plain{{"text", sha256("caf\u00e9")}, {"context", 2}};
  folder_.write("t", "caf\xe9");
  EXPECT_EQ(load_text({{"context", 2}, {"encoding", "latin-1"}}).canonical(), plain);
  folder_.write("t",
                "\xff\xfe"
                "c\0a\0f\0\xe9\0"s);
  EXPECT_EQ(load_text({{"context", 2}}).canonical(), plain);
  for (const auto& entry : std::vector<std::pair<std::string, std::string>>{{"PK\x03\x04 and so on", "a zip archive"},
                                                                            {"\xfd"
                                                                             "7zXZ and so on",
                                                                             "unxz"},
                                                                            {"a\0b\0c\0"s, "such as tokens"}}) {
    folder_.write("t", entry.first);
    EXPECT_THAT([&] { static_cast<void>(load_text({{"context", 2}})); }, fails_with<InputError>(entry.second));
    EXPECT_EQ(load_text({{"context", 2}, {"encoding", "bytes"}}).canonical().at("text"), sha256(entry.first));
  }
}

TEST_F(SequenceData, TokensAreTheSameInAnyTypeOfFile) {
  write("x", 2, {3}, {0, 200, 7, 1, 1, 2});
  write("y", 2, {3}, {1, 0, 0, 0, 1, 0});
  const DataSet set = folder_.load(kLanguageModel, "'y': 'y'");
  EXPECT_EQ(set.train.x.shape, (Shape{1, 1, 3}));
  EXPECT_THAT(values_of(set.train.x), ElementsAre(0, 200, 7, 1, 1, 2));
  EXPECT_TRUE(set.labels_positions());
  folder_.write("x", npy_bytes({.count = 2, .extents = {3}, .bytes = {0, 200, 7, 1, 1, 2}}));
  EXPECT_EQ(folder_.load(kLanguageModel, "'y': 'y'").canonical(), set.canonical());
  folder_.write("x", "0;200;7\r\n1;1;2\r\n");
  EXPECT_EQ(folder_.load(kLanguageModel, "'y': 'y'").canonical(), set.canonical());

  EXPECT_THAT(folder_.refusal(kLanguageModel, "'y': 'y', 'standardize': true"),
              HasSubstr("cannot go with an embedding"));
  write("x", 2, {3}, {0, 1, 2, 3, 0.5, 1});
  EXPECT_THAT(folder_.refusal(kLanguageModel, "'y': 'y'"),
              HasSubstr("x, record 2: the token 0.5, at position 2, is not a whole"));
}

TEST_F(SequenceData, RowsOfLabelsAreOneHotOnlyIfAllOfThemAre) {
  write("x", 2, {2, 2}, std::vector<float>(8));
  write("y", 2, {4}, {0, 0, 1, 0, 0, 1, 0, 0});
  EXPECT_THAT(values_of(folder_.load(kSegmenter, "'y': 'y'").train.y.value()), ElementsAre(2, 1));
  write("y", 2, {4}, {0, 0, 1, 0, 0, 1, 1, 0});
  EXPECT_EQ(folder_.load(kSegmenter, "'y': 'y'").train.y.value().shape, (Shape{1, 2, 2}));
  EXPECT_THAT(folder_.refusal(kLabels, "'y': 'y'"), HasSubstr("nor a single 1 among zeros"));
}

TEST_F(SequenceData, LabelMapsOfTheTestSetMustBeLikeThoseOfTraining) {
  write("x", 1, {2, 2}, std::vector<float>(4));
  write("y", 1, {1, 2, 2}, {0, 300, 1, 0});
  write("other", 1, {1, 4}, {0, 0, 0, 0});
  EXPECT_EQ(folder_.load(kSegmenter, "'y': 'y'").classes(), 301U);
  EXPECT_THAT(folder_.refusal(kSegmenter, "'y': 'y', 'test_x': 'x', 'test_y': 'other'"),
              HasSubstr("other: the test samples are 1x1x4, but those of y are 1x2x2"));
}

}  // namespace
}  // namespace burro::test
