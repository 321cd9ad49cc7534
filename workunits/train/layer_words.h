// The words of the netdef language, which reading and spelling a layer share.
#pragma once

#include <array>
#include <string_view>

#include "workunits/train/limits.h"
#include "workunits/train/net.h"

namespace burro {

// The one fraction that some layers take: "drop{p=0.3}" or "drop0.3".
struct AmountOption {
  std::string_view key;  // empty if the layer takes none
  float preset = 0;
  float most = 0;
};

struct LayerWord {
  std::string_view word;
  std::string_view stem;  // of the layer's name
  std::string_view example;
  AmountOption amount;
};

// In the order of LayerType.
inline constexpr std::array<LayerWord, 20> kLayerWords{{
    {"n", "dense", "10n"},
    {"c", "conv", "32c5"},
    {"mp", "maxpool", "mp2"},
    {"ap", "avgpool", "ap2"},
    {"gmp", "gmp", "gmp"},
    {"gap", "gap", "gap"},
    {"relu", "relu", "relu"},
    {"lrelu", "lrelu", "lrelu", {"slope", 0.01F, 1}},
    {"prelu", "prelu", "prelu"},
    {"elu", "elu", "elu"},
    {"sigmoid", "sigmoid", "sigmoid"},
    {"tanh", "tanh", "tanh"},
    {"scaledtanh", "scaledtanh", "scaledtanh"},
    {"bn", "bn", "bn"},
    {"drop", "drop", "drop", {"p", 0.5F, kLargestBelowOne}},
    {"rt", "shift", "rt2"},
    {"rp", "crop", "rp24"},
    {"flip", "flip", "flip"},
    {"noise", "noise", "noise", {"sigma", 0.1F, kLargestSetting}},
    {"spectrum", "spectrum", "spectrum"},
}};
static_assert(kLayerWords.size() == static_cast<std::size_t>(LayerType::kSpectrum) + 1);

inline const LayerWord& word_of(LayerType type) { return kLayerWords.at(static_cast<std::size_t>(type)); }

inline bool is_pool(LayerType type) { return type == LayerType::kMaxPool || type == LayerType::kAveragePool; }

// What "z" stands for.
inline Extent half_of(Extent window) { return {window.height / 2, window.width / 2}; }

}  // namespace burro
