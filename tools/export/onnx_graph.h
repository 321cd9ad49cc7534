// An ONNX model of opset 17, built node by node. It knows the messages of onnx.proto, and nothing of Burro's layers.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace burro::exporting {

using Name = std::string;  // of a value
using Ints = std::vector<std::int64_t>;
using Words = std::vector<std::string>;

// TensorProto.DataType
enum OnnxType : std::int64_t { kFloat = 1, kUint8 = 2, kInt64 = 7, kString = 8, kDouble = 11 };

// Sides that are left free.
inline constexpr std::int64_t kAnySamples = -1;
inline constexpr std::int64_t kAnyPositions = -2;

class OnnxGraph {
 public:
  using Attributes = std::map<std::string, std::variant<std::int64_t, float, std::string, Ints, Words>>;

  // An op of ONNX's domain of classical learning has "ml." before its name.
  Name add(std::string_view op, const std::vector<Name>& inputs, const Attributes& attributes = {});

  // Constants. A scalar has no sides. They throw an InputError once protobuf could not read the file.
  Name floats(std::span<const float> values, const Ints& sides);
  Name ints(const Ints& values);
  Name words(const Words& values);
  Name scalar(float value) { return floats({&value, 1}, {}); }
  Name precise(double value);
  Name whole(std::int64_t value);

  // A name that is taken gets an underscore more.
  Name input(const std::string& name, OnnxType type, const Ints& sides);
  void output(const std::string& name, const Name& value, OnnxType type, const Ints& sides);

  std::string model_bytes(const std::map<std::string, std::string>& metadata) &&;

 private:
  Name unused(std::string name);
  Name next_name() { return unused("burro/" + std::to_string(names_.size())); }
  void add_node(std::string_view op, const std::vector<Name>& inputs, const Name& output, const Attributes& attributes);
  Name constant(OnnxType type, const Ints& sides, std::string_view bytes, const Words& texts = {});

  std::set<Name> names_;
  std::string graph_;  // a GraphProto, whose repeated fields may come in any order
};

}  // namespace burro::exporting
