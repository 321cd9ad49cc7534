// Cells, headings and files as spreadsheets and other programs save them.
#include <fmt/core.h>

#include <ctime>
#include <numbers>

#include "tests/harness/property.h"
#include "tests/workunits/data/csv_fixture.h"
#include "workunits/data/cells/dates.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class SavedCells : public CsvTest {
 protected:
  // A column "a" of these cells, beside labels.
  static std::string table_of(const std::vector<std::string>& cells) {
    std::string text = "a,label\n";
    for (std::size_t i = 0; i < cells.size(); ++i) text += fmt::format("\"{}\",{}\n", cells[i], i % 2);
    return text;
  }

  std::vector<float> inputs_of(const std::vector<std::string>& cells, const std::string& keys = "") {
    folder.write("x", table_of(cells));
    return values_of(folder.load(kLabels, keys).train.x);
  }
};

std::string written_by_the_c_library(std::time_t time, const char* format) {
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::string text(64, '\0');
  text.resize(std::strftime(text.data(), text.size(), format, &parts));
  return text;
}

TEST_F(SavedCells, AmountsAreTheirNumbers) {
  EXPECT_THAT(inputs_of({"12%", "-3.5 %", "0", "100%"}), ElementsAre(0.12F, -0.035F, 0, 1));
  EXPECT_THAT(inputs_of({"$1,250.00", "-$5", "$-6", "($7.50)", "$ -", "8"}), ElementsAre(1250, -5, -6, -7.5, 0, 8));
  EXPECT_THAT(inputs_of({"$1,250", "$999"}), ElementsAre(1250, 999));
  EXPECT_THAT(inputs_of({"1.250 \u20ac", "-3,50\u00a0\u20ac"}), ElementsAre(1250, -3.5));
  EXPECT_THAT(inputs_of({"CHF 1'200.50", "3 CHF", "(40)"}), ElementsAre(1200.5, 3, -40));
  folder.write("x", "a,share\n1,50%\n2,25%\n");
  EXPECT_THAT(values_of(*folder.load(kTargets, "'label': 'share'").train.y), ElementsAre(0.5, 0.25));
}

TEST_F(SavedCells, ASignOrAMeasureMayStandBehindTheNumber) {
  EXPECT_THAT(inputs_of({"2", "1.5-", "$3-"}), ElementsAre(2, -1.5, -3));
  std::vector<std::string> cells;
  std::vector<float> numbers;
  for (int i = -4; i < 6; ++i)
    cells.push_back(fmt::format("{} kg", numbers.emplace_back(1.5F * static_cast<float>(i))));
  EXPECT_EQ(inputs_of(cells), numbers);
  EXPECT_THAT(inputs_of({"36 months", "60 months", "36 months"}), ElementsAre(1, 0, 0, 1, 1, 0));
  folder.write("t", table_of({"5 g"}));
  EXPECT_THAT(refusal_of(table_of(cells), "'test_x': 't'"), HasSubstr("holds '5 g'"));
}

TEST_F(SavedCells, LabelsThatLookAlikeAreRefused) {
  for (const char* slip : {"RAIN", "rain.", "\uff52ain"})
    EXPECT_THAT(refusal_of(fmt::format("a,label\n1,rain\n5,sun\n2,{}\n", slip)), HasSubstr("would be another class"));
}

TEST_F(SavedCells, AmountsInUnlikeUnitsAreRefused) {
  EXPECT_THAT(refusal_of(table_of({"$5", "\u20ac6"})),
              HasSubstr("row 3: column 1 ('a') holds '\u20ac6', but the column is in $"));
  EXPECT_THAT(refusal_of(table_of({"5%", "6"})), HasSubstr("holds '6', but the column is in %"));
  EXPECT_THAT(refusal_of(table_of({"6", "5%"})), HasSubstr("holds '5%', but the cells above are bare numbers"));
  folder.write("t", table_of({"\u00a35"}));
  EXPECT_THAT(refusal_of(table_of({"$5", "$6"}), "'test_x': 't'"), HasSubstr("but the column is in $"));
}

TEST_F(SavedCells, EachMarkOfAGapGivesTheSameInputs) {
  const std::vector<float> clean = inputs_of({"1", "", "3"});
  for (const char* mark : {"#N/A", "<NA>", "None", "\\N"}) EXPECT_EQ(inputs_of({"1", mark, "3"}), clean) << mark;
  EXPECT_EQ(inputs_of({"1", "-999.0", "3"}, "'missing': -999"), clean);
  EXPECT_EQ(inputs_of({"1", "Unknown", "3"}, "'missing': ['-', 'unknown']"), clean);
  EXPECT_THAT(refusal_of(table_of({"1", "#DIV/0!", "3"})), HasSubstr("say 'missing': '#DIV/0!'"));
}

TEST_F(SavedCells, WordsThatLookLikeSpecialNumbersAreWords) {
  for (const char* word : {"Infinity", "INF", "nan(a)", "true", "5%", "None", "May 2020"})
    EXPECT_THAT(inputs_of({word, "zebra", word}), ElementsAre(1, 0, 0, 1, 1, 0)) << word;
  EXPECT_THAT(refusal_of(table_of({"1", "inf"})), HasSubstr("holds 'inf', which is not finite"));
}

