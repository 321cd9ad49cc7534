#include "workunits/train/weights/module_order.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "nn/graph/layer_type.h"
#include "workunits/json.h"
#include "workunits/scanner.h"

namespace burro {
namespace {

using Tensors = std::map<std::string, Tensor>;
using Prefixes = std::vector<std::string>;

constexpr std::string_view kDigits = "0123456789";

std::string module_sort_key(std::string_view prefix) { return with_digits_padded(prefix, 20); }

// "fc1." and "fc2." have an order, and so have "block1.b." and "block2.a.". "decoder." and "encoder." have none.
bool differ_first_in_a_number(const std::string& one, const std::string& other) {
  const std::string a = module_sort_key(one);
  const std::string b = module_sort_key(other);
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  return in_a != a.end() && in_b != b.end() && kDigits.find(*in_a) != std::string_view::npos &&
         kDigits.find(*in_b) != std::string_view::npos;
}

// "layer1.conv2." has the parent "layer1.", the word "conv" and the number "2".
struct ModuleName {
  std::string parent;
  std::string word;
  std::string number;

  explicit ModuleName(std::string prefix) {
    if (!prefix.empty()) prefix.pop_back();
    parent = prefix.substr(0, prefix.rfind('.') + 1);
    word = prefix.substr(parent.size(), prefix.find_last_not_of(kDigits) + 1 - parent.size());
    number = prefix.substr(parent.size() + word.size());
  }

  // As "bn2" goes with "conv2", and "downsample.1" with "downsample.0".
  [[nodiscard]] bool goes_with(const ModuleName& before) const {
    constexpr std::size_t kLongestIndex = 9;
    if (parent != before.parent || word.empty() != before.word.empty()) return false;
    if (!word.empty()) return number == before.number;
    return !before.number.empty() && before.number.size() <= kLongestIndex &&
           number == std::to_string(std::stoul(before.number) + 1);
  }
};

// Whether the module has the layer's tensors, and no others.
bool module_fits(const Tensors& tensors, const std::string& prefix, const nn::Layer& layer) {
  const std::vector<nn::TensorSpec> wanted = nn::tensors_of(layer);
  std::size_t count = 0;
  for (auto entry = tensors.lower_bound(prefix); entry != tensors.end() && entry->first.starts_with(prefix); ++entry)
    count += is_batch_count(entry->first) ? 0 : 1;
  return count == wanted.size() && std::ranges::all_of(wanted, [&](const nn::TensorSpec& spec) {
           const auto found = tensors.find(prefix + spec.name.substr(layer.name.size() + 1));
           return found != tensors.end() && have_like_shapes(found->second.shape, spec.shape);
         });
}

// In the order of their names.
Prefixes modules_that_fit(const Tensors& tensors, const nn::Layer& layer) {
  const std::string ending = nn::tensors_of(layer).front().name.substr(layer.name.size() + 1);
  Prefixes fitting;
  for (const auto& [name, tensor] : tensors) {
    if (!name.ends_with(ending)) continue;
    if (std::string prefix = name.substr(0, name.size() - ending.size()); module_fits(tensors, prefix, layer))
      fitting.push_back(std::move(prefix));
  }
  std::ranges::sort(fitting, {}, module_sort_key);
  return fitting;
}

// Layers to which the same modules fit, in the order of the net.
struct Rivals {
  std::vector<std::size_t> layers;
  Prefixes modules;
};

class Pairing {
 public:
  Pairing(const nn::Graph& net, const Tensors& tensors, const TensorMatching& matching)
      : net_{net}, matching_{matching} {
    std::map<Prefixes, std::vector<std::size_t>> by_modules;
    std::set<std::string> whole;  // the modules that are some layer's
    for (std::size_t i = 0; i < net.layers().size(); ++i) {
      if (const auto named = matching.modules.find(name_of(i)); named != matching.modules.end()) {
        whole.insert(pairs_[name_of(i)] = named->second + ".");
      } else if (nn::has_tensors(net.layers()[i])) {
        by_modules[modules_that_fit(tensors, net.layers()[i])].push_back(i);
      }
    }
    for (const auto& [modules, layers] : by_modules) whole.insert(modules.begin(), modules.end());
    for (const auto& [modules, layers] : by_modules) open_.push_back(free_rivals({layers, modules}, whole));
    std::ranges::sort(open_, {}, &Rivals::layers);
  }

