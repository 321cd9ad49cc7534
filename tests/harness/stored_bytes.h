// Checkpoints as strings, which the product only ever streams.
#pragma once

#include "checkpoint/frame.h"
#include "workunits/data/formats/safetensors.h"

namespace burro::test {

inline std::string checkpoint_bytes(const checkpoint::Frame& frame) {
  return all_bytes_of([&](const ByteSink& sink) { checkpoint::encode(frame, sink); });
}

inline std::optional<checkpoint::Frame> frame_in(std::string_view bytes, std::size_t part_length = 1 << 16) {
  const auto in_parts = [&](const ByteSink& sink) {
    for (std::size_t at = 0; at < bytes.size(); at += part_length) sink(bytes.substr(at, part_length));
  };
  return checkpoint::decode(in_parts, bytes.size());
}

}  // namespace burro::test
