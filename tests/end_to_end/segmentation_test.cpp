// From folders of pictures and masks to IoU and Dice.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <random>

#include "tests/harness/program_fixture.h"
#include "workunits/data/formats/mask.h"
#include "workunits/data/formats/picture.h"
#include "workunits/json.h"

namespace burro::test {
namespace {

using Bytes = std::vector<std::uint8_t>;
using testing::HasSubstr;

class Segmentation : public ProgramTest {
 protected:
  // Bands of three classes, which begin elsewhere in each picture.
  [[nodiscard]] Bytes classes_of(unsigned picture) const {
    Bytes classes;
    for (unsigned i = 0; i < shape_.pixels(); ++i)
      classes.push_back(static_cast<std::uint8_t>((i / shape_.width / 3 + picture) % 3));
    return classes;
  }

  // `values` has a row for each channel, and a column for each class.
  [[nodiscard]] std::string mask_of(unsigned picture, const std::vector<Bytes>& values) const {
    Bytes planes;
    for (const Bytes& of_channel : values) {
      for (const std::uint8_t label : classes_of(picture)) planes.push_back(of_channel.at(label));
    }
    return png_bytes(planes, {static_cast<std::uint32_t>(values.size()), shape_.height, shape_.width});
  }

  // Turns a grey file into one with a palette. The decoder reads no checksum.
  static std::string with_palette(std::string file, const std::string& colours) {
    file[25] = 3;
    return file.insert(33, std::string(3, '\0') + static_cast<char>(colours.size()) + "PLTE" + colours + "....");
  }

  // In both names, {} is a picture's number.
  void write_pairs(const std::string& picture, const std::string& mask,
                   const std::function<std::string(unsigned)>& of) {
    for (unsigned number = 0; number < 5; ++number) {
      Bytes pixels = classes_of(number);
      for (std::uint8_t& pixel : pixels) pixel = static_cast<std::uint8_t>(100 * pixel + random_() % 40);
      folder_.write(fmt::format(fmt::runtime(picture), number), png_bytes(pixels, shape_));
      folder_.write(fmt::format(fmt::runtime(mask), number), of(number));
    }
  }
  void write_pairs(const std::string& picture, const std::string& mask, const std::vector<Bytes>& values) {
    write_pairs(picture, mask, [&](unsigned number) { return mask_of(number, values); });
  }

  Json classes_in(Words arguments) const {
    arguments.insert(arguments.begin(), {"import", "--json"});
    return Json::parse(answer_of(arguments)).at("class_names");
  }