  std::map<std::string, std::string> finish() && {
    const auto settle = [&](const Rivals& rivals) {
      const Prefixes modules = certain_modules(rivals);
      pair(rivals, modules);
      return !modules.empty() || rivals.modules.empty();
    };
    while (!matching_.edition.is_first && std::erase_if(open_, settle) > 0) continue;
    std::vector<std::string> guesses;
    for (const auto& [layer, module] : matching_.modules) guesses.push_back(entry_text(layer));
    const std::size_t given = guesses.size();
    for (const Rivals& rivals : open_) {
      const Prefixes modules = matching_.edition.is_first ? Prefixes{} : companions(rivals);
      pair(rivals, modules.empty() ? rivals.modules : modules);
      for (const std::size_t layer : rivals.layers) {
        if (pairs_.contains(name_of(layer)) && !is_fresh(layer)) guesses.push_back(entry_text(name_of(layer)));
      }
    }
    if (guesses.size() > given) {
      matching_.edition.refuse(fmt::format(
          R"(shapes and names do not tell which module each layer takes. Check this guess, and put it in place of "match": "match": {{{}}})",
          fmt::join(guesses, ", ")));
    }
    return std::move(pairs_);
  }

 private:
  [[nodiscard]] const std::string& name_of(std::size_t layer) const { return net_.layers()[layer].name; }
  [[nodiscard]] bool is_fresh(std::size_t layer) const { return matching_.fresh.contains(name_of(layer)); }

  [[nodiscard]] std::string entry_text(const std::string& layer) const {
    const std::string& prefix = pairs_.at(layer);
    const Json module = prefix.substr(0, prefix.size() - 1);
    return fmt::format(R"("{}": {})", layer, module.dump(-1, ' ', false, Json::error_handler_t::replace));
  }

  // A module that the unit names is taken, and so is one within another, as an attention's output product is.
  [[nodiscard]] Rivals free_rivals(Rivals rivals, const std::set<std::string>& whole) const {
    std::erase_if(rivals.modules, [&](const std::string& prefix) {
      return std::ranges::any_of(pairs_, [&](const auto& pair) { return pair.second == prefix; }) ||
             std::ranges::any_of(whole,
                                 [&](const auto& outer) { return prefix != outer && prefix.starts_with(outer); });
    });
    // If only the layers that are not fresh can all have one, the modules are theirs.
    const auto fresh = [&](std::size_t layer) { return is_fresh(layer); };
    if (std::ssize(rivals.layers) - std::ranges::count_if(rivals.layers, fresh) == std::ssize(rivals.modules))
      std::erase_if(rivals.layers, fresh);
    return rivals;
  }

  void pair(const Rivals& rivals, const Prefixes& modules) {
    for (std::size_t i = 0; i < std::min(rivals.layers.size(), modules.size()); ++i)
      pairs_[name_of(rivals.layers[i])] = modules[i];
  }

  [[nodiscard]] bool leads_to(std::size_t earlier, std::size_t later) const {
    std::vector<bool> is_reached(later + 2);
    is_reached[earlier + 1] = true;
    for (std::size_t i = earlier + 1; i <= later; ++i)
      is_reached[i + 1] = std::ranges::any_of(net_.layers()[i].inputs, [&](nn::ValueId in) { return is_reached[in]; });
    return is_reached.back();
  }

  // Each layer's module is the one that goes with the module of the layer before it. Nothing unless that pairs all.
  [[nodiscard]] Prefixes companions(const Rivals& rivals) const {
    Prefixes modules;
    for (const std::size_t layer : rivals.layers) {
      const nn::ValueId input = net_.layers()[layer].inputs.front();
      if (input == 0 || !pairs_.contains(name_of(input - 1))) return {};
      const ModuleName before{pairs_.at(name_of(input - 1))};
      const auto goes_with = [&](const std::string& prefix) { return ModuleName{prefix}.goes_with(before); };
      if (std::ranges::count_if(rivals.modules, goes_with) != 1) return {};
      modules.push_back(*std::ranges::find_if(rivals.modules, goes_with));
    }
    return std::set(modules.begin(), modules.end()).size() == modules.size() ? modules : Prefixes{};
  }

  // Numbers order the modules of layers that follow each other. They say nothing of layers in different branches.
  [[nodiscard]] Prefixes certain_modules(const Rivals& rivals) const {
    const auto are_apart = [&](std::size_t one, std::size_t next) { return !leads_to(one, next); };
    const bool are_in_order =
        std::ranges::adjacent_find(rivals.layers, are_apart) == rivals.layers.end() &&
        std::ranges::adjacent_find(rivals.modules, std::not_fn(differ_first_in_a_number)) == rivals.modules.end();
    return are_in_order ? rivals.modules : companions(rivals);
  }

  const nn::Graph& net_;
  const TensorMatching& matching_;
  std::map<std::string, std::string> pairs_;
  std::vector<Rivals> open_;
};

}  // namespace

bool have_like_shapes(std::vector<std::uint64_t> one, std::vector<std::uint64_t> other) {
  const std::size_t rank = std::max(one.size(), other.size());
  one.resize(rank, 1);
  other.resize(rank, 1);
  return one == other;
}

std::map<std::string, std::string> modules_by_order(const nn::Graph& net, const Tensors& tensors,
                                                    const TensorMatching& matching) {
  return Pairing{net, tensors, matching}.finish();
}

}  // namespace burro
