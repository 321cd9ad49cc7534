#include "worker/jobs/train/state/snapshot.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "support/errors.h"

namespace burro::train {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are copied as bytes");

struct Header {
  std::uint64_t passes_done;
  std::uint64_t diverged_step;
  std::uint64_t epochs;
  EpochRecord current;
};

constexpr const char* kMisfit = "the checkpoint does not fit this unit; add --fresh to start again";

std::uint64_t history_size(std::uint64_t epochs) { return sizeof(Header) + epochs * sizeof(EpochRecord); }

Snapshot view_of(History history, checkpoint::State bytes, const nn::StateLayout& layout) {
  const auto* state = reinterpret_cast<const float*>(bytes->data() + history_size(history.epochs.size()));
  return {std::move(history), std::move(bytes), {state, layout.size}, {state + layout.size, layout.kept_size}};
}

}  // namespace

std::uint64_t Snapshot::size_for(std::uint64_t epochs, const nn::StateLayout& layout) {
  return history_size(epochs) + sizeof(float) * (std::uint64_t{layout.size} + layout.kept_size);
}

Snapshot Snapshot::make(History history, const nn::StateLayout& layout, const Fill& fill, std::string storage) {
  const Header header{history.passes_done, history.diverged_step, history.epochs.size(), history.current};
  std::string bytes = std::move(storage);
  bytes.resize(size_for(header.epochs, layout));
  std::ranges::copy(raw_bytes(std::span{history.epochs}),
                    std::ranges::copy(raw_bytes(std::span{&header, 1}), bytes.begin()).out);
  auto* state = reinterpret_cast<float*>(bytes.data() + history_size(header.epochs));
  fill({state, layout.size}, {state + layout.size, layout.kept_size});
  return view_of(std::move(history), checkpoint::state_from(std::move(bytes)), layout);
}

std::optional<History> Snapshot::history_in(std::string_view bytes) {
  Header header{};
  if (bytes.copy(reinterpret_cast<char*>(&header), sizeof header) < sizeof header) return std::nullopt;
  bytes.remove_prefix(sizeof header);
  if (header.epochs > bytes.size() / sizeof(EpochRecord)) return std::nullopt;
  History history{header.passes_done, header.diverged_step, header.current, std::vector<EpochRecord>(header.epochs)};
  bytes.copy(reinterpret_cast<char*>(history.epochs.data()), header.epochs * sizeof(EpochRecord));
  return history;
}

Snapshot Snapshot::decode(checkpoint::State bytes, const BatchSchedule& batches, const nn::StateLayout& layout) {
  std::optional<History> history = history_in(*bytes);
  if (!history) throw InputError{kMisfit};
  const std::uint64_t epochs = history->epochs.size();
  if (history->passes_done > batches.passes() || history->diverged_step > batches.steps()) {
    const bool has_begun_another =
        history->diverged_step != 0 || history->passes_done > epochs * (batches.passes() / batches.epochs());
    throw InputError{
        fmt::format("the checkpoint is past this unit's end. Raise \"epochs\" to {} or more, choose another "
                    "folder with --out, or add --fresh to start again",
                    epochs + (has_begun_another ? 1 : 0))};
  }
  if (bytes->size() != size_for(epochs, layout) || epochs != batches.epochs_before(history->passes_done) ||
      history->passes_done < batches.first_pass() || history->passes_done > batches.end_pass()) {
    throw InputError{kMisfit};
  }
  return view_of(std::move(*history), std::move(bytes), layout);
}

}  // namespace burro::train
