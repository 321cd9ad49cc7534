// The fixture of tests that parse training units on a table of five rows, or on files of their own.
#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "tests/workunits/data/csv_fixture.h"
#include "workunits/exact_json.h"
#include "workunits/train/train_unit.h"

namespace burro::test {

class UnitTest : public CsvTest {
 protected:
  UnitTest() { folder.write("x", "a,b,label\n1,2,0\n3,5,0\n2,7,0\n5,1,1\n4,4,1\n"); }

  // `keys` has ' for each ".
  [[nodiscard]] TrainUnit unit_with(const std::string& net, std::string keys, const std::string& data = "") const {
    keys = fmt::format("{{'net': '{}', 'data': {{'x': 'x'{}}}, {}}}", net, data, keys);
    std::replace(keys.begin(), keys.end(), '\'', '"');
    return TrainUnit::parse(
        parse_exact_json(keys), [&](const std::string& name) { return folder / name; }, reading);
  }

  [[nodiscard]] std::string refusal_with(const std::string& net, const std::string& keys,
                                         const std::string& data = "") const try {
    static_cast<void>(unit_with(net, keys, data));
    return "";
  } catch (const InputError& error) {
    return error.what();
  }

  UnitReading reading;
};

}  // namespace burro::test
