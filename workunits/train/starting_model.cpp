#include "workunits/train/starting_model.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "nn/graph/layer_type.h"
#include "support/errors.h"
#include "support/log.h"
#include "support/text.h"

namespace burro {
namespace {

using Sides = std::vector<std::uint64_t>;

std::string tensor_text(const std::string& name, const Sides& shape) {
  return fmt::format("{} ({})", name, fmt::join(shape, ", "));
}

// A dense layer's weights also fit a convolution of 1x1.
Sides without_trailing_ones(Sides shape) {
  while (!shape.empty() && shape.back() == 1) shape.pop_back();
  return shape;
}

// Each run of digits is padded to this many, so that "fc2" sorts before "fc10". With 0 they are taken out.
std::string with_digits_padded(std::string_view name, std::size_t digits) {
  std::string text;
  while (!name.empty()) {
    const std::size_t run = std::min(name.find_first_not_of("0123456789"), name.size());
    if (run == 0) text += name.front();
    if (run > 0 && digits > 0) text += fmt::format("{:0>{}}", name.substr(0, run), digits);
    name.remove_prefix(std::max<std::size_t>(run, 1));
  }
  return text;
}

// A module is the part of a PyTorch model that one layer corresponds to. Its tensors' names begin with its prefix.
class Matcher {
 public:
  Matcher(ModelFile file, const TensorMatching& matching) : left_{std::move(file.tensors)}, matching_{matching} {
    // PyTorch saves this count with each batch norm, though one with a momentum never reads it.
    std::erase_if(left_, [](const auto& entry) { return entry.first.ends_with("num_batches_tracked"); });
  }

  void take(const nn::Layer& layer, const std::string& label) {
    const std::vector<nn::TensorSpec> wanted = nn::tensors_of(layer);
    if (wanted.empty()) return;
    const std::optional<std::string> prefix = prefix_for(layer, wanted);
    const bool is_fresh = matching_.fresh.contains(layer.name);
    if (prefix && matching_.goes_by_order && !is_fresh)
      pairs_.push_back(fmt::format("{} from {}", layer.name, excerpt(*prefix + "*")));
    for (const nn::TensorSpec& spec : wanted) {
      const auto found = prefix ? left_.find(*prefix + spec.name.substr(layer.name.size() + 1)) : left_.end();
      if (is_fresh) {
        if (found != left_.end()) left_.erase(found);
      } else if (found == left_.end()) {
        note_lack(spec, fmt::format("the tensor {} of {}, is missing", spec.name, label));
      } else if (!fits(found->second, spec)) {
        note_lack(spec, fmt::format("{} has the shape ({}), but {}, needs ({})", found->first,
                                    fmt::join(found->second.shape, ", "), label, fmt::join(spec.shape, ", ")));
      } else {
        used_.tensors[spec.name] = {spec.shape, std::move(found->second.values)};
        left_.erase(found);
      }
    }
  }

  ModelFile finish() && {
    std::vector<std::string> unused;
    for (const auto& [name, tensor] : left_) unused.push_back(tensor_text(excerpt(name), tensor.shape));
    const bool may_leave_some = matching_.goes_by_order && !matching_.fresh.empty();
    if (fault_.empty() && !unused.empty() && !may_leave_some)
      fault_ = fmt::format("the tensor {} belongs to no layer of the net", excerpt(left_.begin()->first));
    if (!fault_.empty()) {
      constexpr std::size_t kShown = 24;
      throw InputError{fmt::format("{}. Unmatched in the net: {}. Unmatched in the file: {}", fault_,
                                   lacking_.empty() ? "none" : listed(lacking_, kShown),
                                   unused.empty() ? "none" : listed(unused, kShown))};
    }
    for (const auto& [name, tensor] : used_.tensors) {
      const auto is_negative = [](float value) { return value < 0; };
      if (name.ends_with(".running_var") && std::any_of(tensor.values.begin(), tensor.values.end(), is_negative))
        throw InputError{name + " holds a negative variance"};
    }
    if (!pairs_.empty()) log::detail(R"("init" gives {})", listed(pairs_, pairs_.size()));
    if (!unused.empty()) log::detail(R"("init" leaves {} unused)", listed(unused));
    return std::move(used_);
  }

 private:
  [[nodiscard]] bool fits(const Tensor& tensor, const nn::TensorSpec& spec) const {
    return matching_.goes_by_order ? without_trailing_ones(tensor.shape) == without_trailing_ones(spec.shape)
                                   : tensor.shape == spec.shape;
  }

  void note_lack(const nn::TensorSpec& spec, const std::string& fault) {
    if (fault_.empty()) fault_ = fault;
    lacking_.push_back(tensor_text(spec.name, spec.shape));
  }

  // Whether the module has the layer's tensors, and no others.
  [[nodiscard]] bool module_fits(const std::string& prefix, const nn::Layer& layer,
                                 const std::vector<nn::TensorSpec>& wanted) const {
    std::size_t count = 0;
    for (auto entry = left_.lower_bound(prefix); entry != left_.end() && entry->first.starts_with(prefix); ++entry)
      ++count;
    return count == wanted.size() && std::all_of(wanted.begin(), wanted.end(), [&](const nn::TensorSpec& spec) {
             const auto found = left_.find(prefix + spec.name.substr(layer.name.size() + 1));
             return found != left_.end() && fits(found->second, spec);
           });
  }

  // A file keeps no order but that of its names. So of the modules that fit, the first by name is taken.
  [[nodiscard]] std::optional<std::string> prefix_for(const nn::Layer& layer,
                                                      const std::vector<nn::TensorSpec>& wanted) const {
    constexpr std::size_t kDigits = 20;
    if (matching_.modules.contains(layer.name)) return matching_.modules.at(layer.name) + ".";
    if (!matching_.goes_by_order) return layer.name + ".";
    const std::string ending = wanted.front().name.substr(layer.name.size() + 1);
    std::map<std::string, std::string> fitting;
    for (const auto& [name, tensor] : left_) {
      if (!name.ends_with(ending)) continue;
      const std::string prefix = name.substr(0, name.size() - ending.size());
      const auto is_named = [&](const auto& entry) { return entry.second + "." == prefix; };
      if (module_fits(prefix, layer, wanted) &&
          std::none_of(matching_.modules.begin(), matching_.modules.end(), is_named))
        fitting[with_digits_padded(prefix, kDigits)] = prefix;
    }
    if (fitting.empty()) return std::nullopt;
    const std::string& first = fitting.begin()->second;
    for (const auto& [key, other] : fitting) {
      if (with_digits_padded(other, 0) == with_digits_padded(first, 0)) continue;
      log::warning(R"("init": both {} and {} fit {}, which takes the first; "match": {{"{}": NAME}} says which)",
                   excerpt(first + "*"), excerpt(other + "*"), layer.name, layer.name);
      break;
    }
    return first;
  }

  std::map<std::string, Tensor> left_;
  const TensorMatching& matching_;
  ModelFile used_;
  std::vector<std::string> pairs_;
  std::vector<std::string> lacking_;
  std::string fault_;  // the first
};

}  // namespace

ModelFile tensors_for(const nn::Graph& net, ModelFile file, const TensorMatching& matching) {
  Matcher matcher{std::move(file), matching};
  for (std::size_t i = 0; i < net.layers().size(); ++i) matcher.take(net.layers()[i], net.label(i));
  return std::move(matcher).finish();
}

}  // namespace burro
