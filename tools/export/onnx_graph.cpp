#include "tools/export/onnx_graph.h"

#include <array>
#include <protozero/pbf_writer.hpp>
#include <utility>

#include "support/byte_stream.h"
#include "support/errors.h"
#include "support/version.h"

namespace burro::exporting {
namespace {

using Message = protozero::pbf_writer;

// The numbers of the fields that are written, by message.
enum ModelField { kIrVersion = 1, kProducer = 2, kProducerVersion = 3, kGraph = 7, kOpsets = 8, kMetadata = 14 };
enum GraphField { kNodes = 1, kGraphName = 2, kInitializers = 5, kInputs = 11, kOutputs = 12 };
enum NodeField { kNodeInputs = 1, kNodeOutputs = 2, kOpType = 4, kAttributes = 5, kDomain = 7 };
enum AttributeField { kKey = 1, kOneFloat = 2, kOneInt = 3, kOneString = 4, kInts = 8, kStrings = 9, kKind = 20 };
enum TensorField { kDims = 1, kDataType = 2, kStringData = 6, kTensorName = 8, kRawData = 9 };
// The smaller messages have just two.
enum PairField { kFirst = 1, kSecond = 2 };

constexpr std::string_view kClassicalDomain = "ai.onnx.ml";

void add_attribute(Message& node, const OnnxGraph::Attributes::value_type& entry) {
  constexpr std::array kKinds{2, 1, 3, 7, 8};  // AttributeProto.AttributeType, in the variant's order
  const auto& [key, value] = entry;
  Message attribute{node, kAttributes};
  attribute.add_string(kKey, key);
  attribute.add_enum(kKind, kKinds.at(value.index()));
  if (const auto* number = std::get_if<std::int64_t>(&value)) attribute.add_int64(kOneInt, *number);
  if (const auto* number = std::get_if<float>(&value)) attribute.add_float(kOneFloat, *number);
  if (const auto* text = std::get_if<std::string>(&value)) attribute.add_string(kOneString, *text);
  if (const auto* numbers = std::get_if<Ints>(&value))
    attribute.add_packed_int64(kInts, numbers->begin(), numbers->end());
  if (const auto* texts = std::get_if<Words>(&value)) {
    for (const std::string& text : *texts) attribute.add_string(kStrings, text);
  }
}

// A ValueInfoProto
void describe(std::string& bytes, GraphField field, const Name& name, OnnxType type, const Ints& sides) {
  Message graph{bytes};
  Message value{graph, field};
  value.add_string(kFirst, name);
  Message any_type{value, kSecond};
  Message tensor_type{any_type, kFirst};
  tensor_type.add_int64(kFirst, type);
  Message shape{tensor_type, kSecond};
  for (const std::int64_t side : sides) {
    Message dimension{shape, kFirst};
    side >= 0 ? dimension.add_int64(kFirst, side)
              : dimension.add_string(kSecond, side == kAnySamples ? "samples" : "positions");
  }
}

}  // namespace

Name OnnxGraph::unused(std::string name) {
  while (!names_.insert(name).second) name += '_';
  return name;
}

void OnnxGraph::add_node(std::string_view op, const std::vector<Name>& inputs, const Name& output,
                         const Attributes& attributes) {
  Message graph{graph_};
  Message node{graph, kNodes};
  for (const Name& name : inputs) node.add_string(kNodeInputs, name);
  node.add_string(kNodeOutputs, output);
  node.add_string(kOpType, std::string{op.substr(op.find('.') + 1)});
  if (op.starts_with("ml.")) node.add_string(kDomain, std::string{kClassicalDomain});
  for (const auto& attribute : attributes) add_attribute(node, attribute);
}

Name OnnxGraph::add(std::string_view op, const std::vector<Name>& inputs, const Attributes& attributes) {
  Name name = next_name();
  add_node(op, inputs, name, attributes);
  return name;
}

Name OnnxGraph::constant(OnnxType type, const Ints& sides, std::string_view bytes, const Words& texts) {
  constexpr std::size_t kLargestMessage = (std::size_t{1} << 31) - (16 << 20);  // the nodes need room too
  if (graph_.size() + bytes.size() > kLargestMessage)
    throw InputError{"its weights pass ONNX's limit of 2 GiB in a file"};
  Name name = next_name();
  Message graph{graph_};
  Message tensor{graph, kInitializers};
  tensor.add_packed_int64(kDims, sides.begin(), sides.end());
  tensor.add_int64(kDataType, type);
  tensor.add_string(kTensorName, name);
  for (const std::string& text : texts) tensor.add_string(kStringData, text);
  if (type != kString) tensor.add_bytes(kRawData, bytes.data(), bytes.size());
  return name;
}

Name OnnxGraph::floats(std::span<const float> values, const Ints& sides) {
  return constant(kFloat, sides, raw_bytes(values));
}
Name OnnxGraph::ints(const Ints& values) {
  return constant(kInt64, {std::ssize(values)}, raw_bytes(std::span{values}));
}
Name OnnxGraph::words(const Words& values) { return constant(kString, {std::ssize(values)}, {}, values); }
Name OnnxGraph::precise(double value) { return constant(kDouble, {}, raw_bytes(std::span{&value, 1})); }
Name OnnxGraph::whole(std::int64_t value) { return constant(kInt64, {}, raw_bytes(std::span{&value, 1})); }

Name OnnxGraph::input(const std::string& name, OnnxType type, const Ints& sides) {
  Name own = unused(name);
  describe(graph_, kInputs, own, type, sides);
  return own;
}

void OnnxGraph::output(const std::string& name, const Name& value, OnnxType type, const Ints& sides) {
  const Name own = unused(name);
  add_node("Identity", {value}, own, {});
  describe(graph_, kOutputs, own, type, sides);
}

std::string OnnxGraph::model_bytes(const std::map<std::string, std::string>& metadata) && {
  Message{graph_}.add_string(kGraphName, "net");
  std::string bytes;
  Message model{bytes};
  model.add_int64(kIrVersion, 8);
  model.add_string(kProducer, "Burro");
  model.add_string(kProducerVersion, std::string{program_version()});
  for (const auto& [domain, version] : {std::pair{std::string_view{""}, 17}, {kClassicalDomain, 2}}) {
    Message opset{model, kOpsets};
    opset.add_string(kFirst, std::string{domain});
    opset.add_int64(kSecond, version);
  }
  for (const auto& [key, text] : metadata) {
    Message entry{model, kMetadata};
    entry.add_string(kFirst, key);
    entry.add_string(kSecond, text);
  }
  model.add_message(kGraph, std::exchange(graph_, {}));
  return bytes;
}

}  // namespace burro::exporting
