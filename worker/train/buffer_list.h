// The buffers of a training run, worked out before any is allocated. They are known by their purposes, so that passes
// share them, and each is as large as its largest use.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "kernels/nn/op.h"

namespace burro::train {

struct BufferSpec {
  std::string purpose;
  std::uint64_t bytes = 0;
  std::vector<float> contents;  // of a table
};

class BufferList {
 public:
  nn::BufferId bytes(const std::string& purpose, std::uint64_t count);
  // Throws an InputError if kernels could not index so many.
  nn::BufferId floats(const std::string& purpose, std::uint64_t count);
  nn::BufferId table(const std::string& purpose, std::vector<float> contents);

  [[nodiscard]] const std::vector<BufferSpec>& all() const { return specs_; }
  [[nodiscard]] std::uint64_t total_bytes() const;
  [[nodiscard]] const BufferSpec& largest() const;

 private:
  std::vector<BufferSpec> specs_;
  std::map<std::string, nn::BufferId> ids_;
};

}  // namespace burro::train
