#include "tools/export/onnx_layers.h"

#include <cmath>
#include <numbers>

#include "nn/layers/attention_operands.h"

namespace burro::exporting {
namespace {

class LayerWriter {
 public:
  LayerWriter(OnnxGraph& graph, const ModelFile& file) : graph_{graph}, file_{file} {}

  Name write(const nn::Layer& layer, const std::vector<Name>& inputs) {
    static const std::map<std::string_view, std::string_view> plain_ops{
        {"relu", "Relu"}, {"elu", "Elu"},           {"sigmoid", "Sigmoid"},
        {"tanh", "Tanh"}, {"gmp", "GlobalMaxPool"}, {"gap", "GlobalAveragePool"},
        {"add", "Sum"}};
    static const std::map<std::string_view, Name (LayerWriter::*)()> writers{
        {"dense", &LayerWriter::dense},        {"conv", &LayerWriter::convolution},
        {"convt", &LayerWriter::convolution},  {"maxpool", &LayerWriter::pool},
        {"avgpool", &LayerWriter::pool},       {"upsample", &LayerWriter::enlarged},
        {"crop", &LayerWriter::cropped},       {"bn", &LayerWriter::batch_norm},
        {"ln", &LayerWriter::slice_norm},      {"rms", &LayerWriter::slice_norm},
        {"gn", &LayerWriter::slice_norm},      {"embed", &LayerWriter::embedded},
        {"pos", &LayerWriter::with_positions}, {"attn", &LayerWriter::attention},
        {"spectrum", &LayerWriter::spectrum},  {"fftconv", &LayerWriter::convolution}};
    layer_ = &layer;
    x_ = inputs.front();
    if (plain_ops.contains(stem())) return graph_.add(plain_ops.at(stem()), inputs);
    if (writers.contains(stem())) return (this->*writers.at(stem()))();
    if (layer.type->traits.is_activation) return activation();
    if (stem() == "cat") return graph_.add("Concat", inputs, {{"axis", 1}});
    if (stem() != "mul" && stem() != "drop" && !layer.type->traits.augments)
      throw std::logic_error{"ONNX lacks the layer " + layer.name};
    for (const Name& factor : std::span{inputs}.subspan(1)) x_ = times(x_, factor);
    return x_;
  }

 private:
  [[nodiscard]] std::string_view stem() const { return layer_->type->traits.stem; }
  [[nodiscard]] bool has(const std::string& part) const { return file_.tensors.contains(layer_->name + "." + part); }

  // Each tensor is stored once, however many layers use it.
  Name tensor_named(const std::string& name) {
    const Tensor& tensor = file_.tensors.at(name);
    if (!stored_.contains(name))
      stored_[name] = graph_.floats(tensor.values, {tensor.shape.begin(), tensor.shape.end()});
    return stored_[name];
  }
  Name tensor(const std::string& part) { return tensor_named(layer_->name + "." + part); }
  Name by_channel(const std::string& part) { return reshaped(tensor(part), {-1, 1, 1}); }

  // A side of 0 stays as it is, and one of -1 takes the rest.
  Name reshaped(const Name& x, const Ints& sides) { return graph_.add("Reshape", {x, graph_.ints(sides)}); }
  Name shaped_as_input(const Name& x) { return graph_.add("Reshape", {x, graph_.add("Shape", {x_})}); }
  Name transposed(const Name& x, const Ints& order) { return graph_.add("Transpose", {x}, {{"perm", order}}); }
  Name times(const Name& a, const Name& b) { return graph_.add("Mul", {a, b}); }
  Name times(const Name& a, float b) { return times(a, graph_.scalar(b)); }
  Name plus(const Name& a, const Name& b) { return graph_.add("Add", {a, b}); }
  Name plus(const Name& a, float b) { return plus(a, graph_.scalar(b)); }
  Name sliced(const Name& x, std::int64_t axis, std::int64_t first, std::int64_t end) {
    return graph_.add("Slice", {x, graph_.ints({first}), graph_.ints({end}), graph_.ints({axis})});
  }
  // The first rows of a table, one for each of the input's positions.
  Name for_each_position(const Name& table) {
    const Name count = graph_.add("ReduceProd", {graph_.add("Shape", {x_}, {{"start", 2}})});
    return graph_.add("Slice", {table, graph_.ints({0}), count});
  }

