#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>

#include "support/errors.h"
#include "support/text.h"
#include "workunits/choices.h"
#include "workunits/train/layer_text.h"
#include "workunits/train/layer_words.h"

namespace burro {
namespace {

// Spaces may stand between words, numbers and signs, but not inside them.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_{text} { skip(0); }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool at_number() const { return rest_.find_first_of("0123456789.") == 0; }

  bool take(char sign) {
    if (!rest_.starts_with(sign)) return false;
    skip(1);
    return true;
  }

  void expect(char sign) {
    if (!take(sign)) refuse(fmt::format("\"{}\"", sign));
  }

  std::string_view word() {
    const std::string_view letters = rest_.substr(0, rest_.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
    skip(letters.size());
    return letters;
  }

  std::uint32_t whole(std::string_view what, std::uint32_t least, std::uint32_t most) {
    std::uint32_t number = 0;
    if (!read(what, number) || number < least || number > most) {
      throw InputError{fmt::format("{} must be from {} to {}", what, least, most)};
    }
    return number;
  }

  // "3" or "3x5"
  Extent extent(std::string_view what, std::uint32_t least, std::uint32_t most) {
    const std::uint32_t height = whole(what, least, most);
    return {height, take('x') ? whole(what, least, most) : height};
  }

  float amount(const AmountOption& option) {
    float number = 0;
    if (!read(option.key, number) || !(number == 0 || (number >= kLeastSetting && number <= option.most))) {
      throw InputError{fmt::format("{} must be 0, or from {} to {}", option.key, kLeastSetting,
                                   option.most == kLargestBelowOne ? "below 1" : fmt::format("{}", option.most))};
    }
    return number == 0 ? 0 : number;  // never -0
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    throw InputError{fmt::format("expected {}, but found {}", expected, at_end() ? "nothing" : excerpt(rest_))};
  }

 private:
  // False if the number does not fit.
  template <typename Number>
  bool read(std::string_view what, Number& number) {
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error == std::errc::invalid_argument) refuse(fmt::format("a number for {}", what));
    skip(end - rest_.data());
    return error == std::errc{};
  }

  void skip(std::size_t length) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n", length), rest_.size()));
  }

  std::string_view rest_;
};

std::optional<LayerType> type_called(std::string_view word) {
  if (word == "dropout") return LayerType::kDropout;
  for (std::size_t i = 0; i < kLayerWords.size(); ++i) {
    if (kLayerWords.at(i).word == word) return static_cast<LayerType>(i);
  }
  return std::nullopt;
}

bool has_outputs(LayerType type) { return type == LayerType::kDense || type == LayerType::kConv; }

bool is_activation(std::string_view word) {
  const std::optional<LayerType> type = type_called(word);
  return word == "linear" || (type && *type >= LayerType::kRelu && *type <= LayerType::kScaledTanh);
}

void refuse_softmax(std::string_view word) {
  if (word == "softmax") throw InputError{"softmax belongs to the cross_entropy loss, which applies it; leave it out"};
}

Layer layer_of_type(LayerType type) {
  return {.type = type,
          .has_bias = has_outputs(type) || type == LayerType::kBatchNorm,
          .amount = word_of(type).amount.preset};
}

std::vector<std::string_view> option_names(LayerType type) {
  std::vector<std::string_view> names;
  if (type == LayerType::kConv) names = {"stride", "pad", "padzeros", "z", "skip"};
  if (is_pool(type)) names = {"stride"};
  if (const std::string_view key = word_of(type).amount.key; !key.empty()) names = {key};
  if (has_outputs(type)) {
    names.insert(names.end(), {"nobias", "linear"});
    for (const LayerWord& entry : kLayerWords) {
      if (is_activation(entry.word)) names.push_back(entry.word);
    }
  }
  return names;
}

class LayerParser {
 public:
  explicit LayerParser(std::string_view text) : text_{text}, scanner_{text} {}

  Net parse() {
    if (text_ == "linear") return {};
    read_type();
    read_sizes();
    if (scanner_.take('{') && !scanner_.take('}')) {
      do {
        read_option();
      } while (scanner_.take(','));
      scanner_.expect('}');
    }
    if (!scanner_.at_end()) scanner_.refuse(R"("-" before the next layer)");
    return activation_ ? Net{layer_, layer_of_type(*activation_)} : Net{layer_};
  }

 private:
  void read_type() {
    const std::uint32_t outputs = scanner_.at_number() ? scanner_.whole("the count of outputs", 1, kMaxSampleSize) : 0;
    const std::string_view word = scanner_.word();
    refuse_softmax(word);
    const std::optional<LayerType> type = type_called(word);
    if (!type || has_outputs(*type) != (outputs != 0)) {
      std::vector<std::string_view> examples;
      for (const LayerWord& entry : kLayerWords) examples.push_back(entry.example);
      throw InputError{"unknown layer; " + suggestion(text_, examples)};
    }
    layer_ = layer_of_type(*type);
    layer_.outputs = outputs;
  }

  void read_sizes() {
    const AmountOption& amount = word_of(layer_.type).amount;
    if (layer_.type == LayerType::kConv) {
      layer_.window = scanner_.extent("the filter's size", 1, kMaxWindow);
      if (scanner_.take('z')) set_padding(half_of(layer_.window));
    } else if (is_pool(layer_.type)) {
      layer_.stride = layer_.window = scanner_.extent("the pool's size", 1, kMaxWindow);
    } else if (layer_.type == LayerType::kCrop) {
      layer_.window = scanner_.extent("the crop's size", 1, kMaxSide);
    } else if (layer_.type == LayerType::kShift) {
      layer_.padding = scanner_.extent("the shift", 0, kMaxSide);
    } else if (!amount.key.empty() && scanner_.at_number()) {
      note(amount.key);
      layer_.amount = scanner_.amount(amount);
    }
  }

  void read_option() {
    const std::vector<std::string_view> names = option_names(layer_.type);
    if (names.empty()) throw InputError{"this layer takes no options"};
    const std::string_view key = scanner_.word();
    if (key.empty()) scanner_.refuse("an option");
    refuse_softmax(key);
    choice_among("option", key, names);
    note(is_activation(key) ? "an activation" : key);
    if (is_activation(key)) {
      activation_ = type_called(key);
    } else if (key == "nobias") {
      layer_.has_bias = false;
    } else if (key == "z" || key == "padzeros") {
      set_padding(half_of(layer_.window));
    } else {
      scanner_.expect('=');
      read_value(key);
    }
  }

  void read_value(std::string_view key) {
    if (key == "stride") {
      layer_.stride = scanner_.extent(key, 1, kMaxWindow);
    } else if (key == "pad") {
      set_padding(scanner_.extent(key, 0, kMaxWindow));
    } else if (key == "skip") {
      scanner_.whole(key, 0, kMaxSide);  // DeepCL does not use it either
    } else {
      layer_.amount = scanner_.amount(word_of(layer_.type).amount);
    }
  }

  void set_padding(Extent padding) {
    if (!given_.insert("padding").second && padding != layer_.padding) {
      throw InputError{R"("z" and "pad" disagree; give only one of them)"};
    }
    layer_.padding = padding;
  }

  void note(std::string_view setting) {
    if (!given_.insert(setting).second) throw InputError{fmt::format("{} is given twice", setting)};
  }

  std::string_view text_;
  Scanner scanner_;
  Layer layer_;
  std::optional<LayerType> activation_;
  std::set<std::string_view> given_;
};

}  // namespace

Net parse_layer(std::string_view text) { return LayerParser{text}.parse(); }

}  // namespace burro
