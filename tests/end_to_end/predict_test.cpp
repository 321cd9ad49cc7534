// `burro predict` and `burro import`, as a researcher uses them.
#include <fmt/core.h>
#include <stb/stb_image_write.h>

#include <nlohmann/json.hpp>
#include <random>

#include "tests/harness/test_device.h"
#include "tests/harness/training_fixture.h"
#include "workunits/data/formats/npy.h"
#include "workunits/data/formats/picture.h"
#include "workunits/json.h"

namespace burro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class Predictions : public TrainingProgramTest {
 protected:
  Json train() { return Json::parse(answer_of({"run", "unit.json", "--out", "out", "--device", "host", "--json"})); }

  std::string predict(Words arguments) {
    arguments.insert(arguments.begin(), {"predict", "--device", "host", "out"});
    return answer_of(arguments);
  }

  // Noise, with one colour the stronger.
  void write_picture(const std::string& name, unsigned colour, Shape shape) {
    std::vector<std::uint8_t> planes;
    for (std::uint64_t i = 0; i < shape.size(); ++i) {
      planes.push_back(static_cast<std::uint8_t>(random_() % 100 + (i / shape.pixels() == colour ? 150 : 0)));
    }
    folder_.write(name, png_bytes(planes, shape));
  }

  std::mt19937 random_;
};

TEST_F(Predictions, HaveTheAccuracyOfTheRunsOwnTestAndTheSameDigitsOnADevice) {
  write_training_unit(1, "'optimizer': {'name': 'adam', 'rate': 1e-4}, 'data': {'standardize': true}");
  const double accuracy = train().at("epochs").back().at("test_accuracy");
  ASSERT_THAT(accuracy, AllOf(testing::Gt(0.2), testing::Lt(0.95)));

  const Json answer = Json::parse(predict({"test_x", "--labels", "test_y", "--json"}));
  EXPECT_NEAR(answer.at("accuracy").get<double>(), accuracy, 1e-6);
  double hits = 0;
  for (const char* name : {"0", "1", "2"}) hits += answer.at("confusion").at(name).value(name, 0.0);
  EXPECT_NEAR(hits / answer.at("samples").get<double>(), accuracy, 1e-6);

  const std::string table = predict({"test_x"});
  EXPECT_THAT(table, StartsWith("sample,label,probability,p_0,p_1,p_2\n1,"));
  EXPECT_EQ(std::count(table.begin(), table.end(), '\n'), answer.at("samples").get<int>() + 1);
  EXPECT_TRUE(answer_of({"predict", "out/model.safetensors", "test_x", "--device", test_device_name()}) == table);
  EXPECT_THAT(run_to_end(burro({"predict", "out", "test_x", "--labels", "test_y", "--device", test_device_name()})).err,
              AllOf(HasSubstr("Accuracy: "), testing::Not(HasSubstr("work-group"))));
}

TEST_F(Predictions, ReadATableOfPixelsAsTheBytesThatTheModelKnows) {
  train();
  const std::string file = folder_.read("test_x");
  std::string row;
  for (const unsigned char pixel : file.substr(16, 64)) row += fmt::format("{};", pixel);
  folder_.write("one.csv", row + "\r\n");
  EXPECT_THAT(predict({"test_x"}), StartsWith(predict({"one.csv"})));
}

TEST_F(Predictions, KeepWordsAsTextAndFindTheLabelColumn) {
  std::string rows = "id,a,b,Label\n";
  for (int i = 0; i < 40; ++i) rows += fmt::format("{},{},{},{}\n", i, i % 2, i % 5, i % 2 == 0 ? "=cmd()" : "\"a,b\"");
  folder_.write("table.csv", rows);
  write_training_unit(60,
                      "'net': '2n', 'optimizer': {'name': 'adam', 'rate': 0.1}, 'data': {'x': 'table.csv', 'ignore': "
                      "'id', 'y': null, 'test_x': null, 'test_y': null}");
  train();
  const Outcome outcome = run_to_end(burro({"predict", "out", "table.csv", "--id", "id", "--device", "host"}));
  EXPECT_THAT(outcome, exits(0, "Accuracy: 100.00% (40 of 40)"));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("\n0,'=cmd(),"), HasSubstr("\n1,\"a,b\",")));
  remove(folder_ / "out/columns.json");
  EXPECT_THAT(run_to_end(burro({"predict", "out", "table.csv"})),
              exits(2, "name the other columns with --label or --ignore"));
}

