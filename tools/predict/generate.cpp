#include "tools/predict/generate.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "support/errors.h"
#include "support/text.h"
#include "workunits/train/checks/cross_checks.h"

namespace burro::predict {
namespace {

std::size_t count_choices(const StoredModel& model, bool writes_bytes) {
  if (!model.is_language_model())
    throw InputError{R"(this is no language model; train one on a "text", or use `burro predict`)"};
  std::uint64_t choices = model.output().channels;
  if (writes_bytes && !model.was_trained_on_text && choices > nn::kByteLevels)
    throw InputError{fmt::format("its {} tokens cannot be bytes; leave out --bytes", choices)};
  if (writes_bytes) choices = std::min<std::uint64_t>(choices, nn::kByteLevels);
  for (const nn::Layer& layer : model.net.layers()) {
    if (layer.type->traits.takes == nn::DataType::kToken) choices = std::min<std::uint64_t>(choices, layer.tokens);
  }
  return choices;
}

// A list as a tokenizer prints it will do: "[464, 3290]".
Tokens numbers_in(std::string_view text, std::string_view what, bool may_be_bytes) {
  constexpr std::string_view kBetween = " \t\r\n,[]";
  Tokens tokens;
  for (std::size_t at = text.find_first_not_of(kBetween); at < text.size(); at = text.find_first_not_of(kBetween, at)) {
    const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), tokens.emplace_back());
    if (error != std::errc{}) {
      throw InputError{fmt::format(
          R"(it was trained on tokens, and Burro has no tokenizer, so {} must be token numbers, such as "7 0 12", )"
          "and not {}{}",
          what, excerpt(text), may_be_bytes ? ". If each token is a byte, say --bytes" : "")};
    }
    at = end - text.data();
  }
  return tokens;
}

// The bytes at the end that begin a letter of UTF-8, and are too few for it.
std::size_t unfinished_letter_of(const Tokens& bytes) {
  for (std::size_t count = 1; count <= std::min<std::size_t>(bytes.size(), 3); ++count) {
    const std::size_t length = std::countl_one(static_cast<std::uint8_t>(bytes[bytes.size() - count]));
    if (length != 1) return length > count && length <= 4 ? count : 0;
  }
  return 0;
}

bool ends_with_start_of(const Tokens& text, const Tokens& mark, std::size_t count) {
  return count <= text.size() && std::ranges::equal(std::span{text}.last(count), std::span{mark}.first(count));
}

}  // namespace

TextGenerator::TextGenerator(inference::LoadedModel& loaded, const Generation& wanted)
    : loaded_{loaded},
      wanted_{wanted},
      writes_bytes_{loaded.model.was_trained_on_text || wanted.takes_tokens_for_bytes},
      context_{loaded.model.input().size()},
      choices_{count_choices(loaded.model, writes_bytes_)} {
  const StoredModel& model = loaded.model;
  const auto tokens_of = [&](const std::string& text, const std::string& what) {
    const std::vector<std::uint8_t> bytes(text.begin(), text.end());
    Tokens tokens = writes_bytes_ ? Tokens(bytes.begin(), bytes.end())
                                  : numbers_in(text, what, model.output().channels <= nn::kByteLevels);
    if (tokens.empty())
      throw InputError{fmt::format("{} is empty, and needs a {}", what, writes_bytes_ ? "byte" : "token number")};
    check_tokens(model.net, {std::ranges::max(tokens), "in " + what});
    return tokens;
  };
  prompt_ = tokens_of(wanted.prompt, "the prompt");
  for (const std::string& mark : wanted.stop_marks) stop_marks_.push_back(tokens_of(mark, "the stop mark"));
  if (wanted.slide == 0 || wanted.slide > context_)
    throw InputError{fmt::format("--slide must be from 1 to its context of {}", context_)};
  const std::span<const std::uint32_t> end = std::span{prompt_}.last(std::min(prompt_.size(), context_));
  seen_.assign(end.begin(), end.end());
}

bool TextGenerator::write(const std::function<bool(const Tokens&)>& show) {
  Tokens held;
  while (draws_ < wanted_.length) {
    held.push_back(draw());
    std::size_t mark_length = 0;
    for (const Tokens& mark : stop_marks_) {
      if (ends_with_start_of(held, mark, mark.size())) mark_length = std::max(mark_length, mark.size());
    }
    const auto end = held.end() - static_cast<std::ptrdiff_t>(mark_length != 0 ? mark_length : undecided_end_of(held));
    if (!show({held.begin(), end}) || mark_length != 0) return mark_length != 0;
    held.erase(held.begin(), end);
  }
  if (writes_bytes_) finish_letter(held);
  show(held);
  return false;
}

std::uint32_t TextGenerator::draw() {
  if (seen_.size() > context_) seen_.erase(seen_.begin(), seen_.begin() + wanted_.slide);
  const std::vector<float> logits = loaded_.logits_after(seen_);
  return seen_.emplace_back(draw_token(std::span{logits}.first(choices_), wanted_.sampling, draws_++));
}

// If the model does not go on with the letter, its bytes are no UTF-8 anyway, and the text keeps its length.
void TextGenerator::finish_letter(Tokens& held) {
  Tokens longer = held;
  while (unfinished_letter_of(longer) != 0) {
    if (std::countl_one(static_cast<std::uint8_t>(longer.emplace_back(draw()))) != 1) return;
  }
  held = longer;
}

std::size_t TextGenerator::undecided_end_of(const Tokens& held) const {
  std::size_t longest = writes_bytes_ ? unfinished_letter_of(held) : 0;
  for (const Tokens& mark : stop_marks_) {
    for (std::size_t count = longest + 1; count < mark.size(); ++count) {
      if (ends_with_start_of(held, mark, count)) longest = count;
    }
  }
  return longest;
}

}  // namespace burro::predict
