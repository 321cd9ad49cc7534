// A file holds the header's length in 64 bits, a JSON header that gives each tensor's dtype, shape and data_offsets,
// and then the values without gaps. All numbers are little-endian.
#include "workunits/data/formats/safetensors.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <tuple>

#include "support/errors.h"
#include "support/input_file.h"
#include "support/sha256.h"
#include "support/text.h"
#include "workunits/data/formats/elements.h"
#include "workunits/json.h"

namespace burro {
namespace {

constexpr std::size_t kLengthBytes = 8;
constexpr const char* kMetadataKey = "__metadata__";

struct Entry {
  std::string name;
  ElementType type;
  std::vector<std::uint64_t> shape;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

[[noreturn]] void fail(const InputFile& file, std::string_view tensor, std::string_view cause) {
  file.fail(fmt::format("the tensor {} {}", excerpt(tensor), cause));
}

ElementType element_type(const InputFile& file, std::string_view tensor, const std::string& dtype) {
  using Kind = ElementType::Kind;
  constexpr std::array<std::pair<std::string_view, ElementType>, 13> kTypes{{
      {"F64", {Kind::kFloat, 8}},
      {"F32", {Kind::kFloat, 4}},
      {"F16", {Kind::kFloat, 2}},
      {"BF16", {Kind::kBrainFloat, 2}},
      {"I64", {Kind::kSigned, 8}},
      {"I32", {Kind::kSigned, 4}},
      {"I16", {Kind::kSigned, 2}},
      {"I8", {Kind::kSigned, 1}},
      {"U64", {Kind::kUnsigned, 8}},
      {"U32", {Kind::kUnsigned, 4}},
      {"U16", {Kind::kUnsigned, 2}},
      {"U8", {Kind::kUnsigned, 1}},
      {"BOOL", {Kind::kBool, 1}},
  }};
  for (const auto& [name, type] : kTypes) {
    if (name == dtype) return type;
  }
  fail(file, tensor, fmt::format("has the dtype {}; save it as F32", excerpt(dtype)));
}

Json read_header(InputFile& file) {
  if (file.peek(4) == "PK\x03\x04") {
    file.fail("this is a zip archive, as torch.save() writes; save the weights with safetensors.torch.save_file()");
  }
  const std::uint64_t length = unsigned_from(file.read_header(kLengthBytes), std::endian::little);
  if (file.peek(1) != "{") file.fail("this is not a safetensors file");
  if (length > kMaxModelHeaderBytes) file.fail("the header is longer than " + format_bytes(kMaxModelHeaderBytes));
  const std::string text = file.read_header(length);
  try {
    return parse_stored_json(text);
  } catch (const InputError& error) {
    file.fail(fmt::format("the header is damaged: {}", error.what()));
  }
}

std::vector<std::uint64_t> numbers_of(const InputFile& file, const std::string& name, const Json& fields,
                                      const char* key) {
  const auto list = fields.find(key);
  if (list == fields.end() || !list->is_array() ||
      !std::all_of(list->begin(), list->end(), [](const Json& item) { return item.is_number_unsigned(); })) {
    fail(file, name, fmt::format("needs \"{}\", a list of whole numbers", key));
  }
  return *list;
}

Entry parse_entry(const InputFile& file, const std::string& name, const Json& fields) {
  const auto dtype = fields.find("dtype");
  if (dtype == fields.end() || !dtype->is_string()) fail(file, name, "has no \"dtype\"");
  const ElementType type = element_type(file, name, dtype->get<std::string>());
  const std::vector<std::uint64_t> shape = numbers_of(file, name, fields, "shape");
  const std::vector<std::uint64_t> offsets = numbers_of(file, name, fields, "data_offsets");
  const std::uint64_t count = element_count(shape);
  if (count > kMaxModelValues) fail(file, name, fmt::format("has more than {} values", kMaxModelValues));
  if (offsets.size() != 2 || offsets[1] < offsets[0] || offsets[1] - offsets[0] != count * type.size) {
    fail(file, name, fmt::format("takes {} bytes, which its offsets do not span", count * type.size));
  }
  return {name, type, shape, offsets[0], offsets[1]};
}

std::map<std::string, std::string> parse_metadata(const InputFile& file, const Json& metadata) {
  if (metadata.is_null()) return {};
  if (!metadata.is_object() ||
      !std::all_of(metadata.begin(), metadata.end(), [](const Json& item) { return item.is_string(); })) {
    file.fail("the metadata must map names to text");
  }
  return metadata;
}

void put_in_file_order(const InputFile& file, std::vector<Entry>& entries) {
  std::sort(entries.begin(), entries.end(),
            [](const Entry& a, const Entry& b) { return std::tie(a.begin, a.end) < std::tie(b.begin, b.end); });
  std::uint64_t end = 0;
  std::uint64_t values = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != end) fail(file, entry.name, entry.begin < end ? "overlaps another" : "follows a gap");
    end = entry.end;
    values += element_count(entry.shape);
    if (values > kMaxModelValues) file.fail(fmt::format("the model has more than {} values", kMaxModelValues));
  }
}

Tensor read_tensor(InputFile& file, const Entry& entry) {
  const std::string bytes = file.read(entry.end - entry.begin);
  if (bytes.size() < entry.end - entry.begin) fail(file, entry.name, "is cut short by the end of the file");
  Tensor tensor{entry.shape};
  tensor.values.reserve(bytes.size() / entry.type.size);
  append_floats(bytes, entry.type, tensor.values);
  if (const std::size_t index = first_not_finite(tensor.values); index < tensor.values.size()) {
    fail(file, entry.name, fmt::format("is not finite in fp32 at value {}", index + 1));
  }
  return tensor;
}

ModelFile read_model(InputFile file) {
  const Json header = read_header(file);
  ModelFile model;
  std::vector<Entry> entries;
  for (const auto& item : header.items()) {
    if (item.key() == kMetadataKey) {
      model.metadata = parse_metadata(file, item.value());
    } else {
      entries.push_back(parse_entry(file, item.key(), item.value()));
    }
  }
  put_in_file_order(file, entries);
  for (const Entry& entry : entries) model.tensors[entry.name] = read_tensor(file, entry);
  file.require_end();
  return model;
}

void write_values(const Tensor& tensor, const ByteSink& sink) {
  if (tensor.type == Tensor::Type::kF32) return sink(raw_bytes(std::span{tensor.values}));
  std::vector<std::uint16_t> words;
  words.reserve(tensor.values.size());
  for (const float value : tensor.values) {
    const auto high_half = static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(value) >> 16);
    words.push_back(tensor.type == Tensor::Type::kU16 ? static_cast<std::uint16_t>(value) : high_half);
  }
  sink(raw_bytes(std::span{words}));
}

}  // namespace

