// The grammar around the layers:
//   chain = item ("-" item)*
//   item  = count "*" item | "(" chain ")" | layer
#include "nn/netdef.h"

#include <fmt/core.h>

#include <charconv>

#include "nn/graph/layer_type.h"
#include "nn/layer_parser.h"

namespace burro::nn {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kSpaces = " \t\r\n";
constexpr int kMaxDepth = 16;

// Is the "-" at this place that of "1e-3"? No layer ends in a digit and an "e".
bool is_sign_of_exponent(std::string_view text, std::size_t place) {
  return place >= 2 && text[place - 1] == 'e' &&
         (text[place - 2] == '.' || kDigits.find(text[place - 2]) != std::string_view::npos);
}

std::size_t length_of_layer(std::string_view text) {
  bool in_braces = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '{' || text[i] == '}') in_braces = text[i] == '{';
    if (!in_braces && (text[i] == ')' || (text[i] == '-' && !is_sign_of_exponent(text, i)))) return i;
  }
  return text.size();
}

class ChainParser : Scanner {
 public:
  using Scanner::Scanner;

  std::vector<Layer> parse() {
    if (!rest_.empty()) read_chain(0);
    if (!rest_.empty()) refuse(R"("-")");
    return net_;
  }

 private:
  void read_chain(int depth) {
    do {
      read_item(depth);
    } while (take('-'));
  }

  void read_item(int depth) {
    if (depth > kMaxDepth) throw InputError{fmt::format("repeats and brackets nest more than {} deep", kMaxDepth)};
    if (at_repeat()) {
      read_repeat(depth);
    } else if (take('(')) {
      read_chain(depth + 1);
      if (!take(')')) refuse("\")\"");
    } else {
      read_layer();
    }
  }

  [[nodiscard]] bool at_repeat() const {
    const std::size_t after_digits = rest_.find_first_not_of(kDigits);
    const std::size_t sign = rest_.find_first_not_of(kSpaces, after_digits);
    return after_digits != 0 && sign != std::string_view::npos && rest_[sign] == '*';
  }

  void read_repeat(int depth) {
    std::size_t count = kMaxLayers + 1;  // stays so if the number does not fit
    std::from_chars(rest_.data(), rest_.data() + rest_.size(), count);
    require_room(count);
    skip(rest_.find('*') + 1);
    const std::size_t first = net_.size();
    read_item(depth + 1);
    const std::size_t length = net_.size() - first;
    require_room(first + count * length);
    net_.resize(first + count * length);
    for (std::size_t i = first + length; i < net_.size(); ++i) net_[i] = net_[i - length];
  }

  void read_layer() {
    const std::size_t length = length_of_layer(rest_);
    if (length == 0) refuse("a layer");
    const std::string text = trimmed(rest_.substr(0, length));
    try {
      for (const Layer& layer : parse_layer(text)) net_.push_back(layer);
    } catch (const InputError& error) {
      throw InputError{fmt::format("layer {}, {}: {}", net_.size() + 1, excerpt(text), error.what())};
    }
    require_room(net_.size());
    skip(length);
  }

  static void require_room(std::size_t layers) {
    if (layers > kMaxLayers) throw InputError{fmt::format("the net has more than {} layers", kMaxLayers)};
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    throw InputError{fmt::format("expected {} {}, but found {}", expected,
                                 net_.empty() ? "at the start" : fmt::format("after layer {}", net_.size()),
                                 rest_.empty() ? "nothing" : excerpt(rest_))};
  }

  std::vector<Layer> net_;
};

}  // namespace

Graph parse_netdef(std::string_view netdef) {
  const std::string text = lower_case(netdef);
  Graph net;
  for (Layer& layer : ChainParser{text}.parse()) net.append(std::move(layer));
  if (net.layers().empty()) throw InputError{R"(the net has no layers; "100n-relu-10n" is a small one)"};
  return net;
}

std::string canonical_netdef(const Graph& net) {
  std::string text;
  for (const Layer& layer : net.layers()) text.append(text.empty() ? "" : "-").append(layer_text(layer));
  return text;
}

}  // namespace burro::nn
