// Bytes that come in parts, so that a large file never has to be in memory as a whole.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace burro {

using ByteSink = std::function<void(std::string_view part)>;
// Hands all of its parts to the sink, in order.
using ByteSource = std::function<void(const ByteSink& sink)>;

template <typename Element>
std::string_view raw_bytes(std::span<Element> elements) {
  return {reinterpret_cast<const char*>(elements.data()), elements.size_bytes()};
}

inline std::string all_bytes_of(const ByteSource& source) {
  std::string bytes;
  source([&](std::string_view part) { bytes += part; });
  return bytes;
}

}  // namespace burro