TEST_F(SavedCells, ALabelThatMayBeAGapOrAMisspellingIsRefusedUntilAKeySaysWhich) {
  const std::string regions = "a,label\n1,EU\n2,NA\n3,AS\n4,NA\n";
  EXPECT_THAT(refusal_of(regions), HasSubstr("say 'missing': 'NA' or 'label_names': true"));
  EXPECT_THAT(canonical_of(regions, "'label_names': true"), HasSubstr("['AS','EU','NA']"));
  EXPECT_EQ(canonical_of(regions, "'missing': 'NA'"), canonical_of("a,label\n1,EU\n3,AS\n"));
  EXPECT_THAT(refusal_of("a,label\n1,cat\n2,Cat\n"), HasSubstr("'cat' would be another class than 'Cat'"));
}

TEST(Dates, AreReadAsTheCLibraryWritesThem) {
  check_property(300, [] {
    const auto time = static_cast<std::time_t>(pick(0, 3'000'000'000));
    const auto read = [&](const char* format) {
      return read_moment(written_by_the_c_library(time, format)).value_or(Moment{});
    };
    for (const char* format : {"%FT%TZ", "%F %T", "%Y/%m/%d %T.000", "%d.%m.%Y %T", "%d %b %Y %T UTC",
                               "%B %d, %Y %I:%M:%S %p", "%d/%m/%y %T"})
      EXPECT_EQ(read(format).day_first, time) << format;
    EXPECT_EQ(read("%m/%d/%Y %T").month_first, time);
    EXPECT_EQ(read("%FT%T+05:30").day_first, time - 19800);
    EXPECT_EQ(read("%FT%T-0100").day_first, time + 3600);
    EXPECT_EQ(read("%F").month_first, time - time % 86400);
    EXPECT_EQ(read("%T").day_first, time % 86400);
  });
  for (const char* word :
       {"2023-02-29", "2020-13", "1.2.10", "10-20", "25:00", "1:2", "May", "555-12-1234", "2020-01-01x", "3-4-5"})
    EXPECT_FALSE(read_moment(word)) << word;
}

TEST_F(SavedCells, ADateIsItsTimeAndItsPlaceInEachCycleThatTrainingWentRound) {
  constexpr std::time_t kStart = 1'600'000'000;
  constexpr std::time_t kStep = 5 * 3600;
  std::vector<std::string> cells;
  for (std::time_t i = 0; i <= 2000; ++i) cells.push_back(written_by_the_c_library(kStart + i * kStep, "%F %T"));
  const std::time_t later = kStart + 5000 * kStep;
  folder.write("t", table_of({written_by_the_c_library(later, "%d %b %Y %T")}));
  folder.write("x", table_of(cells));
  std::vector<float> expected{2};
  for (const double period : {86400.0, 7 * 86400.0, 365.2425 * 86400}) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(later) / period;
    expected.insert(expected.end(), {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))});
  }
  const DataSet set = folder.load(kLabels, "'test_x': 't'");
  EXPECT_THAT(values_of(set.test.value().x), testing::Pointwise(testing::FloatNear(1e-6F), expected));

  folder.write("columns.json", set.columns.value().json_text());
  EXPECT_EQ(TableColumns::read(folder / "columns.json").inputs.at(0).dates, set.columns.value().inputs.at(0).dates);
  EXPECT_THAT(inputs_of({"2020-01-01", "2020-01-03", "NaT", "2020-01-02"}), ElementsAre(-0.5, 0, 0.5, 0, 0, 1, 0, 0));
}

TEST_F(SavedCells, TheOrderOfDayAndMonthIsShownByACellOrNamedByAKey) {
  EXPECT_EQ(inputs_of({"01/02/2024", "13/02/2024", "03/02/2024"}),
            inputs_of({"2024-02-01", "2024-02-13", "2024-02-03"}));
  EXPECT_THAT(refusal_of(table_of({"01/02/2024", "03/02/2024"})), HasSubstr("say 'date_order': 'dmy'"));
  EXPECT_EQ(inputs_of({"1/2/2024", "3/2/2024", "4/1/2024"}, "'date_order': 'mdy'"),
            inputs_of({"2024-01-02", "2024-03-02", "2024-04-01"}));
  EXPECT_THAT(refusal_of(table_of({"13/02/2024", "02/13/2024"})),
              HasSubstr("not written like the column's other dates"));
}

