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
  std::vector<std::uint64_t> shape;
  std::vector<float> values;
};

struct ModelFile {
  std::map<std::string, Tensor> tensors;
  std::map<std::string, std::string> metadata;
};

// All tensors are F32, in the order of their names. Equal contents give equal bytes.
void write_safetensors(const ModelFile& model, const ByteSink& sink);
// Returns the SHA-256 of the bytes that write_safetensors() writes.
std::string safetensors_digest(const ModelFile& model);

// Every value is finite. Throws an InputError that names the file and the cause.
ModelFile read_safetensors(const std::filesystem::path& path);

}  // namespace burro
