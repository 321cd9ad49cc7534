#include "workunits/train/weights/hugging_face.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>

#include "nn/netdef.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/text.h"
#include "workunits/result_file.h"
#include "workunits/train/weights/starting_model.h"

namespace burro {
namespace {

namespace fs = std::filesystem;

// Calls `read` with the file's object.
template <typename Read>
auto from_json_file(const fs::path& path, const Read& read) try {
  return read(parse_stored_json(read_file(path, kMaxModelHeaderBytes)));
} catch (const InputError& error) {
  throw InputError{fmt::format("{}: {}", path.string(), error.what())};
} catch (const Json::exception& error) {
  throw InputError{fmt::format("{} is damaged: {}", path.string(), error.what())};
}

// `transformers` writes null for a setting that is left at its default.
template <typename Value>
Value setting(const Json& config, const char* key, const Value& usual) {
  return config.contains(key) && !config.at(key).is_null() ? config.at(key).get<Value>() : usual;
}

std::uint64_t size_setting(const Json& config, const char* key, std::uint64_t usual = 0) {
  constexpr std::uint64_t kLargest = 1 << 24;
  const std::uint64_t size = natural_in(setting(config, key, Json(usual)));
  if (size == 0 || size > kLargest) throw InputError{fmt::format("\"{}\" must be from 1 to {}", key, kLargest)};
  return size;
}

void require_setting(const Json& config, const char* key, const Json& only, std::string_view what_else_means) {
  if (const Json value = setting(config, key, only); value != only)
    throw InputError{fmt::format("\"{}\" is {}, and Burro has no {}", key,
                                 excerpt(value.is_string() ? value.get<std::string>() : value.dump()),
                                 what_else_means)};
}

// Version 5 of `transformers` gathers these settings in one object.
float rope_base_in(const Json& config) {
  float base = setting(config, "rope_theta", 10'000.0F);
  require_setting(config, "partial_rotary_factor", 1, "rotation of only some channels");
  for (const char* key : {"rope_scaling", "rope_parameters"}) {
    const Json rope = setting(config, key, Json::object());
    const std::string type = setting(rope, "rope_type", setting<std::string>(rope, "type", "default"));
    if (type != "default")
      throw InputError{
          fmt::format("\"{}\" is of the type {}, and Burro has no scaled rotary positions", key, excerpt(type))};
    require_setting(rope, "partial_rotary_factor", 1, "rotation of only some channels");
    base = setting(rope, "rope_theta", base);
  }
  return base;
}

HuggingFaceConfig config_in(const Json& config) {
  constexpr std::uint64_t kLongestContext = 2048;
  const std::string type = setting<std::string>(config, "model_type", "");
  if (!std::set<std::string>{"llama", "mistral", "qwen2", "qwen3"}.contains(type))
    throw InputError{
        fmt::format("\"model_type\" is {}, and Burro knows llama, mistral, qwen2 and qwen3", excerpt(type))};
  const std::uint64_t heads = size_setting(config, "num_attention_heads");
  const Llama net{.tokens = size_setting(config, "vocab_size"),
                  .width = size_setting(config, "hidden_size"),
                  .blocks = size_setting(config, "num_hidden_layers"),
                  .heads = heads,
                  .key_heads = size_setting(config, "num_key_value_heads", heads),
                  .inner_width = size_setting(config, "intermediate_size"),
                  .rope_base = rope_base_in(config),
                  .epsilon = setting(config, "rms_norm_eps", 1e-6F),
                  .has_attention_bias = type == "qwen2" || setting(config, "attention_bias", false),
                  .has_mlp_bias = setting(config, "mlp_bias", false),
                  .norms_heads = type == "qwen3",
                  .is_tied = setting(config, "tie_word_embeddings", false)};
  require_setting(config, "hidden_act", "silu", "such activation in these nets");
  require_setting(config, "head_dim", net.width / heads, "heads that add up to another size than the width");
  require_setting(config, "quantization_config", nullptr, "quantized weights");
  if (type == "mistral" || setting(config, "use_sliding_window", false))
    require_setting(config, "sliding_window", nullptr, "attention within a window");
  const std::uint64_t context =
      std::min(size_setting(config, "max_position_embeddings", kLongestContext), kLongestContext);
  nn::parse_netdef(net.netdef()).infer_types({1, 1, static_cast<std::uint32_t>(context)});
  return {net, context};
}

std::set<std::string> weight_files_in(const fs::path& folder) {
  if (file_exists(folder / kModelName)) return {std::string{kModelName}};
  const fs::path index = folder / "model.safetensors.index.json";
  if (!file_exists(index)) {
    throw InputError{fmt::format("{} has neither {} nor its index; save the model again with save_pretrained()",
                                 folder.string(), kModelName)};
  }
  return from_json_file(index, [](const Json& object) {
    std::set<std::string> names;
    for (const Json& name : object.at("weight_map")) {
      if (const fs::path file = *names.insert(name.get<std::string>()).first; file != file.filename())
        throw InputError{excerpt(file.string()) + " lies outside its folder"};
    }
    return names;
  });
}

// Takes the parts out of `theirs`. Qwen2 has a bias in all of attention's projections but the last.
Tensor joined(const Llama::Tensor& wanted, std::map<std::string, Tensor>& theirs) {
  Tensor tensor{wanted.shape};
  for (const auto& [name, shape] : wanted.parts) {
    if (name.ends_with("o_proj.bias")) theirs.try_emplace(name, Tensor{shape, std::vector<float>(shape[0])});
    const auto part = theirs.extract(name);
    if (part.empty()) throw InputError{fmt::format("the tensor {} is missing", name)};
    if (part.mapped().shape != shape) {
      throw InputError{fmt::format("{} has the shape ({}), and {} makes it ({})", name,
                                   fmt::join(part.mapped().shape, ", "), kConfigName, fmt::join(shape, ", "))};
    }
    tensor.values.insert(tensor.values.end(), part.mapped().values.begin(), part.mapped().values.end());
  }
  return tensor;
}

}  // namespace

bool is_hugging_face_folder(const fs::path& path) {
  std::error_code ignored;
  return is_regular_file(path / kConfigName, ignored) && !exists(path / kResultName, ignored) &&
         !exists(path / "checkpoint", ignored);
}

HuggingFaceConfig HuggingFaceConfig::read(const fs::path& folder) {
  return from_json_file(folder / kConfigName, config_in);
}

ModelFile read_hugging_face(const fs::path& folder) {
  const auto [net, context] = HuggingFaceConfig::read(folder);
  std::map<std::string, Tensor> theirs;
  for (const std::string& name : weight_files_in(folder)) theirs.merge(read_safetensors(folder / name).tensors);
  ModelFile model{.metadata = {{"format", "pt"},
                               {"net", nn::canonical_netdef(nn::parse_netdef(net.netdef()))},
                               {"input_shape", fmt::format("[1,1,{}]", context)},
                               {"loss", "cross_entropy"},
                               {"input_type", "tokens"},
                               {"labels", "positions"}}};
  try {
    for (const Llama::Tensor& wanted : net.tensors()) model.tensors[wanted.name] = joined(wanted, theirs);
    for (const auto& [name, tensor] : theirs) {
      // Some files repeat the tied table, or hold the angles that follow from the base.
      if (name != "lm_head.weight" && !name.ends_with("rotary_emb.inv_freq"))
        throw InputError{fmt::format("the tensor {} belongs to no layer of such a net", excerpt(name))};
    }
  } catch (const InputError& error) {
    throw InputError{fmt::format("{}: {}", folder.string(), error.what())};
  }
  return model;
}

}  // namespace burro
