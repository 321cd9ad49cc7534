// The folder of a Hugging Face model, read as one of Burro's. Each error names the file and the cause.
#pragma once

#include <filesystem>

#include "workunits/data/formats/safetensors.h"
#include "workunits/train/weights/llama.h"

namespace burro {

inline constexpr std::string_view kConfigName = "config.json";

// It has a config.json, and is no run's folder.
bool is_hugging_face_folder(const std::filesystem::path& path);

struct HuggingFaceConfig {
  Llama net;
  std::uint64_t context = 0;  // at most 2,048, since `predict` takes whole contexts

  // Refuses a setting that Burro lacks.
  static HuggingFaceConfig read(const std::filesystem::path& folder);
};

// With Burro's names, shapes and metadata.
ModelFile read_hugging_face(const std::filesystem::path& folder);

}  // namespace burro