TEST_F(Predictions, OfAQuantityAreInItsOwnUnitsAndScored) {
  folder_.write("table.csv", "a,price\n0,100\n1,300\n");
  write_training_unit(
      300,
      "'net': '1n', 'loss': 'l2', 'schedule': null, 'optimizer': {'name': 'sgd', 'rate': 0.3}, "
      "'data': {'x': 'table.csv', 'label': 'price', 'y_scale': 0.01, 'y': null, 'test_x': null, 'test_y': null}");
  train();
  folder_.write("new.csv", "a,price\n2,503\n3,696\n");
  const Json answer = Json::parse(predict({"new.csv", "--label", "price", "--json"}));
  EXPECT_NEAR(answer.at("predictions").at(0).at("outputs").at(0).get<double>(), 500, 0.01);
  EXPECT_NEAR(answer.at("mean_absolute_error").get<double>(), 3.5, 0.01);
  EXPECT_NEAR(answer.at("root_mean_squared_error").get<double>(), std::sqrt(12.5), 0.01);
}

TEST_F(Predictions, SeeAPhotographUprightAsItsCameraSays) {
  using namespace std::string_literals;
  // 16 wide and 8 high, and bright in its left half.
  std::vector<std::uint8_t> pixels(std::size_t{16} * 8);
  for (std::size_t i = 0; i < pixels.size(); ++i) pixels[i] = i % 16 < 8 ? 255 : 0;
  ASSERT_NE(stbi_write_jpg((folder_ / "a.jpg").c_str(), 16, 8, 1, pixels.data(), 100), 0);
  const std::string turn_clockwise =
      "\xFF\xE1\0\x22"
      "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"s;
  folder_.write("a.jpg", folder_.read("a.jpg").insert(2, turn_clockwise));

  EXPECT_EQ(picture_shape(folder_ / "a.jpg").height, 16U);
  const std::vector<std::uint8_t> upright = read_picture(folder_ / "a.jpg", {1, 16, 8});
  for (std::size_t i = 0; i < upright.size(); ++i) EXPECT_NEAR(upright[i], i < 64 ? 255 : 0, 2) << i;
}

TEST_F(Predictions, OfAnImageModelArePicturesOfAnySizeAndAnArray) {
  write_training_unit(15,
                      "'net': 'noise0.01-1c1', 'loss': 'l2', 'schedule': null, 'optimizer': {'name': 'adam', 'rate': "
                      "0.05}, 'data': {'y': null, 'test_y': null}");
  train();
  const Shape shape{1, 11, 20};
  write_picture("given/my photo.png", 0, shape);
  predict({"given"});
  predict({"given", "--out", "outputs.npy"});

  InputFile file{folder_ / "outputs.npy", "outputs.npy"};
  const Array outputs = read_npy(file);
  ASSERT_EQ(outputs.shape_text(), "(1, 1, 11, 20)");
  ASSERT_EQ(picture_shape(folder_ / "predictions/my photo.png"), shape);
  const std::vector<std::uint8_t> given = read_picture(folder_ / "given/my photo.png", shape);
  const std::vector<std::uint8_t> made = read_picture(folder_ / "predictions/my photo.png", shape);
  for (std::size_t i = 0; i < given.size(); ++i) {
    EXPECT_NEAR(made[i], given[i], 4);  // the net has learnt to change nothing
    EXPECT_NEAR(made[i], 255 * outputs.floats[i], 0.5);
  }
  EXPECT_THAT(run_to_end(burro({"predict", "out", "given/my photo.png", "--out", "given", "--device", "host"})),
              exits(2, "would be overwritten"));
}

