// Tables with words, gaps and likely slips. What Burro makes of one is compared with the same table, encoded in the
// test.
#include <fmt/ranges.h>

#include <numeric>

#include "support/gzip.h"
#include "tests/harness/property.h"
#include "tests/workunits/data/csv_fixture.h"
#include "workunits/data/formats/npy.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

using Tables = CsvTest;

TEST_F(Tables, WordsBecomeOneHotAndGapsTakeTheMedianAndAFlag) {
  const std::string by_hand =
      canonical_of("a,b,c,d,e,f,label\n0,0,1,1,0,7,0\n0,1,0,3,1,8,1\n1,0,0,5,0,9,0\n1,0,0,3,1,6,1\n");
  for (const char* gap : {"", "NA", "n/a", "NaN", "nan", "NULL", "?", "\"\""}) {
    EXPECT_EQ(canonical_of(fmt::format("port,age,n,label\nS,1,7,0\nC,{0},8,1\n{0},5,9,0\n?,{0},6,1\n", gap)), by_hand)
        << gap;
  }
  EXPECT_THAT(logged, AllOf(HasSubstr(R"(3 in column 1 ("port"))"), HasSubstr(R"(flag: 3 in column 2 ("age"))")));
}

// Appends a cell to each line, and the inputs that it should become to each row of `encoded`.
void add_random_column(std::vector<std::string>& lines, std::vector<std::vector<float>>& encoded) {
  const std::size_t rows = lines.size();
  const bool has_words = pick(0, 1) == 1;
  std::vector<std::uint64_t> draws{pick(1, 3)};  // 0 is a gap
  while (draws.size() < rows) draws.push_back(pick(0, 3));
  std::vector<std::uint64_t> known = draws;
  std::erase(known, 0);
  std::sort(known.begin(), known.end());
  for (std::size_t row = 0; row < rows; ++row) {
    lines[row] += (draws[row] == 0 ? "NA" : fmt::format("{}{}", has_words ? "w" : "", draws[row])) + ",";
    const std::uint64_t twice =
        draws[row] != 0 ? 2 * draws[row] : known[known.size() / 2] + known[(known.size() - 1) / 2];
    if (!has_words) encoded[row].push_back(static_cast<float>(twice) / 2);
    for (const std::uint64_t draw : std::set(draws.begin(), draws.end())) {
      if (has_words || draw == 0) encoded[row].push_back(draws[row] == draw ? 1 : 0);
    }
  }
}

TEST_F(Tables, AnyTableEqualsItsEncodingByHand) {
  check_property(100, [&] {
    const std::size_t rows = pick(3, 9);
    std::vector<std::string> lines(rows);
    std::vector<std::vector<float>> encoded(rows);
    std::string header;
    for (std::uint64_t column = pick(1, 4); column > 0; --column) {
      header += fmt::format("c{},", column);
      add_random_column(lines, encoded);
    }
    folder.write("x", fmt::format("{}label\n{}0\n", header, fmt::join(lines, "1\n")));
    std::vector<float> expected;
    for (const std::vector<float>& row : encoded) expected.insert(expected.end(), row.begin(), row.end());
    EXPECT_EQ(values_of(folder.load(kLabels).train.x), expected) << folder.read("x");
  });
}

TEST_F(Tables, NumbersCanBeCategoriesAndKeepTheirSpelling) {
  folder.write("x", "zip,label\n007,0\n7,1\n1e1,0\nx,1\n");
  const DataSet set = folder.load(kLabels, "'categories': 'ZIP'");
  EXPECT_THAT(set.columns.value().inputs.at(0).categories, ElementsAre("007", "1e1", "7", "x"));
  EXPECT_THAT(folder.refusal(kLabels), HasSubstr("row 5: column 1 ('zip') holds 'x', which is not a number"));
  EXPECT_THAT(folder.refusal(kLabels, "'categories': 'zap'"), HasSubstr("'categories': x has no column 'zap'"));
}

TEST_F(Tables, RowsWithoutALabelAreLeftOutAsIfTheyWereNotThere) {
  const std::string clean = canonical_of("a,w,label\n1,u,0\n,v,1\n3,v,1\n");
  EXPECT_EQ(canonical_of("a,w,label\n1,u,0\n90,rare,NA\n,v,1\n80,u,\n3,v,1\n"), clean);
  EXPECT_THAT(logged, HasSubstr("2 of 5 rows lack their label, and are left out; the first is row 3"));
  folder.write("y", "label\n0\n?\n1\n1\n");
  EXPECT_EQ(canonical_of("a,w\n1,u\n90,rare\n,v\n3,v\n", "'y': 'y'"), clean);

  EXPECT_THAT(canonical_of("a,label\n1,EU\n2,NA\n3,\n4,NA\n", "'label_names': true"),
              HasSubstr("'class_names':['EU','NA']"));
  folder.write("x", "a,s,t\n1,2,3\n4,?,6\n7,8,\n");
  EXPECT_THAT(values_of(*folder.load(kTargets, "'label': ['s', 't']").train.y), ElementsAre(2, 3));
  EXPECT_THAT(refusal_of("a,label\n1,\n2,\n"), HasSubstr("every row lacks its label"));
}

