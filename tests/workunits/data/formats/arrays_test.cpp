// IDX, .npy and safetensors files, each built here byte by byte.
#include <fmt/ranges.h>

#include <bit>

#include "support/errors.h"
#include "support/sha256.h"
#include "tests/harness/matchers.h"
#include "tests/harness/property.h"
#include "tests/harness/stored_bytes.h"
#include "tests/workunits/data/data_folder.h"
#include "workunits/data/formats/safetensors.h"

namespace burro::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using Floats = std::vector<float>;
using Extents = std::vector<std::uint64_t>;

std::string little(std::uint64_t bits, int size) {
  std::string bytes;
  for (int i = 0; i < size; ++i) bytes += static_cast<char>(bits >> 8 * i);
  return bytes;
}

std::string big(std::uint64_t bits, int size) {
  const std::string bytes = little(bits, size);
  return {bytes.rbegin(), bytes.rend()};
}

std::string fp32(const Floats& values, decltype(big) order = little) {
  std::string bytes;
  for (const float value : values) bytes += order(std::bit_cast<std::uint32_t>(value), 4);
  return bytes;
}

std::string idx(char type, const Extents& shape, const std::string& values) {
  std::string bytes{0, 0, type, static_cast<char>(shape.size())};
  for (const std::uint64_t extent : shape) bytes += big(extent, 4);
  return bytes + values;
}

std::string npy(const std::string& dtype, const Extents& shape, const std::string& values, bool fortran = false,
                char version = 1) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({},), }}  \n", dtype,
                                         fortran ? "True" : "False", fmt::join(shape, ", "));
  return "\x93NUMPY"s + version + '\0' + little(header.size(), version == 1 ? 2 : 4) + header + values;
}

std::string counting_bytes(int count) {
  std::string bytes;
  for (int i = 0; i < count; ++i) bytes += static_cast<char>(i);
  return bytes;
}

class Arrays : public testing::Test {
 protected:
  Floats values_in(const std::string& file, const std::string& keys = "") {
    folder.write("x", file);
    return values_of(folder.load(kTargets, keys).train.x);
  }

  std::string refusal_of(const std::string& file, const std::string& keys = "") {
    folder.write("x", file);
    return folder.refusal(kTargets, keys);
  }

  // Two samples with these labels.
  std::string refusal_of_labels(const std::string& file) {
    folder.write("x", idx(0x08, {2}, "ab"));
    folder.write("y", file);
    return folder.refusal(kLabels, "'y': 'y'");
  }

  DataFolder folder;
};

TEST_F(Arrays, EveryElementTypeIsRead) {
  EXPECT_EQ(values_in(idx(0x08, {2}, "\x33\xff")), (Floats{51 / 255.0F, 1}));
  EXPECT_EQ(values_in(npy("|u1", {1}, "\x33")), Floats{51 / 255.0F});
  EXPECT_EQ(values_in(npy("|b1", {2}, "\1\0"s)), (Floats{1, 0}));
  EXPECT_EQ(values_in(npy("<u8", {1}, little(~0ULL, 8))), Floats{0x1p64F});
  EXPECT_EQ(values_in(npy("<f2", {3}, "\x01\x00\xff\x7b\x00\xb8"s)), (Floats{0x1p-24F, 65504, -0.5}));
  for (const std::string& minus_two :
       {idx(0x09, {1}, "\xfe"), idx(0x0B, {1}, "\xff\xfe"), idx(0x0C, {1}, "\xff\xff\xff\xfe"),
        idx(0x0D, {1}, "\xc0\0\0\0"s), idx(0x0E, {1}, "\xc0\0\0\0\0\0\0\0"s), npy("|i1", {1}, "\xfe"),
        npy("<i2", {1}, "\xfe\xff", false, 2), npy(">i4", {1}, big(-2, 4), false, 3), npy("<i8", {1}, little(-2, 8)),
        npy(">f2", {1}, "\xc0\0"s), npy("<f8", {1}, "\0\0\0\0\0\0\0\xc0"s)}) {
    EXPECT_EQ(values_in(minus_two), Floats{-2});
  }
}

TEST_F(Arrays, OneArrayHasOneDigestInEveryFormat) {
  check_property(15, [&] {
    const Extents shape{pick(1, 3), pick(1, 4), pick(1, 4), pick(1, 3)};
    Floats values(shape[0] * shape[1] * shape[2] * shape[3]);
    Floats column_major = values;
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = (static_cast<float>(pick(0, 2000)) - 1000) / 7;
      const std::size_t w = i % shape[3];
      const std::size_t h = i / shape[3] % shape[2];
      const std::size_t c = i / shape[3] / shape[2] % shape[1];
      const std::size_t n = i / shape[3] / shape[2] / shape[1];
      column_major[n + shape[0] * (c + shape[1] * (h + shape[2] * w))] = values[i];
    }
    const std::string plain = idx(0x0D, shape, fp32(values, big));
    for (const std::string& file : {plain, gzipped(plain), gzipped(npy("<f4", shape, fp32(values))),
                                    npy(">f4", shape, fp32(column_major, big), /*fortran=*/true)}) {
      EXPECT_EQ(values_in(file, "'layout': 'chw'"), values);
      EXPECT_EQ(folder.canonical(kTargets, "'layout': 'chw'"), "{'x':'" + sha256(plain) + "'}");
    }
  });
}