TEST_F(Predictions, GoFromFoldersOfPicturesToTheirNames) {
  const Words colours{"rot", "grün und gelb", "2026"};
  for (unsigned i = 0; i < 30; ++i)
    write_picture(fmt::format("paints/{}/{}.PNG", colours[i % 3], i), i % 3, {3, 9 + i, 12});
  folder_.write("paints/rot/Thumbs.db", "no picture");
  folder_.write("paints/rot/._0.png", "nor this");
  EXPECT_THAT(answer_of({"import", "paints/", "--size", "4x6"}), HasSubstr("30 pictures in 3 classes, as 3x4x6"));
  answer_of({"run", "paints-data/unit.json", "--out", "out", "--device", "host"});

  write_picture("new.png", 1, {3, 50, 40});
  EXPECT_THAT(predict({"new.png"}), HasSubstr("\nnew.png,grün und gelb,"));
  EXPECT_EQ(Json::parse(predict({"paints", "--json"})).at("confusion").at("2026"), (Json{{"2026", 10}}));
  EXPECT_THAT(run_to_end(burro({"import", "paints"})), exits(2, "is there already"));
}

TEST_F(Predictions, ImportKeepsTheSetsApartAndNamesWhatIsWrong) {
  for (const char* name : {"Train/0/a.png", "Train/1/a.png", "test/1/a.png", "val/0/a.png", "val/1/a.png"})
    write_picture(std::string{"set/"} + name, 0, {1, 5, 7});
  EXPECT_EQ(
      answer_of({"import", "set", "--json"}),
      Json::parse(
          R"({"unit": "set-data/unit.json", "shape": [1, 5, 7], "classes": 2, "training_pictures": 2, "test_pictures": 1,
              "class_names": ["0", "1"], "skipped_pictures": 0, "validation_pictures": 2})")
              .dump(1) +
          "\n");
  EXPECT_THAT(run_to_end(burro({"run", "set-data/unit.json", "--out", "apart", "--device", "cpu"})),
              exits(0, "2 for training, 2 held out, 1 for testing"));
  const Words again{"import", "set", "--out", "other"};
  folder_.write("set/Train/1/b.jpg", "cut short");
  EXPECT_THAT(run_to_end(burro(again)), exits(2, "set/Train/1/b.jpg: it is no PNG or JPEG picture, or it is damaged"));
  write_picture("set/Train/stray.png", 0, {1, 5, 7});
  EXPECT_THAT(run_to_end(burro(again)), exits(2, "stray.png has no class"));
  EXPECT_FALSE(folder_.has("other"));
}

TEST_F(Predictions, OfALabelForEachPixelAreLabelMaps) {
  Array labels{.count = 40, .extents = {8, 8}};
  for (const unsigned char pixel : folder_.read("test_x").substr(16)) labels.bytes.push_back(pixel / 90);
  folder_.write("maps.npy", npy_bytes(labels));
  write_training_unit(
      20,
      "'net': '4c1-relu-cat(|mp2-up2)-3c1', 'optimizer': {'name': 'adam', 'rate': 0.05}, 'schedule': null, "
      "'data': {'x': 'test_x', 'y': 'maps.npy', 'test_y': 'maps.npy'}");
  const double accuracy = train().at("epochs").back().at("test_accuracy");
  ASSERT_GT(accuracy, 0.8);

  const Json answer = Json::parse(predict({"test_x", "--labels", "maps.npy", "--json"}));
  EXPECT_NEAR(answer.at("accuracy").get<double>(), accuracy, 1e-6);
  predict({"test_x"});
  std::vector<std::uint8_t> first;
  for (const Json& label : answer.at("predictions").at(0).at("labels"))
    first.push_back(static_cast<std::uint8_t>(std::stoi(label.get<std::string>())));
  EXPECT_TRUE(folder_.read("predictions/01.png") == png_bytes(first, {1, 8, 8}));
  predict({"test_x", "--out", "all.csv"});
  EXPECT_THAT(folder_.read("all.csv"),
              AllOf(StartsWith("sample,position,label,probability,p_0,p_1,p_2\n1,1,"), HasSubstr("\n40,64,")));

  labels.extents = {1, 4, 16};
  folder_.write("misfit.npy", npy_bytes(labels));
  EXPECT_THAT(run_to_end(burro({"predict", "out", "test_x", "--labels", "misfit.npy"})),
              exits(2, "the model labels 8x8 positions"));

  write_picture("large.png", 0, {1, 12, 20});
  predict({"large.png", "--out", "map.png"});
  EXPECT_EQ(picture_shape(folder_ / "map.png"), (Shape{1, 12, 20}));
}

