#include "nn/layer_parser.h"

#include "nn/layers/list.h"
#include "support/choices.h"

namespace burro::nn {
namespace {

// Null if there is none.
const LayerType* type_called(std::string_view word) {
  for (const LayerType* type : layer_types()) {
    if (!word.empty() && (word == type->traits.word || word == type->traits.alias)) return type;
  }
  return nullptr;
}

void refuse_softmax(std::string_view word) {
  if (word == "softmax") throw InputError{"softmax belongs to the cross_entropy loss, which applies it; leave it out"};
}

Layer layer_of(const LayerType& type) { return {.type = &type, .amount = type.traits.amount.preset}; }

class LayerParser {
 public:
  explicit LayerParser(std::string_view text) : text_{text}, scanner_{text} {}

  std::vector<Layer> parse() {
    if (text_ == "linear") return {};
    read_type();
    layer_.type->read_size(scanner_, layer_);
    if (!amount().key.empty() && scanner_.at_number()) {
      require_first(amount().key);
      layer_.amount = scanner_.amount(amount());
    }
    if (scanner_.take('{') && !scanner_.take('}')) {
      do {
        read_option();
      } while (scanner_.take(','));
      scanner_.expect('}');
    }
    if (!scanner_.at_end()) scanner_.refuse(R"("-" before the next layer)");
    if (activation_ == nullptr) return {layer_};
    return {layer_, layer_of(*activation_)};
  }

 private:
  [[nodiscard]] const AmountOption& amount() const { return layer_.type->traits.amount; }

  // Only one word has a digit.
  std::string_view read_word() {
    const std::string_view word = scanner_.word();
    return word == "relu" && scanner_.take('6') ? "relu6" : word;
  }

  void read_type() {
    const std::uint32_t outputs = scanner_.at_number() ? scanner_.whole("the count of outputs", 1, kMaxSampleSize) : 0;
    const std::string_view word = read_word();
    refuse_softmax(word);
    if (word == "res" || join_called(word) != nullptr)
      throw InputError{
          fmt::format("it needs its branches in brackets, as in {}({}8c3z-relu)", word, word == "res" ? "" : "|")};
    const LayerType* type = type_called(word);
    if (type == nullptr || type->traits.has_outputs != (outputs != 0)) {
      std::vector<std::string_view> examples;
      for (const LayerType* known : layer_types()) examples.push_back(known->traits.example);
      throw InputError{"unknown layer; " + suggestion(text_, examples)};
    }
    layer_ = layer_of(*type);
    layer_.outputs = outputs;
  }

  // The keys come in this order: the type's own options, then its amount, or else the activations.
  void read_option() {
    const std::vector<LayerOption> options = layer_.type->options();
    std::vector<std::string_view> keys;
    for (const LayerOption& option : options) keys.push_back(option.key);
    if (!amount().key.empty()) keys.push_back(amount().key);
    if (layer_.type->traits.has_outputs) keys.emplace_back("linear");
    for (const LayerType* type : layer_types()) {
      if (layer_.type->traits.has_outputs && type->traits.is_activation) keys.push_back(type->traits.word);
    }
    if (keys.empty()) throw InputError{"this layer takes no options"};
    const std::string_view key = read_word();
    if (key.empty()) scanner_.refuse("an option");
    refuse_softmax(key);
    const std::size_t choice = choice_among("option", key, keys);
    const bool is_activation = choice >= options.size() && key != amount().key;
    require_first(is_activation ? "an activation" : key);
    if (is_activation) {
      activation_ = type_called(key);
    } else if (choice < options.size()) {
      options[choice].read(scanner_, layer_);
    } else {
      scanner_.expect('=');
      layer_.amount = scanner_.amount(amount());
    }
  }

  void require_first(std::string_view setting) {
    if (!scanner_.is_first(setting)) throw InputError{fmt::format("{} is given twice", setting)};
  }

  std::string_view text_;
  Scanner scanner_;
  Layer layer_;
  const LayerType* activation_ = nullptr;
};

}  // namespace

std::vector<Layer> parse_layer(std::string_view text) { return LayerParser{text}.parse(); }

const LayerType* join_called(std::string_view word) {
  const LayerType* type = type_called(word);
  return type != nullptr && type->traits.is_join ? type : nullptr;
}

}  // namespace burro::nn