TEST_F(Tables, ATestSetFollowsTheTrainingSetsCategoriesAndMedians) {
  folder.write("x", "w,a,b,label\nu,1,1,0\nv,,2,1\nv,5,9,1\n");
  folder.write("t", "label,b,a,w\n0,,,v\n1,4,2,new\n");
  EXPECT_THAT(values_of(folder.load(kLabels, "'test_x': 't'").test.value().x),
              ElementsAre(0, 1, 3, 1, 2, 0, 0, 2, 0, 4));
  EXPECT_THAT(logged, AllOf(HasSubstr(R"(t, row 3: column 4 ("w") holds "new", which training never saw)"),
                            HasSubstr(R"(t, row 2: column 2 ("b") is missing)")));
}

TEST_F(Tables, AnotherTableCanFollowTheColumnsOfAnEarlierRun) {
  folder.write("x", "w,a,label\nu,1,0\nv,,1\nw,5,1\n");
  folder.write("columns.json", folder.load(kLabels).columns.value().json_text());
  folder.write("x", "A,note,W,label\n,x,w,0\n9,y,w,1\n");
  EXPECT_THAT(values_of(folder.load(kLabels, "'columns': '.'").train.x), ElementsAre(0, 0, 1, 3, 1, 0, 0, 1, 9, 0));
  folder.write("columns.json", R"({"burro_format": 1, "width": 2, "targets": [], "inputs": [{"number": 3}]})");
  EXPECT_THAT(folder.refusal(kLabels, "'columns': 'columns.json'"),
              HasSubstr("columns.json: a column's number is past"));
}

TEST_F(Tables, NamesAndIdsAreRefusedTogetherWithALineThatMendsThem) {
  std::string text = "Row No,Full \"Name\",note,ticket,sex,label\n";
  for (int i = 1; i <= 30; ++i)
    text += fmt::format("{0},n{0},x,{1}{0},{2},{3}\n", i, i % 2 == 0 ? "T" : "", i % 3 == 0 ? "f" : "m", i % 2);
  EXPECT_THAT(refusal_of(text, "'ignore': 3"),
              testing::EndsWith(R"('ignore': ['Row No', 'Full \'Name\'', 'note', 'ticket'])"));
  EXPECT_EQ(refusal_of(text, R"('ignore': ['Row No', 'Full \'Name\'', 'note', 'ticket'])"), "");
  EXPECT_EQ(refusal_of(text, "'categories': [2, 4]"), "");
  EXPECT_THAT(logged, HasSubstr(R"(column 1 ("Row No") is read as an input)"));
}

TEST_F(Tables, LabelsCanBeNames) {
  const std::string text = "a,label\n1,-1\n2,+1\n3,-1\n4,NA\n5,+1\n";
  EXPECT_THAT(refusal_of(text), HasSubstr("'label_names': true"));
  EXPECT_THAT(canonical_of(text, "'label_names': true"), HasSubstr("'class_names':['+1','-1']"));
  EXPECT_EQ(canonical_of(text, "'categories': 'label'"), canonical_of(text, "'label_names': true"));
  folder.write("y", npy_bytes({.count = 2, .floats = {-1, 1}}));
  EXPECT_THAT(canonical_of("5\n6\n", "'y': 'y', 'label_names': true"), HasSubstr("'class_names':['-1','1']"));
}

TEST_F(Tables, UnicodeFormsAreOneCategoryAndOneClass) {
  const std::string text = "w,label\ncaf\u00e9,\u00e9\ncafe\u0301,e\u0301\ncaf\u00e9,\u00e9\ntea,e\u0301\n";
  folder.write("x", text);
  const DataSet set = folder.load(kLabels);
  EXPECT_THAT(set.class_names, ElementsAre("\u00e9"));
  EXPECT_THAT(set.columns.value().inputs.at(0).categories, ElementsAre("caf\u00e9", "tea"));
}

TEST_F(Tables, ProbabilitiesMayBeTwoWordsOrAMaskOfBytes) {
  constexpr DataNeeds kProbabilities{.are_probabilities = true};
  folder.write("x", "a,label\n1,yes\n2,no\n3,yes\n4,no\n");
  EXPECT_THAT(values_of(*folder.load(kProbabilities).train.y), ElementsAre(1, 0, 1, 0));
  folder.write("x", "a,label\n1,0\n2,2\n");
  EXPECT_THAT(folder.refusal(kProbabilities), HasSubstr("from 0 to 1, but sample 2 of 'y' has 2"));
  folder.write("y", npy_bytes({.count = 2, .extents = {1, 2}, .bytes = {0, 1, 1, 0}}));
  EXPECT_THAT(values_of(*folder.load(kProbabilities, "'y': 'y'").train.y), ElementsAre(0, 1, 1, 0));
}

