// One function for each parser that Burro has of its own. Given any bytes, it must return, or throw an InputError.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace burro::test {

struct FuzzTarget {
  std::function<void(const std::string& bytes)> parse;
  std::vector<std::string> seeds;  // all of them good
};

const std::map<std::string, FuzzTarget>& fuzz_targets();

}  // namespace burro::test
