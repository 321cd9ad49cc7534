#include <fmt/core.h>
#include <gmock/gmock.h>

#include <array>

#include "support/gzip.h"
#include "tests/harness/property.h"
#include "tests/workunits/data/csv_fixture.h"

namespace burro::test {
namespace {

using testing::HasSubstr;
using Floats = std::vector<float>;

constexpr const char* kClean = "a,b,label\n1.5,-2,dog\n1234,0.25,cat\n3,4.125,dog\n";

std::string utf16(const std::string& ascii) {
  std::string bytes = "\xff\xfe";
  for (const char letter : ascii) bytes += {letter, '\0'};
  return bytes;
}

using Csv = CsvTest;

TEST_F(Csv, WordsAreNumberedInSortedOrder) {
  folder.write("x", kClean);

  const DataSet set = folder.load(kLabels);

  EXPECT_EQ(values_of(set.train.x), (Floats{1.5, -2, 1234, 0.25, 3, 4.125}));
  EXPECT_EQ(values_of(*set.train.y), (Floats{1, 0, 1}));
  EXPECT_THAT(folder.canonical(kLabels), HasSubstr("'class_names':['cat','dog']"));
}

TEST_F(Csv, EveryWayToSaveATableGivesTheSameData) {
  const std::string clean = canonical_of(kClean);
  const std::vector<std::pair<std::string, std::string>> spellings{
      {gzipped(kClean), ""},
      {utf16(kClean), ""},
      {"\ufeffA;B;Class\r\n1,5;-2;dog\r\n1.234;0,25;cat\r\n3;4,125;dog", ""},
      {"sep=;\ra;b;y;\r\r1.5;\u22122;dog;\r;;;\r1,234;.25;cat;\r+3;4.125e0;dog;\r", ""},
      {"\"a\",\"b\nc\",\"target\"\n\"1,5\",\"-2\",\"dog\"\n\"1 234\",\"0,25\",\" cat \"\n3,\"4,125\",dog\n", ""},
      {"Pets, 2024\n,,\n,a,b,label\n0,1.5,-2,dog\n1,1234,0.25,cat\n2,3,4.125,dog\n", ""},
      {",,0,1,label\n,7,1.5,-2,dog\n,3,1234,0.25,cat\n,5,3,4.125,dog\n", ""},
      {"# a b label\n 1.5  -2 dog\n1234 0.25 cat\n3 4.125 dog\n", ""},
      {"dog\t1.5\t-2\ncat\t1234\t0.25\ndog\t3\t4.125\n", "'label': 1"},
      {"1.5, -2, dog\n1234, 0.25, cat\n3, 4.125, dog\n", "'label': '3'"},
      {"400,410,kind\n1.5,-2,dog\n1234,0.25,cat\n3,4.125,dog\n", "'label': 3, 'header': true"},
      {"id|a|Pet  Kind|b|note\nq|1.5|dog|-2|\nr|1234|cat|0.25|a, b\ns|3|dog|4.125\n",
       "'label': 'pet kind', 'ignore': [1, 'NOTE']"},
      {kClean, "'y': 'x', 'label': 3"},
  };
  for (const auto& [text, keys] : spellings) EXPECT_EQ(canonical_of(text, keys), clean) << text;

  for (const char* labels :
       {"dog\ncat\ndog\n", "pet\ndog\ncat\ndog\n", "id,label\n1,dog\n2,cat\n3,dog\n", ",0\n0,dog\n1,cat\n2,dog\n"}) {
    folder.write("y", labels);
    EXPECT_EQ(canonical_of("1.5,-2\n1234,0.25\n3,4.125\n", "'y': 'y'"), clean) << labels;
  }
}

TEST_F(Csv, AnyTableSurvivesAnyDialect) {
  check_property(60, [&] {
    const std::string separator = std::array{",", ", ", ";", "\t", "|", " "}.at(pick(0, 5));
    const std::string line_end = std::array{"\n", "\r\n", "\r", "\n\n"}.at(pick(0, 3));
    const std::string quote = pick(0, 1) == 0 ? "" : "\"";
    const char mark = (separator[0] != ',' || !quote.empty()) && pick(0, 1) == 0 ? ',' : '.';
    const std::uint64_t columns = pick(2, 5);
    std::string text;
    const auto add_row = [&](const auto& cell) {
      for (std::uint64_t i = 0; i < columns; ++i) text += (i == 0 ? "" : separator) + quote + cell() + quote;
      text += line_end;
    };
    if (pick(0, 1) == 0) add_row([] { return "name"; });
    Floats values;
    for (std::uint64_t rows = pick(1, 5); rows > 0; --rows) {
      add_row([&] {
        const std::uint64_t quarters = pick(0, 9999);
        values.push_back(static_cast<float>(quarters) / 4);
        return fmt::format("{}{}{:02}", quarters / 4, mark, quarters % 4 * 25);
      });
    }
    folder.write("x", text);

    const Samples x = folder.load(kTargets).train.x;

    EXPECT_EQ(x.shape.size(), columns) << text;
    EXPECT_EQ(values_of(x), values) << text;
  });
}

TEST_F(Csv, WhatIsWrongOrInDoubtIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "x: the file is empty"},
      {"a,label\n", "no samples below the header"},
      {"a,label\r\n1,0\r\n\r\nabc,1\r\n2,0\r\n", "x, row 4: column 1 ('a') holds 'abc', which is not a number"},
      {"a,label\n1,0\n1e39,1\n", "x, row 3: column 1 ('a') holds '1e39', which is not finite"},
      {"a,label\n1,0\n2\n3,1\n", "x, row 3: column 2 ('label') is absent"},
      {"a,label\n1,0\n2,5,1\n3,1\n4,1\n", "x, row 3: there are 3 cells"},
      {"a,label\n1,0\n2,\"1\n3,1\n", "x, row 3: a quotation mark"},
      {"a;label\n1,234;0\n5;1\n", "x, row 2: '1,234' may have a decimal mark or a thousands separator"},
      {"a;label\n1.234;0\n5;1\n", "x, row 2: '1.234' may have"},
      {"a;label\n1.5;0\n2,5;1\n", "but earlier cells have a decimal point"},
      {"a,label\n1,0\n2,none\n3,none\n4,1\n", "x, row 3: the label 'none' is not a number, but others are"},
      {"a,label\n1,caf\xe9\n", "x, row 2: the label is not in UTF-8"},
      {"label,a\ncat,1\ndog,2\nTotal,3\n", "x, row 4: this looks like a row of totals"},
      {"a,label\n1,5,0\n2,5,1\n", "x, row 1: this may be a header, but the rows below have 3 cells"},
      {"0,1,2\n5,6,1\n7,8,0\n", "may be headings or a sample"},
      {"a,b\n1,0\n", "name their column in 'label', or their file in 'y'; its columns are 'a', 'b'"},
      {"a,y,class\n1,2,0\n", "both column 2 ('y') and column 3 ('class')"},
      {"label\n1\n", "no column is left for the inputs"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(refusal_of(text), HasSubstr(cause)) << text;
  EXPECT_THAT(refusal_of(kClean, "'label': 4"), HasSubstr("there is no column 4"));
  EXPECT_THAT(refusal_of(kClean, "'ignore': 'id'"), HasSubstr("x has no column 'id'"));
  EXPECT_THAT(refusal_of("a,a,b\n1,2,3\n", "'label': 'a'"), HasSubstr("several columns are headed 'a'"));
}

TEST_F(Csv, TestColumnsAreMatchedWithTheTrainingSet) {
  folder.write("x", kClean);
  for (const char* text : {"LABEL;b;a;note\ndog;8;7;new\n", "7,8,dog\n"}) {
    folder.write("t", text);
    const Split test = *folder.load(kLabels, "'test_x': 't', 'label': 3").test;
    EXPECT_EQ(values_of(test.x), (Floats{7, 8}));
    EXPECT_EQ(values_of(*test.y), Floats{1});
  }
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a,b,label\n1,2,cat\n1,2,cow\n", "t, row 3: the label 'cow' is not in the training set"},
      {"a,c,label\n1,2,cat\n", "t: the test set lacks column 'b' of x"},
      {"a,b\n1,2\n", "lacks column 'label' of x, with its labels"},
      {"1,2,3,cat\n", "there are 4 columns, but x has 3"},
  };
  for (const auto& [text, cause] : cases) {
    folder.write("t", text);
    EXPECT_THAT(folder.refusal(kLabels, "'test_x': 't'"), HasSubstr(cause));
  }
}

TEST_F(Csv, SeveralColumnsMayBeTargets) {
  folder.write("x", "a,b,c\n1,2,true\n4,5,FALSE\n");

  const Split split = folder.load(kTargets, "'label': ['c', 'a'], 'scale': 2").train;

  EXPECT_EQ(values_of(split.x), (Floats{4, 10}));
  EXPECT_EQ(values_of(*split.y), (Floats{1, 1, 0, 4}));
  EXPECT_FALSE(folder.load(kTargets).train.y);
}

TEST_F(Csv, UnscaledPixelsAreTakenAsTheyAreWithAHint) {
  folder.write("x", "7,0,0,0,0,255,0,0,0,0,9,0,0,0,0,0,0\n");
  for (const char* keys : {"'label': 1, 'scale': 1", "'label': 1, 'standardize': true"}) {
    static_cast<void>(folder.load(kLabels, keys));
  }
  EXPECT_EQ(logged, "");

  const Samples x = folder.load(kLabels, "'label': 1, 'shape': [4, 4]").train.x;

  EXPECT_EQ(x.shape, (Shape{1, 4, 4}));
  EXPECT_EQ(x.value(4), 255);
  EXPECT_THAT(logged, HasSubstr(R"("scale": "1/255")"));
}

TEST_F(Csv, WhatMayBeASlipIsLogged) {
  canonical_of("id,a,label\n1,5,cat\n2,6,cat\n3,7,cta\n");

  EXPECT_THAT(logged, HasSubstr(R"(column 1 ("id") is read as an input)"));
  EXPECT_THAT(logged, HasSubstr(R"(x, row 4: "cta" is a class of this one sample)"));
}

TEST_F(Csv, AFilePastTheLimitsIsRefusedUnread) {
  folder.write("x", kClean);
  resize_file(folder / "x", std::uint64_t{3} << 30);
  EXPECT_THAT(folder.refusal(kLabels), HasSubstr("a CSV file may hold at most 2 GiB"));

  const std::string member = burro::gzipped(std::string(1 << 20, '\n'));
  std::string bomb;
  for (int i = 0; i < 1000; ++i) bomb += member;
  folder.write("x", bomb);
  EXPECT_THAT(folder.refusal(kLabels), HasSubstr("it unpacks to over 250 times its size"));

  resize_file(folder / "x", 3 * bomb.size());
  EXPECT_THAT(folder.refusal(kLabels), HasSubstr("it unpacks to over the limit of 2 GiB"));
}

}  // namespace
}  // namespace burro::test