  Name activation() {
    constexpr float kRootOfHalf = std::numbers::sqrt2_v<float> / 2;
    if (stem() == "lrelu") return graph_.add("LeakyRelu", {x_}, {{"alpha", layer_->amount}});
    if (stem() == "prelu") return graph_.add("PRelu", {x_, by_channel("weight")});
    if (stem() == "hardtanh") return graph_.add("Clip", {x_, graph_.scalar(0), graph_.scalar(6)});
    if (stem() == "silu") return times(x_, graph_.add("Sigmoid", {x_}));
    if (stem() == "scaledtanh") return times(graph_.add("Tanh", {times(x_, 0.66667F)}), 1.7159F);
    if (stem() != "gelu") throw std::logic_error{"ONNX lacks the layer " + layer_->name};
    const Name odd = layer_->uses_tanh
                         ? graph_.add("Tanh", {times(x_, plus(times(times(x_, x_), 0.0356774081F), 0.797884561F))})
                         : graph_.add("Erf", {times(x_, kRootOfHalf)});
    return times(times(x_, 0.5F), plus(odd, 1));
  }

  std::vector<Name> with_bias(std::vector<Name> inputs) {
    if (has("bias")) inputs.push_back(tensor("bias"));
    return inputs;
  }

  Name dense() {
    const Name flat = graph_.add("Flatten", {x_});
    return reshaped(graph_.add("Gemm", with_bias({flat, tensor("weight")}), {{"transB", 1}}), {0, 0, 1, 1});
  }

  [[nodiscard]] OnnxGraph::Attributes window() const {
    const auto [down, across] = layer_->padding;
    return {{"kernel_shape", Ints{layer_->window.height, layer_->window.width}},
            {"strides", Ints{layer_->stride.height, layer_->stride.width}},
            {"pads", Ints{down, across + layer_->causal_padding(), down, across}}};
  }

  Name convolution() {
    OnnxGraph::Attributes attributes = window();
    attributes.insert({{"dilations", Ints{layer_->dilation.height, layer_->dilation.width}},
                       {"group", stem() == "fftconv" ? layer_->input.channels : layer_->groups}});
    const Name weight = layer_->is_tied ? reshaped(tensor_named("embed1.weight"), {0, 0, 1, 1}) : tensor("weight");
    return graph_.add(stem() == "convt" ? "ConvTranspose" : "Conv", with_bias({x_, weight}), attributes);
  }

  Name pool() {
    OnnxGraph::Attributes attributes = window();
    if (stem() == "avgpool") attributes["count_include_pad"] = 1;
    return graph_.add(stem() == "avgpool" ? "AveragePool" : "MaxPool", {x_}, attributes);
  }

  Name enlarged() {
    const std::array<float, 4> factors{1, 1, static_cast<float>(layer_->stride.height),
                                       static_cast<float>(layer_->stride.width)};
    return graph_.add("Resize", {x_, "", graph_.floats(factors, {4})},
                      {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}});
  }

  Name cropped() {
    const std::int64_t top = (layer_->input.height - layer_->output.height) / 2;
    const std::int64_t left = (layer_->input.width - layer_->output.width) / 2;
    return sliced(sliced(x_, 2, top, top + layer_->output.height), 3, left, left + layer_->output.width);
  }

  Name batch_norm() {
    return graph_.add("BatchNormalization",
                      {x_, tensor("weight"), tensor("bias"), tensor("running_mean"), tensor("running_var")});
  }

  Name normalized(Name x, std::int64_t axis, bool is_centred) {
    const auto mean = [&](const Name& values) { return graph_.add("ReduceMean", {values}, {{"axes", Ints{axis}}}); };
    if (is_centred) x = graph_.add("Sub", {x, mean(x)});
    return graph_.add("Div", {x, graph_.add("Sqrt", {plus(mean(times(x, x)), nn::epsilon_of(*layer_))})});
  }

  Name slice_norm() {
    const Name plain = stem() == "gn" ? shaped_as_input(normalized(reshaped(x_, {0, layer_->groups, -1}), 2, true))
                                      : normalized(x_, 1, stem() == "ln");
    const Name scaled = times(plain, by_channel("weight"));
    return has("bias") ? plus(scaled, by_channel("bias")) : scaled;
  }

  Name embedded() {
    const Name tokens = graph_.add("Squeeze", {x_, graph_.ints({1})});
    return transposed(graph_.add("Gather", {tensor("weight"), tokens}), {0, 3, 1, 2});
  }

  Name with_positions() {
    const Name table = transposed(for_each_position(tensor("weight")), {1, 0});
    return plus(x_, reshaped(table, {0, layer_->input.height, -1}));
  }

  Name projected(const Name& x, const std::string& prefix) {
    const Name product = graph_.add("MatMul", {x, transposed(tensor(prefix + "weight"), {1, 0})});
    return layer_->has_bias ? plus(product, tensor(prefix + "bias")) : product;
  }