TEST_F(Tables, ACellsTextComesThroughWhole) {
  folder.write("x", "part;label\r\n12\" pipe;0\r\n\"two\r\nlines\";1\r\n\"a \"\"b\"\"\";0\r\n12\" pipe;1\r\n");
  EXPECT_THAT(folder.load(kLabels).columns.value().inputs.at(0).categories,
              ElementsAre("12\" pipe", "a \"b\"", "two\r\nlines"));
}

TEST_F(Tables, EverySeparatorWorksBesideWords) {
  const std::string clean = canonical_of("p,0.5,1,cp\nq,0.25,2,im\nr,1,3,cp\ns,2,4,im\n", "'ignore': 1, 'label': 4");
  EXPECT_EQ(canonical_of("p  0.5 1 cp\nq 0.25 2 im\nr    1 3 cp\ns    2 4 im\n", "'ignore': 1, 'label': 4"), clean);
  EXPECT_EQ(canonical_of("p\";0.5;1;cp\nq;0.25;2;im\nr;1;3;cp\ns;2;4;im\n", "'ignore': 1, 'label': 4"), clean);
  const std::string tildes = "p~0.5~1~cp\nq~0.25~2~im\nr~1~3~cp\ns~2~4~im\n";
  EXPECT_THAT(refusal_of(tildes, "'ignore': 1, 'label': 4"), HasSubstr("name their 'separator'"));
  EXPECT_EQ(canonical_of(tildes, "'ignore': 1, 'label': 4, 'separator': '~'"), clean);
}

TEST_F(Tables, WhatCouldBeReadInTwoWaysIsRefused) {
  const std::string words = "size,colour,kind\nbig,red,a\nsmall,red,b\nbig,blue,a\n";
  EXPECT_THAT(refusal_of(words, "'label': 3"), HasSubstr("may be headings or a sample"));
  EXPECT_EQ(canonical_of(words, "'label': 3, 'header': true"), canonical_of(words, "'label': 'kind'"));
  EXPECT_THAT(refusal_of("?,big,a\n1,small,b\n2,big,a\n3,small,b\n", "'label': 3"),
              HasSubstr("may be headings or a sample"));
  EXPECT_THAT(refusal_of("label,a,b\n0,1,2\n1,3\n0,4,5\n"), HasSubstr("row 3: column 3 ('b') is absent"));
  EXPECT_THAT(refusal_of("0,1,2,3,4\n1,5,,7,8\n", "'label': 1, 'shape': [2, 2], 'header': false"),
              HasSubstr("column 3 is empty"));
  EXPECT_THAT(refusal_of(burro::gzipped("1" + std::string(3 << 20, ';'))),
              HasSubstr("row 1: there are more than 1048576 columns"));
}

TEST(Holdouts, StratifyToWithinOneSampleAndFoldsTakeEachSampleOnce) {
  check_property(200, [] {
    std::vector<float> labels(pick(5, 80));
    for (float& label : labels) label = static_cast<float>(std::min(pick(0, 3), pick(0, 3)));
    const auto expect_proportions = [&](const Holdout& holdout, double share) {
      const Partition partition = holdout.draw(labels.size(), labels, 7);
      EXPECT_EQ(partition.held_out.size(), holdout.count_of(labels.size()));
      EXPECT_EQ(partition.held_out.size() + partition.training.size(), labels.size());
      for (const float label : std::set(labels.begin(), labels.end())) {
        const auto held = std::count_if(partition.held_out.begin(), partition.held_out.end(),
                                        [&](auto i) { return labels[i] == label; });
        EXPECT_LT(std::abs(static_cast<double>(held) -
                           share * static_cast<double>(std::count(labels.begin(), labels.end(), label))),
                  1);
      }
      return partition.held_out;
    };
    const Holdout part{.share = static_cast<float>(pick(1, 99)) / 100, .stratifies = true};
    expect_proportions(part, static_cast<double>(part.count_of(labels.size())) / static_cast<double>(labels.size()));
    std::vector<std::uint32_t> all;
    for (Holdout fold{.folds = pick_small(2, 5), .fold = 1, .stratifies = true}; fold.fold <= fold.folds; ++fold.fold) {
      for (const std::uint32_t sample : expect_proportions(fold, 1.0 / fold.folds)) all.push_back(sample);
    }
    std::vector<std::uint32_t> each_once(labels.size());
    std::iota(each_once.begin(), each_once.end(), 0);
    EXPECT_THAT(all, testing::UnorderedElementsAreArray(each_once));
  });
}

}  // namespace
}  // namespace burro::test