TEST_F(Arrays, LabelsHaveOneDigestInEveryFormat) {
  folder.write("x", idx(0x08, {2}, "ab"));
  const std::string plain = idx(0x08, {2}, "\2\0"s);
  for (const std::string& file :
       {plain, npy("<i8", {2, 1}, little(2, 8) + little(0, 8)), npy("<f4", {2}, fp32({2, -0.0})),
        npy("|b1", {2, 3}, "\0\0\1\1\0\0"s), npy("|S1", {2}, "20"), "digit\n2\n0\n"s}) {
    folder.write("y", file);
    EXPECT_THAT(folder.canonical(kLabels, "'y': 'y'"), HasSubstr("'y':'" + sha256(plain)));
  }
  folder.write("y", "1\n256\n");
  EXPECT_THAT(folder.canonical(kLabels, "'y': 'y'"), HasSubstr(sha256(idx(0x0C, {2}, big(1, 4) + big(256, 4)))));
  const DataSet set = folder.load(kLabels, "'y': 'y'");
  EXPECT_EQ(set.classes(), 257U);
  EXPECT_EQ(set.highest_label.place, "y, row 2");

  folder.write("y", npy("<U2", {2}, little(0xE9, 8) + little('n', 4) + little('o', 4)));
  EXPECT_EQ(folder.load(kLabels, "'y': 'y'").class_names, (std::vector<std::string>{"no", "é"}));
}

TEST_F(Arrays, AFaultIsNamedWithItsFileAndRecord) {
  const std::string sound = idx(0x08, {3, 2}, "abcdef");
  std::string damaged = gzipped(sound);
  damaged[damaged.size() - 9] ^= 1;
  const std::string huge = idx(0x08, {1 << 20, 1 << 10, 1 << 10}, "abcd");
  const std::vector<std::pair<std::string, std::string>> cases{
      {idx(0x07, {1}, "a"), "x: wrong magic number"},
      {"\3\x08\0\0"s, "x: unknown format"},
      {"PK\3\4", "x: this is a zip archive"},
      {sound + "g", "x: the file is longer"},
      {sound.substr(0, 15), "x: the file is too short: it ends in record 2 of 3"},
      {damaged, "x: the gzip file is damaged"},
      {huge, "too short for that"},
      {gzipped(huge), "too short for that"},
      {npy("|u1", {1, 1ULL << 32, 1ULL << 32}, ""), "the limit is 33554432 values in a sample"},
      {idx(0x08, {0, 2}, ""), "holds no values"},
      {idx(0x08, {1, 1, 1, 1, 1}, "a"), "5 dimensions"},
      {npy("|O", {1}, "a"), "Python objects"},
      {npy("<c8", {1}, fp32({1, 1})), "dtype '<c8'"},
      {npy("|S1", {1}, "a"), "can only be labels"},
      {npy("<f2", {2, 2}, "\0\0\0\0\0\x7e\0\0"s), "x, record 2: value 1 is NaN"},
      {npy("<f8", {1}, little(std::bit_cast<std::uint64_t>(1e39), 8)),
       "x, record 1: value 1 is infinite, or too large"},
  };
  for (const auto& [file, cause] : cases) EXPECT_THAT(refusal_of(file), HasSubstr(cause));
  EXPECT_THAT(refusal_of(sound, "'y': 'absent'"), HasSubstr("absent: No such file"));
}

TEST_F(Arrays, AFileThatIsCutAnywhereIsRefused) {
  for (const std::string& file : {gzipped(idx(0x08, {2}, "ab")), idx(0x0B, {1, 2}, "abcd"), npy("<i2", {1}, "ab")}) {
    for (std::size_t size = 0; size < file.size(); ++size) EXPECT_NE(refusal_of(file.substr(0, size)), "") << size;
  }
}