  // The heads are (samples, heads, positions, channels).
  Name rotated(const Name& heads, std::int64_t pairs) {
    const auto positions = static_cast<std::int64_t>(layer_->input.pixels());
    const auto wave = [&](const std::string& name, double (*function)(double)) {
      Name& table = stored_[fmt::format("{} {} {} {}", name, layer_->rope_base, pairs, positions)];
      std::vector<float> values(table.empty() ? positions * pairs : 0);
      for (std::int64_t i = 0; i < std::ssize(values); ++i) {
        const std::int64_t position = i / pairs;
        const double rate = std::pow(layer_->rope_base, -static_cast<double>(i % pairs) / static_cast<double>(pairs));
        values[i] = static_cast<float>(function(static_cast<double>(position) * rate));
      }
      if (table.empty()) table = graph_.floats(values, {positions, pairs});
      return for_each_position(table);
    };
    const Name cosines = wave("cos", std::cos);
    const Name sines = wave("sin", std::sin);
    const Name low = sliced(heads, 3, 0, pairs);
    const Name high = sliced(heads, 3, pairs, 2 * pairs);
    const Name new_low = graph_.add("Sub", {times(low, cosines), times(high, sines)});
    const Name from_low = times(low, sines);
    return graph_.add("Concat", {new_low, plus(times(high, cosines), from_low)}, {{"axis", 3}});
  }

  // Operand 0 is the queries, 1 the keys and 2 the values. It gets a head for each head of queries.
  Name operand(const Name& all_heads, std::int64_t which) {
    const std::int64_t pairs = nn::head_size_of(*layer_) / 2;
    const std::int64_t heads = layer_->groups;
    const std::int64_t own = which == 0 ? heads : nn::key_heads_of(*layer_);
    Ints chosen;
    for (std::int64_t head = 0; head < heads; ++head)
      chosen.push_back((which == 0 ? 0 : heads + (which - 1) * own) + head * own / heads);
    Name x = graph_.add("Gather", {all_heads, graph_.ints(chosen)}, {{"axis", 1}});
    if (which == 2) return x;
    if (layer_->norms_heads) {
      x = normalized(x, 3, false);
      x = times(x, tensor(which == 0 ? "q_norm.weight" : "k_norm.weight"));
    }
    return layer_->rope_base != 0 ? rotated(x, pairs) : x;
  }

  Name masked(const Name& scores) {
    const Name count = graph_.add("ReduceProd", {graph_.add("Shape", {x_}, {{"start", 2}})}, {{"keepdims", 0}});
    const Name keys = graph_.add("Range", {graph_.whole(0), count, graph_.whole(1)});
    const Name is_later = graph_.add("Greater", {keys, reshaped(keys, {-1, 1})});
    return graph_.add("Where", {is_later, graph_.scalar(-INFINITY), scores});
  }

  Name attention() {
    const std::int64_t size = nn::head_size_of(*layer_);
    const Name all = projected(transposed(reshaped(x_, {0, 0, -1}), {0, 2, 1}), "in_proj_");
    const Name heads = transposed(reshaped(all, {0, 0, -1, size}), {0, 2, 1, 3});
    Name scores = graph_.add("MatMul", {times(operand(heads, 0), 1 / std::sqrt(static_cast<float>(size))),
                                        transposed(operand(heads, 1), {0, 1, 3, 2})});
    if (layer_->is_causal) scores = masked(scores);
    const Name mixed = graph_.add("MatMul", {graph_.add("Softmax", {scores}), operand(heads, 2)});
    const Name joined = reshaped(transposed(mixed, {0, 2, 1, 3}), {0, 0, -1});
    return shaped_as_input(transposed(projected(joined, "out_proj."), {0, 2, 1}));
  }

  Name spectrum() {
    const auto [channels, height, width] = layer_->output;
    const std::int64_t length = layer_->input.pixels() == 1 ? layer_->input.channels : layer_->input.width;
    const Name pairs = graph_.add("DFT", {reshaped(x_, {-1, length, 1})}, {{"onesided", 1}});
    return reshaped(graph_.add("ReduceSumSquare", {pairs}, {{"axes", Ints{2}}}), {-1, channels, height, width});
  }

  OnnxGraph& graph_;
  const ModelFile& file_;
  std::map<std::string, Name> stored_;
  const nn::Layer* layer_ = nullptr;
  Name x_;  // its first input
};

}  // namespace

Name add_layers(OnnxGraph& graph, const StoredModel& model, const Name& input) {
  LayerWriter writer{graph, model.file};
  std::vector<Name> values{input};
  for (const nn::Layer& layer : model.net.layers()) {
    std::vector<Name> inputs;
    inputs.reserve(layer.inputs.size());
    for (const nn::ValueId value : layer.inputs) inputs.push_back(values[value]);
    values.push_back(writer.write(layer, inputs));
  }
  return values.back();
}

}  // namespace burro::exporting
