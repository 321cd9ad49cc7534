#include "worker/train/snapshot.h"

#include <fmt/core.h>

#include <bit>
#include <cstring>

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

template <typename Element>
void append(std::string& bytes, const std::vector<Element>& elements) {
  bytes.append(reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(Element));
}

template <typename Element>
std::vector<Element> take(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size() / sizeof(Element)) throw InputError{kMisfit};
  std::vector<Element> elements(count);
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(elements.data()), count * sizeof(Element)));
  return elements;
}

}  // namespace

std::string Snapshot::encode() const {
  std::string bytes;
  bytes.reserve(sizeof(Header) + history.epochs.size() * sizeof(EpochRecord) +
                (state.size() + kept_model.size()) * sizeof(float));
  append(bytes,
         std::vector{Header{history.passes_done, history.diverged_step, history.epochs.size(), history.current}});
  append(bytes, history.epochs);
  append(bytes, state);
  append(bytes, kept_model);
  return bytes;
}

std::optional<History> Snapshot::history_in(std::string_view bytes) try {
  const Header header = take<Header>(bytes, 1).front();
  return History{header.passes_done, header.diverged_step, header.current, take<EpochRecord>(bytes, header.epochs)};
} catch (const InputError&) {
  return std::nullopt;
}

Snapshot Snapshot::decode(std::string_view bytes, const Course& course, const StateLayout& layout) {
  const Header header = take<Header>(bytes, 1).front();
  if (header.passes_done > course.passes() || header.diverged_step > course.steps()) {
    const bool has_begun_another =
        header.diverged_step != 0 || header.passes_done > header.epochs * (course.passes() / course.epochs());
    throw InputError{
        fmt::format("the checkpoint is past this unit's end. Raise \"epochs\" to {} or more, choose another "
                    "folder with --out, or add --fresh to start again",
                    header.epochs + (has_begun_another ? 1 : 0))};
  }
  Snapshot snapshot{.history = {.passes_done = header.passes_done,
                                .diverged_step = header.diverged_step,
                                .current = header.current,
                                .epochs = take<EpochRecord>(bytes, header.epochs)},
                    .state = take<float>(bytes, layout.size),
                    .kept_model = take<float>(bytes, layout.model_size)};
  const bool is_over = header.passes_done == course.passes();
  if (!bytes.empty() || header.epochs != (is_over ? course.epochs() : course.pass(header.passes_done).epoch)) {
    throw InputError{kMisfit};
  }
  return snapshot;
}

}  // namespace burro::train
