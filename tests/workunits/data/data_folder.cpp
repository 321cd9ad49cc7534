#include "tests/workunits/data/data_folder.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "workunits/exact_json.h"

namespace burro::test {
namespace {

std::string replaced(std::string text, char from, char to) {
  std::replace(text.begin(), text.end(), from, to);
  return text;
}

std::uint32_t crc32_of(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xEDB88320;
  }
  return ~crc;
}

}  // namespace

DataSet DataFolder::load(const DataNeeds& needs, const std::string& keys) const {
  const std::string text = "{'x': 'x'" + (keys.empty() ? "" : ", " + keys) + "}";
  return DataSet::load(parse_exact_json(replaced(text, '\'', '"')), needs,
                       [&](const std::string& name) { return path() / name; });
}

std::string DataFolder::canonical(const DataNeeds& needs, const std::string& keys) const {
  return replaced(load(needs, keys).canonical().dump(), '"', '\'');
}

std::string DataFolder::refusal(const DataNeeds& needs, const std::string& keys) const try {
  static_cast<void>(load(needs, keys));
  return "";
} catch (const InputError& error) {
  return replaced(error.what(), '"', '\'');
}

std::vector<float> values_of(const Samples& samples) {
  std::vector<float> values;
  for (std::uint64_t i = 0; i < samples.count * samples.shape.size(); ++i) values.push_back(samples.value(i));
  return values;
}

std::string gzipped(std::string_view bytes) {
  std::string file{"\x1f\x8b\x08\0\0\0\0\0\0\x03\x01", 11};
  const auto append = [&](std::uint64_t number, int size) {
    for (int i = 0; i < size; ++i) file += static_cast<char>(number >> 8 * i);
  };
  append(bytes.size(), 2);
  append(~bytes.size(), 2);
  file += bytes;
  append(crc32_of(bytes), 4);
  append(bytes.size(), 4);
  return file;
}

}  // namespace burro::test
