#include "workunits/data/samples/samples.h"

namespace burro {
namespace {

// Where a mapped file has the value with this index.
std::uint64_t place_in_file(const Samples& samples, std::uint64_t index) {
  if (samples.mapped_layout == Layout::kChannelsFirst) return index;
  const auto within = static_cast<std::uint32_t>(index % samples.shape.size());
  const auto pixels = static_cast<std::uint32_t>(samples.shape.pixels());
  return index - within + std::uint64_t{within % pixels} * samples.shape.channels + within / pixels;
}

template <typename Value>
std::vector<Value> mapped_sample(const Samples& samples, std::span<const Value> all, std::uint64_t sample) {
  const std::span<const Value> stored = all.subspan(sample * samples.shape.size(), samples.shape.size());
  std::vector<Value> values(stored.begin(), stored.end());
  if (samples.mapped_layout == Layout::kChannelsFirst) return values;
  for (std::uint64_t channel = 0, i = 0; channel < samples.shape.channels; ++channel) {
    for (std::uint64_t at = channel; at < stored.size(); at += samples.shape.channels) values[i++] = stored[at];
  }
  return values;
}

}  // namespace

float Samples::value_on_disk(std::uint64_t index) const {
  if (corpus) return corpus->tokens(first_token + index, 1).front();
  const std::uint64_t place = place_in_file(*this, index);
  return mapped.bytes.empty() ? mapped.floats[place] * mapped_scale : levels[mapped.bytes[place]];
}

void Samples::append_sample(std::uint64_t sample, std::vector<std::byte>& batch) const {
  const auto append = [&](const auto& values) {
    const std::span<const std::byte> part = std::as_bytes(std::span{values});
    batch.insert(batch.end(), part.begin(), part.end());
  };
  if (corpus) return append(corpus->tokens(first_token + sample * shape.size(), shape.size()));
  if (!mapped.bytes.empty()) return append(mapped_sample(*this, mapped.bytes, sample));
  if (!mapped.floats.empty()) {
    std::vector<float> values = mapped_sample(*this, mapped.floats, sample);
    for (float& value : values) value *= mapped_scale;
    return append(values);
  }
  const auto append_from = [&](const auto& stored) {
    if (one_hots.empty()) return append(std::span{stored}.subspan(sample * shape.size(), shape.size()));
    append(one_hots.sample_in_full(stored, sample));
  };
  bytes.empty() ? append_from(floats) : append_from(bytes);
}

void Samples::append_samples(std::span<const std::uint32_t> samples, std::vector<std::byte>& batch) const {
  if (mapped.file) mapped.file->require_unchanged();
  for (const std::uint32_t sample : samples) append_sample(sample, batch);
}

}  // namespace burro
