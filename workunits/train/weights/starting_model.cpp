#include "workunits/train/weights/starting_model.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "nn/graph/layer_type.h"
#include "support/errors.h"
#include "support/log.h"
#include "support/text.h"
#include "workunits/train/weights/module_order.h"

namespace burro {
namespace {

using Sides = std::vector<std::uint64_t>;

std::string tensor_text(const std::string& name, const Sides& shape) {
  return fmt::format("{} ({})", name, fmt::join(shape, ", "));
}

class Matcher {
 public:
  Matcher(ModelFile file, const TensorMatching& matching) : left_{std::move(file.tensors)}, matching_{matching} {
    std::erase_if(left_, [](const auto& entry) { return is_batch_count(entry.first); });
  }

  void take(const nn::Layer& layer, const std::string& label) {
    const std::vector<nn::TensorSpec> wanted = nn::tensors_of(layer);
    if (wanted.empty()) return;
    const std::optional<std::string> prefix = prefix_for(layer);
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
    return matching_.goes_by_order ? have_like_shapes(tensor.shape, spec.shape) : tensor.shape == spec.shape;
  }

  void note_lack(const nn::TensorSpec& spec, const std::string& fault) {
    if (fault_.empty()) fault_ = fault;
    lacking_.push_back(tensor_text(spec.name, spec.shape));
  }

  [[nodiscard]] std::optional<std::string> prefix_for(const nn::Layer& layer) const {
    if (!matching_.goes_by_order) return layer.name + ".";
    const auto found = matching_.prefixes.find(layer.name);
    return found != matching_.prefixes.end() ? std::optional{found->second} : std::nullopt;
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
