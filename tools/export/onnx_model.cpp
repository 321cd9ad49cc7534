#include "tools/export/onnx_model.h"

#include <numbers>
#include <numeric>

#include "nn/graph/layer_type.h"
#include "tools/export/onnx_layers.h"

namespace burro::exporting {
namespace {

Name as_floats(OnnxGraph& graph, const Name& x) { return graph.add("Cast", {x}, {{"to", kFloat}}); }
Name in_sides(OnnxGraph& graph, const Name& x, const Ints& sides) {
  return graph.add("Reshape", {x, graph.ints(sides)});
}

// An input for each category. A word that training never saw gives zeros.
Name one_hots(OnnxGraph& graph, const Name& words, const InputColumn& column, const TableColumns& table) {
  Words keys = column.categories;
  Ints numbers(keys.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  const Name all = graph.ints(numbers);
  Words gaps = table.gaps;
  if (!column.has_marks_as_words()) gaps.insert(gaps.end(), {"NA", "N/A", "NaN", "nan", "null", "NULL", "?"});
  for (const std::string& gap : gaps) {
    if (!keys.front().empty() || std::ranges::count(keys, gap) != 0) continue;
    keys.push_back(gap);
    numbers.push_back(0);
  }
  const Name found = graph.add("ml.LabelEncoder", {words},
                               {{"keys_strings", keys}, {"values_int64s", numbers}, {"default_int64", -1}});
  return graph.add("Equal", {found, all});
}

// As append_date_inputs(). The remainder is taken in double, which alone holds a date to the second.
std::vector<Name> date_inputs(OnnxGraph& graph, const Name& seconds, const DateInputs& dates) {
  const Name since = graph.add("Sub", {seconds, graph.precise(dates.middle)});
  std::vector<Name> inputs{graph.add("Div", {since, graph.precise(dates.span)})};
  for (const Cycle cycle : dates.cycles) {
    const Name rest = graph.add("Mod", {seconds, graph.precise(seconds_of(cycle))}, {{"fmod", 1}});
    const Name angle =
        as_floats(graph, graph.add("Mul", {rest, graph.precise(2 * std::numbers::pi / seconds_of(cycle))}));
    inputs.insert(inputs.end(), {graph.add("Cos", {angle}), graph.add("Sin", {angle})});
  }
  return inputs;
}

// Each is (samples, inputs), of any type.
std::vector<Name> inputs_of(OnnxGraph& graph, const InputColumn& column, const TableColumns& table) {
  const ColumnSource& source = column.source;
  const Name given = graph.input(source.heading.empty() ? fmt::format("column_{}", source.number) : source.heading,
                                 column.categories.empty() ? kDouble : kString, {kAnySamples});
  const Name cells = in_sides(graph, given, {-1, 1});
  if (!column.categories.empty()) return {one_hots(graph, cells, column, table)};
  Name is_gap = graph.add("IsNaN", {cells});
  for (const std::string& gap : table.gaps) {
    if (const std::optional<double> mark = read_number(gap, '.'))
      is_gap = graph.add("Or", {is_gap, graph.add("Equal", {cells, graph.precise(*mark)})});
  }
  const Name fill = graph.precise(column.dates ? column.dates->middle : column.fill);
  const Name values = graph.add("Where", {is_gap, fill, graph.add("Sub", {cells, graph.precise(column.base)})});
  std::vector<Name> inputs = column.dates ? date_inputs(graph, values, *column.dates) : std::vector{values};
  if (column.has_flag) inputs.push_back(is_gap);
  return inputs;
}

Name table_input(OnnxGraph& graph, const TableColumns& table) {
  std::vector<Name> all;
  for (const InputColumn& column : table.inputs) {
    for (const Name& inputs : inputs_of(graph, column, table)) all.push_back(as_floats(graph, inputs));
  }
  return graph.add("Concat", all, {{"axis", 1}});
}

// A language model takes any length up to its context, unless a layer needs the whole.
bool takes_any_length(const StoredModel& model) {
  return model.is_language_model() && model.input().height == 1 &&
         std::ranges::all_of(model.net.layers(), [&](const nn::Layer& layer) {
           return layer.output.pixels() == model.input().pixels() && layer.output.height == 1 &&
                  !layer.type->looks_ahead(layer);
         });
}

// As the arrays of training had it.
Name array_input(OnnxGraph& graph, const StoredModel& model) {
  const auto [channels, height, width] = model.input();
  Ints sides{kAnySamples, channels, height, width};
  if (model.layout == Layout::kChannelsLast) sides = {kAnySamples, height, width, channels};
  if (model.takes_tokens()) sides = {kAnySamples, height, width};
  if (model.takes_tokens() && height == 1) sides = {kAnySamples, takes_any_length(model) ? kAnyPositions : width};
  if (model.input().pixels() == 1) sides = {kAnySamples, channels};
  if (model.takes_tokens()) return graph.input("tokens", kInt64, sides);
  const Name x = graph.input("input", model.was_trained_on_bytes ? kUint8 : kFloat, sides);
  return model.was_trained_on_bytes ? as_floats(graph, x) : x;
}

Name prepared(OnnxGraph& graph, const StoredModel& model, Name x) {
  const auto [channels, height, width] = model.input();
  x = model.layout == Layout::kChannelsLast
          ? graph.add("Transpose", {in_sides(graph, x, {0, height, width, channels})}, {{"perm", Ints{0, 3, 1, 2}}})
          : in_sides(graph, x, {0, channels, height, takes_any_length(model) ? std::int64_t{-1} : width});
  if (model.was_trained_on_bytes) x = graph.add("Div", {x, graph.scalar(255)});
  if (model.input_scale) x = graph.add("Mul", {x, graph.scalar(*model.input_scale)});
  const auto& [means, factors] = model.inputs;
  if (means.empty()) return x;
  // A mean serves a channel, one of its rows, or one value.
  const std::int64_t each = std::ssize(means) / channels;
  const Ints sides = each > height ? Ints{channels, height, width} : Ints{channels, each, 1};
  x = graph.add("Sub", {x, graph.floats(means, sides)});
  return graph.add("Mul", {x, graph.floats(factors, sides)});
}

// `sides` are those of a batch of predictions.
void add_classes(OnnxGraph& graph, const StoredModel& model, const Name& logits, const Ints& sides) {
  // The sigmoid of z is the softmax of 0 and z.
  const Name all = model.is_binary() ? graph.add("Pad", {logits, graph.ints({0, 1, 0, 0})}) : logits;
  graph.output("probabilities", graph.add("Softmax", {all}, {{"axis", 1}}), kFloat, sides);
  Ints without_classes = sides;
  without_classes.erase(without_classes.begin() + 1);
  const Name guesses = graph.add("ArgMax", {all}, {{"axis", 1}, {"keepdims", 0}});
  Words names;
  for (std::size_t i = 0; i < model.classes() && !model.class_names.empty(); ++i) names.push_back(model.class_name(i));
  graph.output("label", names.empty() ? guesses : graph.add("Gather", {graph.words(names), guesses}),
               names.empty() ? kInt64 : kString, without_classes);
  graph.output("logits", logits, kFloat, model.is_binary() ? Ints{kAnySamples, 1} : sides);
}

void add_outputs(OnnxGraph& graph, const StoredModel& model, Name x) {
  const Extents extents = model.prediction_extents();
  Ints sides{extents.begin(), extents.end()};
  Ints shape = sides;
  shape.back() = -1;
  shape.insert(shape.begin(), 0);
  if (takes_any_length(model) && model.labels_positions) sides.back() = kAnyPositions;
  sides.insert(sides.begin(), kAnySamples);
  x = in_sides(graph, x, shape);
  if (model.classifies()) return add_classes(graph, model, x, sides);
  if (model.gives_logits()) x = graph.add("Sigmoid", {x});
  if (const auto& [means, factors] = model.targets; !means.empty()) {
    x = graph.add("Div", {x, graph.floats(factors, {extents.begin(), extents.end()})});
    x = graph.add("Add", {x, graph.floats(means, {extents.begin(), extents.end()})});
  }
  if (model.target_scale) x = graph.add("Div", {x, graph.scalar(*model.target_scale)});
  graph.output("outputs", x, kFloat, sides);
}

}  // namespace

std::string onnx_bytes(const StoredModel& model, const std::optional<TableColumns>& columns) {
  OnnxGraph graph;
  // Columns that were pixels or tokens come as one array.
  const bool is_table = columns && model.input().pixels() == 1 && !model.takes_tokens();
  const Name input = prepared(graph, model, is_table ? table_input(graph, *columns) : array_input(graph, model));
  add_outputs(graph, model, add_layers(graph, model, input));
  std::map<std::string, std::string> metadata = model.file.metadata;
  std::erase_if(metadata, [](const auto& entry) {
    return !std::set<std::string>{"net", "loss", "classes"}.contains(entry.first);
  });
  return std::move(graph).model_bytes(metadata);
}

}  // namespace burro::exporting