void write_safetensors(const ModelFile& model, const ByteSink& sink) {
  static_assert(std::endian::native == std::endian::little, "numbers are copied as bytes");
  Json header = Json::object();
  if (!model.metadata.empty()) header[kMetadataKey] = model.metadata;
  std::uint64_t end = 0;
  for (const auto& [name, tensor] : model.tensors) {
    const std::uint64_t begin =
        std::exchange(end, end + tensor.values.size() * (tensor.type == Tensor::Type::kF32 ? 4 : 2));
    header[name] = {{"dtype", std::array{"F32", "BF16", "U16"}.at(static_cast<std::size_t>(tensor.type))},
                    {"shape", tensor.shape},
                    {"data_offsets", {begin, end}}};
  }
  std::string text = header.dump();
  text.append((kLengthBytes - text.size() % kLengthBytes) % kLengthBytes, ' ');
  const std::uint64_t length = text.size();
  sink(raw_bytes(std::span{&length, 1}));
  sink(text);
  for (const auto& [name, tensor] : model.tensors) write_values(tensor, sink);
}

std::string safetensors_bytes(const ModelFile& model) {
  return all_bytes_of([&](const ByteSink& sink) { write_safetensors(model, sink); });
}

std::string safetensors_digest(const ModelFile& model) {
  Sha256 digest;
  write_safetensors(model, [&](std::string_view part) { digest.add(part); });
  return digest.finish();
}

ModelFile read_safetensors(const std::filesystem::path& path) { return read_model({path, path.string()}); }

ModelFile parse_safetensors(std::string bytes, std::string name) {
  return read_model(InputFile::of_bytes(std::move(bytes), std::move(name)));
}

}  // namespace burro