  Shape shape_{1, 12, 10};
  std::mt19937 random_;
};

TEST_F(Segmentation, EveryKindOfMaskAndLayoutGivesTheSameLabels) {
  const std::string red_green_blue{"\x80\0\0\0\x80\0\0\0\x80", 9};
  write_pairs("grey/images/{}.png", "grey/masks/{}.png", {{0, 128, 255}});
  write_pairs("palette/JPEGImages/{}.png", "palette/SegmentationClass/{}.png", [&](unsigned number) {
    return with_palette(mask_of(number, {{0, 1, 2}}), red_green_blue);
  });
  write_pairs("colour/cell {}.png", "colour/Cell_{}_mask.png", {{0, 0, 255}, {0, 200, 0}, {0, 0, 0}});
  // Each file has its palette in an order of its own.
  write_pairs("shuffled/case{}/image.png", "shuffled/case{}/label.png", [&](unsigned number) {
    return number % 2 == 0 ? with_palette(mask_of(number, {{2, 1, 0}}), red_green_blue)
                           : with_palette(mask_of(number, {{1, 0, 2}}), red_green_blue.substr(3) + red_green_blue);
  });
  write_pairs("a/{}.png", "b/{}.png", {{3, 4, 9}, {3, 4, 9}, {3, 4, 9}});

  EXPECT_EQ(classes_in({"grey"}), Json::array({"0", "128", "255"}));
  EXPECT_EQ(classes_in({"palette"}), Json::array({"0", "1", "2"}));
  EXPECT_EQ(classes_in({"colour"}), Json::array({"#000000", "#00c800", "#ff0000"}));
  EXPECT_EQ(classes_in({"shuffled"}), Json::array({"#000080", "#008000", "#800000"}));
  EXPECT_EQ(classes_in({"a", "--masks", "b"}), Json::array({"3", "4", "9"}));
  std::string labels;
  for (unsigned number = 0; number < 5; ++number) std::ranges::copy(classes_of(number), std::back_inserter(labels));
  for (const std::string name : {"grey", "palette", "colour", "shuffled", "a"})
    EXPECT_TRUE(folder_.read(name + "-data/y.npy").ends_with(labels)) << name;
}

TEST_F(Segmentation, TellsVoidAndBlurredEdgesFromClassesAndNamesLonePictures) {
  write_pairs("set/train/img/{}.png", "set/train/gt/{}.png", {{0, 1, 255}});
  EXPECT_EQ(classes_in({"set"}), Json::array({"0", "1"}));
  EXPECT_EQ(classes_in({"set", "--void", "none", "--out", "all"}), Json::array({"0", "1", "255"}));
  EXPECT_EQ(classes_in({"set", "--void", "0", "--out", "no0"}), Json::array({"1", "255"}));
  EXPECT_THAT(run_to_end(burro({"import", "set", "--void", "7", "--out", "no7"})), exits(2, "they have 0, 1, 255"));
  remove(folder_ / "set/train/gt/3.png");
  EXPECT_THAT(run_to_end(burro({"import", "set", "--out", "lone"})), exits(2, "img/3.png has no mask"));
  EXPECT_THAT(answer_of({"import", "set", "--out", "lone", "--skip-broken"}), HasSubstr("4 pictures"));

  for (const int white : {255, 100}) {
    write_pairs("blurred/images/{}.png", "blurred/masks/{}.png", [&](unsigned number) {
      Bytes greys = classes_of(number);
      for (std::uint8_t& grey : greys) grey = static_cast<std::uint8_t>(grey == 0 ? white : 0);
      for (unsigned i = 0; i < shape_.width; ++i) greys[i] = static_cast<std::uint8_t>(white - 1 - 9 * i);
      return png_bytes(greys, shape_);
    });
    EXPECT_THAT(run_to_end(burro({"import", "blurred", "--out", std::to_string(white)})),
                white == 255 ? exits(0, "blurred edges") : exits(2, "take the nearest pixel"));
  }
}

TEST_F(Segmentation, AnOddSizeTrainsAndIsScoredByClassWithMasksInTheirOwnColours) {
  shape_ = {1, 17, 19};
  write_pairs("set/images/{}.png", "set/masks/{}.png", {{0, 0, 255}, {0, 200, 0}, {0, 0, 0}});
  EXPECT_THAT(run_to_end(burro({"import", "set"})), exits(0, "become 18x20"));
  Json unit = Json::parse(folder_.read("set-data/unit.json"));
  unit["epochs"] = 3;
  folder_.write("set-data/unit.json", unit.dump());
  answer_of({"run", "set-data/unit.json", "--out", "out", "--device", "cpu:1"});
  const Json scores =
      Json::parse(answer_of({"predict", "out", "set", "--out", "guesses", "--json", "--device", "cpu:1"}));

  for (const std::string colour : {"#000000", "#00c800", "#ff0000"}) {
    double both = 0;
    double either = 0;
    for (const std::string name : {"0.png", "1.png", "2.png", "3.png", "4.png"}) {
      const Mask truth = Mask::read(folder_ / ("set/masks/" + name));
      const Mask guess = Mask::read(folder_ / ("guesses/" + name));
      ASSERT_TRUE(guess.size == truth.size);
      for (std::size_t i = 0; i < truth.values.size(); ++i) {
        const bool is_true = mask_value_text(truth.values[i]) == colour;
        const bool is_guessed = mask_value_text(guess.colour_of(guess.values[i])) == colour;
        both += is_true && is_guessed ? 1 : 0;
        either += is_true || is_guessed ? 1 : 0;
      }
    }
    EXPECT_DOUBLE_EQ(scores.at("by_class").at(colour).at("iou"), both / either);
    EXPECT_DOUBLE_EQ(scores.at("by_class").at(colour).at("dice"), 2 * both / (both + either));
  }
  EXPECT_THAT(run_to_end(burro({"predict", "out", "set", "--out", "set/masks", "--device", "cpu:1"})), exits(2));

  unit["net"] = "cat(|mp4-up4)-3c1";
  folder_.write("set-data/unit.json", unit.dump());
  EXPECT_THAT(run_to_end(burro({"show", "set-data/unit.json"})), exits(2, "nearest size that works is 20x20"));
}

}  // namespace
}  // namespace burro::test
