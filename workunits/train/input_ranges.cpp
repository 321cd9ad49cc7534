#include "workunits/train/input_ranges.h"

#include <nlohmann/json.hpp>

#include "workunits/result.h"
#include "workunits/side_file.h"

namespace burro {

std::string ranges_json_text(const Samples& samples) {
  Json object;
  for (const TrainedRange& range : trained_ranges_of(samples)) {
    object["least"].push_back(float_json(static_cast<float>(range.least)));
    object["most"].push_back(float_json(static_cast<float>(range.most)));
    object["small"].push_back(float_json(static_cast<float>(range.small)));
  }
  return side_file_text(std::move(object));
}

std::vector<TrainedRange> read_ranges(const std::filesystem::path& path) {
  std::vector<TrainedRange> ranges;
  read_side_file(path, [&](const Json& object) {
    const auto number = [&](const char* key) { return object.at(key).at(ranges.size()).get<float>(); };
    while (ranges.size() < list_in(object.at("least")).size())
      ranges.push_back({{number("least"), number("most")}, object.contains("small") ? number("small") : 0});
  });
  return ranges;
}

}  // namespace burro