TEST_F(Arrays, LabelsMustBeClassNumbersOfEverySample) {
  EXPECT_THAT(refusal_of_labels(idx(0x08, {3}, "abc")), HasSubstr("x has 2 samples, but y has 3"));
  for (const float label : {-1.0F, 0.5F, 16384.0F}) {
    EXPECT_THAT(refusal_of_labels(npy("<f4", {2}, fp32({0, label}))), HasSubstr("y, record 2: the label"));
  }
  EXPECT_THAT(refusal_of_labels(idx(0x08, {2, 2}, "\0\1\1\1"s)), HasSubstr("y, record 2: these 2 values"));
  EXPECT_EQ(refusal_of_labels(idx(0x08, {2}, "\0\1"s)), "");
  EXPECT_THAT(folder.refusal(kLabels), HasSubstr("the loss needs labels"));
  EXPECT_THAT(folder.refusal(kLabels, "'y': 'y', 'test_x': 'x'"), HasSubstr("the test set lacks its labels"));
  folder.write("wide", idx(0x08, {2, 2}, "abcd"));
  EXPECT_THAT(folder.refusal(kLabels, "'y': 'y', 'test_x': 'wide', 'test_y': 'y'"),
              HasSubstr("wide: the test samples are 2, but those of x are 1"));
}

TEST_F(Arrays, ChannelsLastIsNeverGuessed) {
  const std::string photo = idx(0x08, {1, 5, 6, 3}, counting_bytes(90));
  EXPECT_THAT(refusal_of(photo), HasSubstr("look channels-last"));
  EXPECT_THAT(refusal_of(photo, "'shape': [3, 5, 6]"), HasSubstr("look channels-last"));
  EXPECT_THAT(refusal_of(photo, "'shape': [3, 5, 6], 'layout': 'hwc'"), HasSubstr("write [5, 6, 3]"));
  EXPECT_EQ(folder.load(kTargets, "'layout': 'chw'").train.x.shape, (Shape{5, 6, 3}));

  folder.write("y", photo);
  folder.write("x", idx(0x08, {1, 90}, counting_bytes(90)));
  const Split split = folder.load(kTargets, "'y': 'y', 'shape': '5x6x3', 'layout': 'hwc'").train;
  EXPECT_EQ(split.x.shape, (Shape{3, 5, 6}));
  EXPECT_EQ(split.y->shape, split.x.shape);
  EXPECT_EQ(values_of(*split.y), values_of(split.x));
  for (int i = 0; i < 90; ++i) EXPECT_EQ(split.x.bytes[i], i % 30 * 3 + i / 30);
}

TEST_F(Arrays, OnlyByteTargetsThatAreImagesAreDividedBy255) {
  folder.write("x", idx(0x08, {1, 4}, "\1\2\3\4"));
  const auto first_target = [&](const Extents& shape, const std::string& values, const std::string& keys = "") {
    folder.write("y", idx(0x08, shape, values));
    return folder.load(kTargets, "'y': 'y'" + keys).train.y->value(0);
  };
  EXPECT_EQ(first_target({1}, "\xff", ", 'scale': 2"), 255);
  EXPECT_EQ(first_target({1, 2}, "\xff\xff"), 255);
  EXPECT_EQ(first_target({1, 1, 2}, "\xff\xff", ", 'scale': 2"), 1);
  EXPECT_EQ(first_target({1, 4}, "\xff\xff\xff\xff"), 1);
  EXPECT_EQ(first_target({1, 1, 2}, "\xff\xff", ", 'y_scale': 2"), 510);
}

TEST_F(Arrays, ScaleReplacesTheDivisionForBothSets) {
  folder.write("x", idx(0x08, {1, 16}, std::string(16, '\xc8')));
  folder.write("t", npy("<f4", {1, 16}, fp32(Floats(16, 200))));
  EXPECT_THAT(folder.refusal(kTargets, "'test_x': 't'"), HasSubstr("only bytes are divided by 255"));
  const DataSet set = folder.load(kTargets, "'test_x': 't', 'scale': '1/255'");
  EXPECT_EQ(values_of(set.train.x), Floats(16, 200 * (1 / 255.0F)));
  EXPECT_EQ(values_of(set.test->x), values_of(set.train.x));
  EXPECT_THAT(refusal_of(npy("<f4", {2}, fp32({1e30F, 1e30F})), "'scale': 1e20"),
              HasSubstr("record 1: a value is too large"));
}

