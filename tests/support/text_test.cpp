#include "support/text.h"

#include <gtest/gtest.h>

namespace burro {
namespace {

TEST(Text, BytesUseTheLargestUnitThatFits) {
  EXPECT_EQ(format_bytes(0), "0 B");
  EXPECT_EQ(format_bytes(1023), "1023 B");
  EXPECT_EQ(format_bytes(49'152), "48 KiB");
  EXPECT_EQ(format_bytes(85'040'352'461), "79.2 GiB");
  EXPECT_EQ(format_bytes(std::uint64_t{1} << 51), "2048 TiB");
}

TEST(Text, DurationsShowTwoUnitsAndNeverSixtySeconds) {
  EXPECT_EQ(format_duration(Seconds{0.82}), "0.82 s");
  EXPECT_EQ(format_duration(Seconds{42.4}), "42 s");
  EXPECT_EQ(format_duration(Seconds{59.7}), "1 min 00 s");
  EXPECT_EQ(format_duration(Seconds{185}), "3 min 05 s");
  EXPECT_EQ(format_duration(Seconds{3599.9}), "1 h 00 min");
  EXPECT_EQ(format_duration(Seconds{52 * 3600}), "2 d 04 h");
}

TEST(Text, LargeMagnitudesKeepThreeDigits) {
  EXPECT_EQ(format_magnitude(0), "0");
  EXPECT_EQ(format_magnitude(824.3), "824");
  EXPECT_EQ(format_magnitude(12'345), "1.23e4");
  EXPECT_EQ(format_magnitude(824'633'720'832), "8.25e11");
}

TEST(Text, VisibleTextKeepsLettersOfAnyScriptAndEscapesAllThatSteers) {
  EXPECT_EQ(visible("Größe 猫 \\x"), "Größe 猫 \\x");
  EXPECT_EQ(visible("a\x1b]0;b\a\r\n\x7f"), R"(a\u001b]0;b\u0007\u000d\u000a\u007f)");
  EXPECT_EQ(visible("\xc2\x9b\xe2\x80\xae\xe2\x81\xa6"), R"(\u009b\u202e\u2066)");
  EXPECT_EQ(visible("\x9b\xc0\x9b\xe2\x80"), R"(\x9b\xc0\x9b\xe2\x80)");
  EXPECT_EQ(visible("a\r\nb", Newlines::kKeep), "a\\u000d\nb");
}

TEST(Text, AnExcerptIsShortAndCannotDriveATerminal) {
  EXPECT_EQ(excerpt("a\x1b[2J\n"), "\"a?[2J?\"");
  EXPECT_EQ(excerpt(std::string(100, 'x')), '"' + std::string(60, 'x') + "...\"");
}

TEST(Text, AnExcerptNeverEndsInsideALetter) {
  const std::string head(59, 'x');
  EXPECT_EQ(excerpt(head + "\u20ac and more"), '"' + head + "...\"");
}

}  // namespace
}  // namespace burro