TEST_F(SavedCells, AHeaderIsFoundAboveDatesAndAmountsAndMayHoldYears) {
  EXPECT_EQ(canonical_of("at,cost,kind\n10:30:00,$5,a\n11:00:00,$6,b\n", "'label': 3"),
            canonical_of("10:30:00,5,a\n11:00:00,6,b\n", "'label': 3"));
  const std::string rows = "5,7.5,1\n6,2.5,0\n8,1.5,1\n";
  for (const char* header : {"2021,2022,2023\n", "area,height,2023\n", "2020,2010,2000\n"})
    EXPECT_EQ(canonical_of(header + rows, "'label': 3"), canonical_of(rows, "'label': 3")) << header;
  EXPECT_EQ(canonical_of("2021,2022,2023\n" + rows, "'label': 2023"), canonical_of(rows, "'label': 3"));
  folder.write("x", "1990,1991,a\n1985,1986,b\n2001,2002,a\n");
  EXPECT_EQ(folder.load(kLabels, "'label': 3").train.x.count, 3U);
  std::string spectra = "400,410,420,430,kind\n";
  for (int i = 0; i < 9; ++i) spectra += fmt::format("0.{0},0.5,0.25,0.{0},k{1}\n", i, i % 2);
  EXPECT_THAT(refusal_of(spectra, "'label': 5"), HasSubstr("row 1: numbers in even steps may be headings or a sample"));
}

TEST_F(SavedCells, HeadingsThatDifferInCaseAreNotConfused) {
  folder.write("x", "t,T,label\n1,10,0\n2,20,1\n");
  folder.write("t", "T,label,t\n10,0,2\n");
  EXPECT_THAT(values_of(folder.load(kLabels, "'test_x': 't'").test.value().x), ElementsAre(2, 10));
  EXPECT_THAT(values_of(folder.load(kLabels, "'ignore': 'T'").train.x), ElementsAre(1, 2));
  folder.write("t", "T,label\n10,0\n");
  EXPECT_THAT(folder.refusal(kLabels, "'test_x': 't', 'ignore': 'T'"), HasSubstr("lacks column 't'"));

  folder.write("x", "v,v,label\n1,10,0\n2,20,1\n");
  folder.write("columns.json", folder.load(kLabels, "'ignore': 1").columns.value().json_text());
  EXPECT_THAT(values_of(folder.load(kLabels, "'columns': '.'").train.x), ElementsAre(10, 20));
  EXPECT_THAT(refusal_of("label,w,v,v\n0,0,1,10\n", "'columns': '.'"), HasSubstr("2 columns are headed 'v'"));
}

TEST_F(SavedCells, AnEncodingIsNamedAndNeverGuessed) {
  const std::string clean = canonical_of("Gr\u00f6\u00dfe,label\n5 \u20ac,caf\u00e9\n6 \u20ac,th\u00e9\n");
  const std::string western =
      "Gr\xf6\xdf"
      "e,label\n5 \x80,caf\xe9\n6 \x80,th\xe9\n";
  EXPECT_EQ(canonical_of(western, "'encoding': 'Windows-1252'"), clean);
  EXPECT_THAT(refusal_of(western), HasSubstr("as in 'encoding': 'windows-1252'"));
  EXPECT_THAT(canonical_of("a,label\n1,\x94\x4c\n2,\x8c\xa2\n", "'encoding': 'shift_jis'"),
              HasSubstr("['\u72ac','\u732b']"));
  EXPECT_THAT(refusal_of(western, "'encoding': 'utf-8'"), HasSubstr("byte 3 is no text in the encoding 'utf-8'"));
  EXPECT_THAT(refusal_of(western, "'encoding': 'klingon'"), HasSubstr("the encoding 'klingon' is unknown"));
}

TEST_F(SavedCells, AnotherFormatIsNamedWithTheLineThatConvertsIt) {
  EXPECT_THAT(refusal_of("PAR1\x15\x04"), AllOf(HasSubstr("Parquet"), HasSubstr("pandas.read_parquet(FILE).to_csv(")));
  EXPECT_THAT(refusal_of("BZh91AY&SY"), HasSubstr("bunzip2"));
  EXPECT_THAT(refusal_of("{\"a\": 1, \"label\": 0}\n"), HasSubstr("read_json"));
  EXPECT_EQ(refusal_of("PAR1,label\n1,0\n"), "");
}

TEST_F(SavedCells, ARowNumberIsRefusedWhereItGivesTheLabelsAway) {
  std::string sorted = "n,a,label\n";
  std::string mixed = sorted;
  for (int i = 0; i < 30; ++i) {
    sorted += fmt::format("{},{},{}\n", i, i % 7, i / 10);
    mixed += fmt::format("{},{},{}\n", i, i % 7, i % 3);
  }
  EXPECT_THAT(refusal_of(sorted), HasSubstr("column 1 ('n') counts the rows, which are sorted by class"));
  EXPECT_EQ(refusal_of(sorted, "'numbers': 'n'"), "");
  EXPECT_EQ(refusal_of(mixed), "");
}

TEST_F(SavedCells, TheFirstEditionStillReadsThemAsWords) {
  constexpr DataNeeds kAsAtFirst{.are_labels = true, .edition = kFirstEdition};
  for (const std::vector<std::string>& cells :
       {std::vector<std::string>{"5%", "6%", "5%"}, {"2020-01-01", "2020-01-02", "2020-01-01"}}) {
    const std::string as_words = canonical_of(table_of(cells), "'categories': 'a'");
    EXPECT_EQ(folder.canonical(kAsAtFirst), as_words);
    EXPECT_THAT(folder.canonical(kLabels), Not(as_words));
  }
}

}  // namespace
}  // namespace burro::test