TEST_F(Arrays, TheCanonicalFormKeepsJustWhatChangesTraining) {
  const std::string file = idx(0x08, {2, 2, 3}, "pixels of 12");
  folder.write("x", file);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"'shape': [1, 2, 3], 'holdout': 0, 'standardize': false, 'layout': 'chw'", ""},
      {"'shape': '2 x 3', 'layout': 'hwc'", ""},
      {"'shape': [2, 3, 1], 'layout': 'hwc'", ""},
      {"'shape': 6", "'shape':[6,1,1],"},
      {"'shape': [1, 3, 2]", "'shape':[1,3,2],"},
      {"'shape': [1, 3, 2], 'layout': 'HWC'", "'layout':'hwc','shape':[1,3,2],"},
      {"'scale': 1", "'scale':1.0,"},
      {"'holdout': '1/10', 'standardise': true", "'holdout':0.1,'standardize':true,"},
  };
  for (const auto& [keys, kept] : cases) {
    EXPECT_EQ(folder.canonical(kTargets, keys), "{" + kept + "'x':'" + sha256(file) + "'}") << keys;
  }
  folder.write("x", npy("<f4", {1}, fp32({1})));
  EXPECT_EQ(folder.canonical(kTargets, "'scale': 1"), folder.canonical(kTargets));
}

TEST_F(Arrays, AnOptionThatCannotApplyIsRefused) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"'shape': [2, 2]", "has 2 values"},
      {"'shape': [2, 0]", "'shape' must be"},
      {"'scale': 0", "'scale'"},
      {"'y_scale': 2", "no targets"},
      {"'holdout': 1", "less than 1"},
      {"'holdout': 0.5", "two samples"},
      {"'label': 1", "CSV"},
      {"'ignore': 'id'", "CSV"},
      {"'label': 0", "counted from 1"},
      {"'test_y': 'x'", "without 'test_x'"},
      {"'lable': 1", "mean 'label'"},
  };
  for (const auto& [keys, cause] : cases) EXPECT_THAT(refusal_of(idx(0x08, {1, 2}, "ab"), keys), HasSubstr(cause));
}

// `header` has ' for each ".
std::string model_bytes(std::string header, const std::string& values) {
  std::replace(header.begin(), header.end(), '\'', '"');
  return little(header.size(), 8) + header + values;
}

ModelFile read_model(const std::string& bytes) {
  const TemporaryFolder folder;
  folder.write("m", bytes);
  return read_safetensors(folder / "m");
}

TEST(Safetensors, AModelHasTheseBytesAndReadsBack) {
  const std::string bytes = safetensors_bytes({{{"b", {{1, 2}, {1, -2}}}, {"a", {{}, {3}}}}, {{"net", "2n"}}});

  EXPECT_EQ(bytes, model_bytes("{'__metadata__':{'net':'2n'},'a':{'data_offsets':[0,4],'dtype':'F32','shape':[]},"
                               "'b':{'data_offsets':[4,12],'dtype':'F32','shape':[1,2]}}       ",
                               fp32({3, 1, -2})));
  EXPECT_EQ(safetensors_bytes(read_model(bytes)), bytes);
}

TEST(Safetensors, OtherTypesBecomeFp32) {
  const ModelFile model = read_model(model_bytes(
      "{'a':{'dtype':'I64','shape':[],'data_offsets':[12,20]},'b':{'dtype':'F16','shape':[1],'data_offsets':[0,2]},"
      "'c':{'dtype':'BF16','shape':[1],'data_offsets':[2,4]},'d':{'dtype':'F64','shape':[1],'data_offsets':[4,12]}}",
      "\0\x42\x40\x40\0\0\0\0\0\0\x08\x40"s + little(3, 8)));

  EXPECT_EQ(model.tensors.size(), 4U);
  for (const auto& [name, tensor] : model.tensors) EXPECT_EQ(tensor.values, Floats{3}) << name;
}

TEST(Safetensors, AFaultIsNamed) {
  const auto one_tensor = [](const std::string& shape, const std::string& offsets, const std::string& values) {
    return model_bytes("{'w':{'dtype':'F32','shape':[" + shape + "],'data_offsets':[" + offsets + "]}}", values);
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"PK\3\4", "torch.save()"},
      {"just some text", "not a safetensors file"},
      {little(1ULL << 40, 8) + "{", "header is longer"},
      {model_bytes("{'w':", ""), "not valid JSON"},
      {model_bytes("{'w':[]}", ""), "has no \"dtype\""},
      {model_bytes("{'__metadata__':{'a':1}}", ""), "metadata"},
      {one_tensor("-1", "0,4", "abcd"), "needs \"shape\""},
      {one_tensor("2", "0,4", "abcd"), "offsets do not span"},
      {one_tensor("1", "4,8", "abcdefgh"), "follows a gap"},
      {one_tensor("4294967296,4294967296", "0,0", ""), "more than"},
      {one_tensor("1000000000", "0,4000000000", "abcd"), "cut short"},
      {one_tensor("1", "0,4", "abcde"), "longer than its header says"},
      {one_tensor("1", "0,4", "\0\0\x80\x7f"s), "\"w\" is not finite"},
  };
  for (const auto& bad : cases) EXPECT_THAT([&] { read_model(bad.first); }, fails_with<InputError>(bad.second));
}

}  // namespace
}  // namespace burro::test
