// The files of a Hugging Face tokenizer. Burro does not read them, but keeps them with a model, in one side file.
#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "support/files.h"
#include "workunits/side_file.h"

namespace burro {

inline constexpr std::string_view kTokenizerName = "tokenizer.json";
inline constexpr std::string_view kTokenizerFilesName = "tokenizer_files.json";

using TokenizerFiles = std::map<std::string, std::string>;  // the texts, by name

// Those in a folder of shards or of a Hugging Face model, or those that a run's folder keeps. None if it has none.
inline TokenizerFiles tokenizer_in(const std::filesystem::path& folder) {
  constexpr std::uint64_t kLargest = 64 << 20;
  TokenizerFiles kept;
  if (is_side_file(folder / kTokenizerFilesName))
    read_side_file(folder / kTokenizerFilesName, [&](const Json& object) { kept = object.at("files"); });
  const bool lie_there = kept.empty() && file_exists(folder / kTokenizerName);
  TokenizerFiles files;
  for (const char* name : {"tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "chat_template.jinja",
                           "generation_config.json"}) {
    if (kept.contains(name)) files[name] = std::move(kept[name]);
    if (lie_there && file_exists(folder / name)) files[name] = read_file(folder / name, kLargest);
  }
  return files;
}

// The side file for a run that reads these files and folders. A starting model's tokenizer comes before the data's.
inline std::string tokenizer_side_file(const InputPaths& inputs) {
  for (const bool of_models : {true, false}) {
    for (const std::filesystem::path& path : inputs.all()) {
      const bool is_model = is_directory(path) || path.extension() == ".safetensors";
      if (is_model != of_models || path.extension() == ".json") continue;
      if (const TokenizerFiles files = tokenizer_in(is_directory(path) ? path : path.parent_path()); !files.empty())
        return side_file_text({{"files", files}});
    }
  }
  return "";
}

}  // namespace burro
