// The grammar around the layers:
//   chain = item ("-" item)*
//   item  = count "*" item | "(" chain ")" | join "(" chain? ("|" chain?)* ")" | layer
#include "nn/netdef.h"

#include <fmt/ranges.h>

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
    if (!in_braces && (text[i] == ')' || text[i] == '|' || (text[i] == '-' && !is_sign_of_exponent(text, i)))) return i;
  }
  return text.size();
}

class ChainParser : Scanner {
 public:
  using Scanner::Scanner;

  std::vector<Layer> parse() {
    if (!rest_.empty()) read_chain(0);
    refuse_stray_bar();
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
      refuse_stray_bar();
      if (!take(')')) refuse("\")\"");
    } else if (at_join()) {
      read_join(depth);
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
    const ValueId entry = last_;
    read_item(depth + 1);
    const std::size_t length = net_.size() - first;
    require_room(first + count * length);
    net_.resize(first + count * length);
    // A copy takes the output of the one before, where the first took the entry.
    for (std::size_t i = first + length; i < net_.size(); ++i) {
      net_[i] = net_[i - length];
      for (ValueId& value : net_[i].inputs) value = (value == entry ? first : value) + length;
    }
    last_ = net_.size() == first ? entry : net_.size();
  }

  [[nodiscard]] bool at_join() const {
    Scanner ahead{rest_};
    const std::string_view name = ahead.word();
    return (name == "res" || join_called(name) != nullptr) && ahead.take('(');
  }

  void read_join(int depth) {
    const std::string_view name = word();
    const ValueId entry = last_;
    Layer join{.type = join_called(name == "res" ? "add" : name)};
    if (name == "res") join.inputs.push_back(entry);
    take('(');
    if (rest_.starts_with(')')) refuse("a branch");
    do {
      last_ = entry;
      if (!rest_.starts_with('|') && !rest_.starts_with(')')) read_chain(depth + 1);
      join.inputs.push_back(last_);
      if (join.inputs.size() > kMaxBranches)
        throw InputError{fmt::format("{} has more than {} branches", name, kMaxBranches)};
    } while (take('|'));
    if (!take(')')) refuse(R"-("|" or ")")-");
    if (join.inputs.size() > 1) append(std::move(join));
  }

  void append(Layer layer) {
    if (layer.inputs.empty()) layer.inputs = {last_};
    net_.push_back(std::move(layer));
    require_room(net_.size());
    last_ = net_.size();
  }

  void read_layer() {
    const std::size_t length = length_of_layer(rest_);
    if (length == 0) refuse("a layer");
    const std::string text = trimmed(rest_.substr(0, length));
    std::vector<Layer> layers;
    try {
      layers = parse_layer(text);
    } catch (const InputError& error) {
      throw InputError{fmt::format("layer {}, {}: {}", net_.size() + 1, excerpt(text), error.what())};
    }
    for (Layer& layer : layers) append(std::move(layer));
    skip(length);
  }

  static void require_room(std::size_t layers) {
    if (layers > kMaxLayers) throw InputError{fmt::format("the net has more than {} layers", kMaxLayers)};
  }

  void refuse_stray_bar() const {
    if (!rest_.starts_with('|')) return;
    throw InputError{fmt::format(R"-(the "|" after layer {} is in no add(), mul() or cat())-", net_.size())};
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    throw InputError{fmt::format("expected {} {}, but found {}", expected,
                                 net_.empty() ? "at the start" : fmt::format("after layer {}", net_.size()),
                                 rest_.empty() ? "nothing" : excerpt(rest_))};
  }

  std::vector<Layer> net_;
  ValueId last_ = 0;  // of the chain that is being read
};

// Spells a graph that a netdef has made, from its end backwards.
class NetdefWriter {
 public:
  explicit NetdefWriter(const Graph& net) : layers_{net.layers()} {
    // The branches of a join begin at the last value that lies before them all.
    for (const Layer& layer : layers_) {
      std::set<ValueId> ends{layer.inputs.begin(), layer.inputs.end()};
      while (ends.size() > 1) ends.insert(entries_[ends.extract(*ends.rbegin()).value() - 1]);
      entries_.push_back(*ends.begin());
    }
  }

  [[nodiscard]] std::string chain(ValueId from, ValueId to) const {
    std::vector<std::string> items;
    for (; to != from; to = entries_[to - 1]) items.push_back(item(layers_[to - 1], entries_[to - 1]));
    return fmt::format("{}", fmt::join(items.rbegin(), items.rend(), "-"));
  }

 private:
  [[nodiscard]] std::string item(const Layer& layer, ValueId entry) const {
    if (!layer.type->traits.is_join) return layer_text(layer);
    std::vector<std::string> branches;
    for (const ValueId end : layer.inputs) branches.push_back(chain(entry, end));
    const bool is_residual =
        layer_text(layer) == "add" && branches.size() == 2 && branches[0].empty() && !branches[1].empty();
    return is_residual ? "res(" + branches[1] + ")"
                       : fmt::format("{}({})", layer_text(layer), fmt::join(branches, "|"));
  }

  const std::vector<Layer>& layers_;
  std::vector<ValueId> entries_;  // by layer: the value before its item
};

}  // namespace

Graph parse_netdef(std::string_view netdef) {
  const std::string text = lower_case(netdef);
  Graph net;
  for (const Layer& layer : ChainParser{text}.parse()) net.append(layer, layer.inputs);
  if (net.layers().empty()) throw InputError{R"(the net has no layers; "100n-relu-10n" is a small one)"};
  return net;
}

std::string canonical_netdef(const Graph& net) { return NetdefWriter{net}.chain(0, net.layers().size()); }

}  // namespace burro::nn
