#include "workunits/whole_number.h"

#include "support/errors.h"
#include "tests/harness/matchers.h"
#include "tests/harness/property.h"

namespace burro::test {
namespace {

void expect_value(const std::string& value, std::initializer_list<const char*> spellings) {
  for (const char* spelling : spellings) EXPECT_EQ(parse_whole_number(spelling).str(), value) << spelling;
}

void expect_refusal(const std::string& cause, std::initializer_list<std::string> spellings) {
  for (const std::string& spelling : spellings) {
    EXPECT_THAT([&] { parse_whole_number(spelling); }, fails_with<InputError>(cause)) << spelling;
  }
}

TEST(WholeNumber, DigitsMayBeGroupedAsInAnyCountry) {
  expect_value("1234567", {"1234567", " 1234567\t", "+1234567", "1,234,567", "1.234.567", "1_234_567", "1'234'567",
                           "1 234 567", "1\u00a0234\u00a0567", "1\u202f234\u202f567", "1\u2019234\u2019567"});
}

TEST(WholeNumber, ExponentsAndFractionsAreExact) {
  expect_value("1500", {"1.5e3", "1.5E+3", "15e2", "15000e-1", "1500.0", "1,500.00", "1.500e3"});
  expect_value("2369758462291540158831", {"2.369758462291540158831e21"});
}

TEST(WholeNumber, LeadingZerosDoNotMeanOctal) { expect_value("10", {"010", "0000010", "0x0A", "0Xa"}); }

TEST(WholeNumber, PowersBindTighterThanProductsAndProductsThanSums) {
  expect_value("2361183241434822606853", {"2^71 + 5", "2**71+5", "5 + 2 ^ 71"});
  expect_value("824633720831", {"3 * 2^38 - 1", "3\u00d72^38\u22121", "-1 + 2^38 * 3"});
}

TEST(WholeNumber, ADecimalPointStaysOneBesideAnotherTermWithAPoint) {
  expect_value("3625", {"2.125e3 + 1.5e3", "1.500e3 + 2.125e3"});
  expect_value("1002125", {"1.000.000 + 2.125e3"});
}

TEST(WholeNumber, WhatCouldBeReadInTwoWaysIsRefused) {
  expect_refusal("decimal point or a thousands separator", {"1.000", "250.000", "1.000 + 2.000"});
  expect_refusal("decimal comma or a thousands separator", {"2,125e12", "1,500E+03"});
  EXPECT_EQ(parse_whole_json_number("1.000"), 1);
}

TEST(WholeNumber, FractionsAndOtherTextAreRefused) {
  expect_refusal("is not a whole number", {"", " ", "1.5", "1e-1", "1e-99999", "ten", "12abc", "1,23", "1,2345", "1 2",
                                           "1,000 000", "0x", "2^", "2^-1", "2^3^2", "1 +", "(1)", "1e", "NaN"});
}

TEST(WholeNumber, AHugeValueIsRefusedBeforeItIsComputed) {
  expect_refusal("is larger than 2^4096", {"2^99999999999", "1e99999999999", "9^4000", "2^4000 * 2^4000"});
  expect_refusal("is longer than 1000 characters", {std::string(1001, '1')});
}

TEST(WholeNumber, AnyValueSurvivesBeingWrittenWithOrWithoutGroups) {
  check_property(200, [] {
    std::string digits = std::to_string(pick(1, 9));
    for (std::uint64_t left = pick(0, 160); left > 0; --left) digits += std::to_string(pick(0, 9));
    std::string grouped = digits;
    const char separator = std::string_view{",_' "}[pick(0, 3)];
    for (std::size_t end = digits.size(); end > 3; end -= 3) grouped.insert(end - 3, 1, separator);

    EXPECT_EQ(parse_whole_number(grouped).str(), digits);
    EXPECT_EQ(parse_whole_json_number(digits).str(), digits);
  });
}

}  // namespace
}  // namespace burro::test
