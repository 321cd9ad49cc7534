#include "workunits/train/input_ranges.h"

#include <nlohmann/json.hpp>

#include "workunits/data/value_checks.h"
#include "workunits/result.h"
#include "workunits/side_file.h"

namespace burro {

std::string ranges_json_text(const Samples& samples) {
  Json object;
  for (const ValueRange& range : channel_ranges(samples)) {
    object["least"].push_back(float_json(static_cast<float>(range.least)));
    object["most"].push_back(float_json(static_cast<float>(range.most)));
  }
  return side_file_text(std::move(object));
}

std::vector<ValueRange> read_ranges(const std::filesystem::path& path) {
  std::vector<ValueRange> ranges;
  read_side_file(path, [&](const Json& object) {
    for (const Json& least : list_in(object.at("least")))
      ranges.push_back({least.get<float>(), object.at("most").at(ranges.size()).get<float>()});
  });
  return ranges;
}

}  // namespace burro
