#include "tools/export/hugging_face.h"

#include <boost/locale/encoding_utf.hpp>
#include <numeric>

#include "nn/graph/layer_type.h"
#include "nn/netdef.h"
#include "support/errors.h"
#include "support/log.h"
#include "workunits/result.h"
#include "workunits/train/weights/hugging_face.h"
#include "workunits/train/weights/starting_model.h"

namespace burro::exporting {
namespace {

namespace fs = std::filesystem;

// The Llama that agrees with the first layers of each type, and with the last.
Llama likeliest_llama(const nn::Graph& net) {
  const std::vector<nn::Layer>& layers = net.layers();
  const auto is = [](std::string_view stem) {
    return [stem](const nn::Layer& layer) { return layer.type->traits.stem == stem; };
  };
  const auto first = [&](std::string_view stem) {
    const auto found = std::ranges::find_if(layers, is(stem));
    return found != layers.end() ? *found : nn::Layer{.outputs = 1};
  };
  const nn::Layer attention = first("attn");
  const nn::Layer norm = first("rms");
  return {.tokens = first("embed").tokens,
          .width = first("embed").outputs,
          .blocks = std::max<std::uint64_t>(std::ranges::count_if(layers, is("attn")), 1),
          .heads = attention.groups,
          .key_heads = attention.key_heads != 0 ? attention.key_heads : attention.groups,
          .inner_width = first("conv").outputs,
          .rope_base = attention.rope_base != 0 ? attention.rope_base : 10'000,
          .epsilon = norm.epsilon != 0 ? norm.epsilon : 1e-6F,
          .has_attention_bias = attention.has_bias,
          .has_mlp_bias = first("conv").has_bias && !attention.norms_heads,  // Qwen3 has none
          .norms_heads = attention.norms_heads,
          .is_tied = layers.back().is_tied,
          .has_gate_first = std::ranges::find_if(layers, is("silu")) - std::ranges::find_if(layers, is("conv")) != 2};
}

void require_llama(const StoredModel& model, const Llama& llama) {
  const nn::Graph wanted = nn::parse_netdef(llama.netdef());
  const auto [own, other] = std::ranges::mismatch(
      model.net.layers(), wanted.layers(),
      [](const auto& a, const auto& b) { return nn::layer_text(a) == nn::layer_text(b) && a.inputs == b.inputs; });
  const std::string expected = other == wanted.layers().end() ? "ends" : "has " + nn::layer_text(*other);
  if (own != model.net.layers().end()) {
    const bool is_same_layer = other != wanted.layers().end() && nn::layer_text(*own) == nn::layer_text(*other);
    throw InputError{fmt::format("{}, does not fit: a Llama or a Qwen {} there{}; --onnx takes any net",
                                 model.net.label(own - model.net.layers().begin()), expected,
                                 is_same_layer ? ", but with other inputs" : "")};
  }
  if (other != wanted.layers().end()) throw InputError{"the net ends where a Llama or a Qwen " + expected};
  if (!model.is_language_model() || model.input().height != 1)
    throw InputError{"it was not trained to give a token at each position of a sequence"};
}

// The ids of the first and last tokens are null, or `transformers` would take two ordinary tokens for them.
Json config_of(const Llama& net, std::uint32_t context) {
  Json config{{"architectures", {net.norms_heads ? "Qwen3ForCausalLM" : "LlamaForCausalLM"}},
              {"model_type", net.norms_heads ? "qwen3" : "llama"},
              {"vocab_size", net.tokens},
              {"hidden_size", net.width},
              {"num_hidden_layers", net.blocks},
              {"num_attention_heads", net.heads},
              {"num_key_value_heads", net.key_heads},
              {"head_dim", net.width / net.heads},
              {"intermediate_size", net.inner_width},
              {"hidden_act", "silu"},
              {"max_position_embeddings", context},
              {"rope_theta", double{net.rope_base}},
              {"rms_norm_eps", float_json(net.epsilon)},
              {"attention_bias", net.has_attention_bias},
              {"tie_word_embeddings", net.is_tied},
              {"torch_dtype", "float32"},
              {"bos_token_id", nullptr},
              {"eos_token_id", nullptr}};
  if (net.has_mlp_bias) config["mlp_bias"] = true;
  return config;
}

// As in GPT-2, a letter stands for each byte: itself if it is visible in Latin-1, and else the next from 256 on.
std::string tokenizer_of_bytes() {
  Json vocabulary = Json::object();
  for (char32_t byte = 0, spare = 256; byte < 256; ++byte) {
    const bool is_visible = (byte > ' ' && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
    vocabulary[boost::locale::conv::utf_to_utf<char>(std::u32string{is_visible ? byte : spare++})] =
        std::uint32_t{byte};
  }
  const Json level{{"type", "ByteLevel"}, {"add_prefix_space", false}, {"trim_offsets", false}, {"use_regex", false}};
  return Json{{"version", "1.0"},
              {"added_tokens", Json::array()},
              {"pre_tokenizer", level},
              {"decoder", level},
              {"model", {{"type", "BPE"}, {"vocab", vocabulary}, {"merges", Json::array()}}}}
      .dump();
}

ModelFile in_their_names(const Llama& net, ModelFile ours) {
  ModelFile theirs{.metadata = {{"format", "pt"}}};
  for (const Llama::Tensor& tensor : net.tensors()) {
    const std::vector<float> values = std::move(ours.tensors.at(tensor.name).values);
    auto next = values.begin();
    for (const auto& [name, shape] : tensor.parts) {
      const auto end = next + std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<std::int64_t>{});
      theirs.tensors[name] = {shape, {std::exchange(next, end), end}};
    }
  }
  return theirs;
}

void refuse_to_replace(const fs::path& path) {
  if (file_exists(path))
    throw InputError{fmt::format("{} is there already; remove it, or name another folder", path.string())};
}

}  // namespace

void write_hugging_face(StoredModel model, TokenizerFiles tokenizer, const fs::path& folder) {
  const Llama net = likeliest_llama(model.net);
  require_llama(model, net);
  TokenizerFiles files = std::move(tokenizer);
  if (model.was_trained_on_text) files = {{std::string{kTokenizerName}, tokenizer_of_bytes()}};
  if (files.empty()) {
    log::info("The model has no tokenizer; --tokenizer names the folder of one");
  } else {
    files.try_emplace("tokenizer_config.json", R"({"tokenizer_class": "PreTrainedTokenizerFast"})");
  }
  const std::string config = config_of(net, model.input().width).dump(1) + "\n";
  for (const std::string_view name : {kModelName, kConfigName}) refuse_to_replace(folder / name);
  for (const auto& [name, text] : files) refuse_to_replace(folder / name);
  create_folder(folder);
  const ModelFile weights = in_their_names(net, std::move(model.file));
  write_file(folder / kModelName, [&](const ByteSink& sink) { write_safetensors(weights, sink); });
  for (const auto& [name, text] : files) write_file(folder / name, text);
  write_file(folder / kConfigName, config);  // the last, since it marks the folder as a model's
}

fs::path draft_fine_tuning(const fs::path& folder, const std::string& tokens, const fs::path& out) {
  constexpr std::uint64_t kUsualContext = 1024;
  const auto [net, context] = HuggingFaceConfig::read(folder);
  const fs::path unit = out / "unit.json";
  refuse_to_replace(unit);
  static_cast<void>(read_hugging_face(folder));
  create_folder(out);
  const auto from_unit = [&](const fs::path& path) {
    return Json(fs::proximate(path, out).generic_string()).dump(-1, ' ', false, Json::error_handler_t::replace);
  };
  write_file(unit, fmt::format(R"({{
  "kind": "train",
  "data": {{"tokens": {}, "context": {}, "holdout": 0.01}},
  "net": "{}",
  "init": {},
  "optimizer": {{"name": "adamw", "rate": 5e-5, "clip": 1}},
  "schedule": {{"name": "cosine", "warmup": 20}},
  "batch": 4,
  "steps": 500
}}
)",
                               from_unit(tokens), std::min(context, kUsualContext), net.netdef(), from_unit(folder)));
  return unit;
}

}  // namespace burro::exporting
