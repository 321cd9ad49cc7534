// Model files, in the safetensors format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "support/byte_stream.h"

namespace burro {

inline constexpr std::uint64_t kMaxModelHeaderBytes = 32 << 20;
inline constexpr std::uint64_t kMaxModelValues = std::uint64_t{1} << 31;

struct Tensor {
  // How it is written. That type must hold each value exactly.
  enum class Type : std::uint8_t { kF32, kBF16, kU16 };

  std::vector<std::uint64_t> shape;
  std::vector<float> values;
  Type type = Type::kF32;
};

struct ModelFile {
  std::map<std::string, Tensor> tensors;
  std::map<std::string, std::string> metadata;
};

// The tensors come in the order of their names. Equal contents give equal bytes.
void write_safetensors(const ModelFile& model, const ByteSink& sink);
std::string safetensors_bytes(const ModelFile& model);
// Returns the SHA-256 of the bytes that write_safetensors() writes.
std::string safetensors_digest(const ModelFile& model);

// Every value is finite. Throws an InputError that names the file and the cause.
ModelFile read_safetensors(const std::filesystem::path& path);
// `name` is what messages call the bytes.
ModelFile parse_safetensors(std::string bytes, std::string name);

}  // namespace burro
