#include "worker/train/buffer_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.h"

namespace burro::train {

nn::BufferId BufferList::bytes(const std::string& purpose, std::uint64_t count) {
  constexpr std::uint64_t kLeast = nn::kWidestVector * sizeof(float);  // OpenCL has no empty buffers
  const auto [entry, is_new] = ids_.emplace(purpose, specs_.size());
  if (is_new) specs_.push_back({.purpose = purpose, .bytes = kLeast});
  specs_[entry->second].bytes = std::max(specs_[entry->second].bytes, count);
  return entry->second;
}

nn::BufferId BufferList::floats(const std::string& purpose, std::uint64_t count) {
  constexpr std::uint64_t kMost = std::uint64_t{1} << 30;
  if (count > kMost) {
    throw InputError{
        fmt::format("{} would take {} values, and the limit is {}; lower \"batch\"", purpose, count, kMost)};
  }
  return bytes(purpose, count * sizeof(float));
}

nn::BufferId BufferList::table(const std::string& purpose, std::vector<float> contents) {
  const nn::BufferId id = floats(purpose, contents.size());
  specs_[id].contents = std::move(contents);
  return id;
}

std::uint64_t BufferList::total_bytes() const {
  std::uint64_t total = 0;
  for (const BufferSpec& spec : specs_) total += spec.bytes;
  return total;
}

const BufferSpec& BufferList::largest() const {
  return *std::max_element(specs_.begin(), specs_.end(),
                           [](const BufferSpec& a, const BufferSpec& b) { return a.bytes < b.bytes; });
}

}  // namespace burro::train