TEST_F(Predictions, ServeFollowsAFolderThatIsTrainedFurther) {
  write_training_unit(1);
  ASSERT_THAT(run_to_end(burro_run("host")), exits(0));
  write_training_unit(2);
  Command command = burro({});
  command.words.insert(command.words.begin(), {"sh", "-c", R"(
    ask() { echo '["predict", "out", "test_x", "--device", "host"]'; }
    { ask; until [ -s replies ]; do sleep 0.05; done; "$0" run unit.json --out out --device host >&2; ask; } |
      "$0" serve >replies
    tail -n 1 replies)"});
  const Json second = Json::parse(run_to_end(command).out);
  EXPECT_EQ(second.at("answer"), Json::parse(answer_of({"predict", "out", "test_x", "--device", "host", "--json"})));
}

// Both pictures are padded to 12x12 and cropped again.
TEST_F(Predictions, ServeFitsANetToEachRequestsPicturesAnew) {
  write_training_unit(1, "'net': 'cat(|mp4-up4)-1c3z', 'loss': 'l2', 'data': {'y': null, 'test_y': null}");
  ASSERT_THAT(run_to_end(burro_run("host")), exits(0));
  write_picture("a.png", 0, {1, 10, 10});
  write_picture("b.png", 0, {1, 11, 11});
  std::string requests;
  for (const std::string data : {"a.png", "b.png", "test_x"}) {
    predict({data, "--out", "alone_" + data + ".npy"});
    requests += Json{"predict", "out", data, "--device", "host", "--out", "served_" + data + ".npy"}.dump() + "\n";
  }
  folder_.write("requests", requests);
  Command command = burro({});
  command.words.insert(command.words.begin(), {"sh", "-c", R"("$0" serve <requests)"});
  EXPECT_THAT(run_to_end(command), exits(0));
  for (const std::string name : {"a.png.npy", "b.png.npy", "test_x.npy"})
    EXPECT_TRUE(folder_.read("served_" + name) == folder_.read("alone_" + name)) << name;
}

TEST_F(Predictions, ImportNamesItsClassesAndEveryBrokenPicture) {
  for (const std::string name : {"a_set/red/1", "a_set/green/1", "b_set/red/1", "b_set/green/1"})
    write_picture("pets/" + name + ".png", 0, {3, 8, 8});
  folder_.write("pets/a_set/cut.png", folder_.read("pets/a_set/red/1.png").substr(0, 60));
  folder_.write("pets/b_set/empty.jpg", "");

  EXPECT_THAT(run_to_end(burro({"import", "pets"})),
              AllOf(exits(2, "cut.png"), exits(2, "empty.jpg"), exits(2, "--skip-broken")));
  EXPECT_FALSE(folder_.has("pets-data"));
  EXPECT_THAT(run_to_end(burro({"import", "pets", "--skip-broken"})),
              exits(2, R"(folders hold "green", "red"; if those are the classes)"));
  EXPECT_THAT(answer_of({"import", "pets", "--skip-broken", "--classes"}),
              AllOf(HasSubstr("4 pictures"), HasSubstr("The classes are a_set, b_set.")));
}

}  // namespace
}  // namespace burro::test
