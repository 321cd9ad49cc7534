// Where PyTorch takes a tiny net in five steps of each optimizer.
//
// Made with PyTorch 1.13 in float64; in float32 it agrees to within 1e-6. The model, in training mode, is
//   Conv2d(1, 2, 2, bias=False), BatchNorm2d(2), PReLU(2), MaxPool2d(2), Flatten(), Linear(4, 3)
// with cross_entropy(). The six samples come in order, so the batches hold 4, 2, 4, 2 and 4 of them. The curves are
// StepLR, stepped after each epoch, and CosineAnnealingLR with T_max = 5, stepped after each batch. During a warm-up of
// w steps, their rate at step t is multiplied by (t + 1) / w.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "nn/graph/layer_type.h"
#include "nn/netdef.h"
#include "workunits/data/safetensors.h"

namespace burro::test::pytorch {

// The filters have no bias: before batch norm, its gradient would be rounding noise, which Adam would magnify.
inline constexpr std::string_view kNetdef = "2c2{nobias}-bn-prelu-mp2-3n";
inline constexpr unsigned kBatch = 4;
inline constexpr unsigned kSteps = 5;
inline constexpr Shape kSampleShape{1, 3, 5};
inline constexpr unsigned kSamples = 6;

// ((7 i^2 + 13 i) mod 101 - 50) / 64, which is exact in fp32.
inline float formula(unsigned i) { return (static_cast<float>((7 * i * i + 13 * i) % 101) - 50) / 64; }

// formula(0), formula(1), ..., as an array of the shape (6, 1, 3, 5).
inline std::vector<float> inputs() {
  std::vector<float> values;
  for (unsigned i = 0; i < kSamples * kSampleShape.size(); ++i) values.push_back(formula(i));
  return values;
}

inline std::vector<float> labels() { return {0, 1, 2, 0, 1, 2}; }

// Layer by layer, as tensors_of() gives them: conv1.weight, bn1's four, prelu1.weight, dense1.weight, dense1.bias.
inline std::vector<nn::TensorSpec> tensor_order() {
  nn::Graph net = nn::parse_netdef(kNetdef);
  net.infer_types({kSampleShape});
  std::vector<nn::TensorSpec> order;
  for (const nn::Layer& layer : net.layers()) {
    for (const nn::TensorSpec& spec : nn::tensors_of(layer)) order.push_back(spec);
  }
  return order;
}

// In that order: formula(105), formula(106), ..., with 1 added in bn1.weight and bn1.running_var.
inline ModelFile starting_model() {
  ModelFile model;
  unsigned next = 105;
  for (const nn::TensorSpec& spec : tensor_order()) {
    const float added = spec.name == "bn1.weight" || spec.name == "bn1.running_var" ? 1 : 0;
    std::uint64_t count = 1;
    for (const std::uint64_t length : spec.shape) count *= length;
    Tensor& tensor = model.tensors[spec.name] = {spec.shape};
    while (tensor.values.size() < count) tensor.values.push_back(formula(next++) + added);
  }
  return model;
}

// A model's values in the order of the metrics.
inline std::vector<double> flattened(const ModelFile& model) {
  std::vector<double> values;
  for (const nn::TensorSpec& spec : tensor_order()) {
    for (const float value : model.tensors.at(spec.name).values) values.push_back(value);
  }
  return values;
}

struct Metrics {
  std::string_view optimizer;  // the JSON values of the unit's keys
  std::string_view schedule;
  std::array<double, 33> values;
};

// clang-format off
inline constexpr std::array<Metrics, 12> kMetrics{{
    {R"({"name": "sgd", "rate": 0.1})",
     R"("constant")",
     { 0.165393, -0.205609, -0.458508, -0.236321, -0.011226,  0.649238, -0.369334,  0.290457,  0.986925,
       0.799575, -0.210586,  0.124284,  0.284038, -0.265864,  0.864777,  0.633302, -0.275826, -0.319258,
      -0.243046,  0.195362, -0.823903,  0.033859, -0.368623, -0.741564,  0.735700, -0.677096, -0.450831,
       0.124326, -0.614922,  0.315112, -0.030148, -0.068435, -0.104542}},
    {R"({"name": "sgd", "rate": 0.1, "momentum": 0.9, "weight_decay": 0.1})",
     R"("constant")",
     { 0.172383, -0.182891, -0.240257, -0.503958,  0.055261,  0.865314, -0.274246, -0.016238,  0.779125,
       0.688863, -0.199521,  0.147034,  0.285146, -0.267494,  0.865258,  0.632007, -0.143541, -0.284807,
      -0.299274,  0.143009, -0.813430, -0.034493, -0.172731, -0.585055,  0.682495, -0.503893, -0.454106,
       0.074325, -0.481932,  0.252381, -0.092842,  0.048602, -0.132811}},
    {R"({"name": "sgd", "rate": 0.1, "momentum": 0.9, "nesterov": true})",
     R"("constant")",
     { 0.686582, -0.072840, -0.144922, -0.846058,  0.026535,  0.900397, -0.331613,  0.020307,  0.777973,
       0.760150, -0.371128,  0.309979,  0.275302, -0.267082,  0.894039,  0.638041, -0.330836, -0.211636,
      -0.333797,  0.164789, -0.930810,  0.009713, -0.227651, -0.583173,  0.774496, -0.593984, -0.501052,
      -0.003491, -0.546811,  0.256146, -0.084617,  0.043396, -0.161904}},
    {R"({"name": "adam", "rate": 0.02})",
     R"("constant")",
     { 0.110984, -0.234619, -0.372867, -0.306476, -0.020665,  0.536335, -0.361906,  0.384608,  0.957760,
       0.792741, -0.195336,  0.125816,  0.284904, -0.264631,  0.863964,  0.630306, -0.300637, -0.299957,
      -0.272733,  0.202522, -0.794292,  0.037282, -0.382178, -0.701916,  0.737850, -0.667591, -0.442694,
       0.133257, -0.616018,  0.328982, -0.013753, -0.046301, -0.106614}},
    {R"({"name": "adam", "rate": 0.02, "beta1": 0.8, "beta2": 0.9, "epsilon": 0.001, "weight_decay": 0.1})",
     R"("constant")",
     { 0.110716, -0.226667, -0.364834, -0.304669, -0.016290,  0.535808, -0.354807,  0.384758,  0.951437,
       0.780332, -0.185372,  0.119710,  0.284849, -0.264697,  0.863781,  0.630002, -0.294390, -0.276056,
      -0.267979,  0.195846, -0.772947,  0.035599, -0.378958, -0.689385,  0.679060, -0.660926, -0.429235,
       0.130036, -0.560354,  0.321146, -0.014078, -0.046310, -0.104163}},
    {R"({"name": "adamw", "rate": 0.02, "weight_decay": 0.1})",
     R"("constant")",
     { 0.109339, -0.232813, -0.369096, -0.303451, -0.020222,  0.531548, -0.357858,  0.380184,  0.948044,
       0.784688, -0.193352,  0.124916,  0.284914, -0.264605,  0.863831,  0.629714, -0.297532, -0.296676,
      -0.270506,  0.200540, -0.786639,  0.036722, -0.377944, -0.694945,  0.730622, -0.660638, -0.438516,
       0.131913, -0.609518,  0.325668, -0.013754, -0.045371, -0.105625}},
    {R"({"name": "rmsprop"})",
     R"("constant")",
     { 0.137237, -0.148737, -0.559186, -0.297699,  0.124514,  0.651398, -0.288906,  0.226653,  0.876696,
       0.772396, -0.316832,  0.183254,  0.284322, -0.266778,  0.866280,  0.624001, -0.310795, -0.259375,
      -0.412692,  0.237611, -0.790021,  0.108749, -0.309614, -0.618525,  0.704977, -0.685080, -0.443493,
       0.078377, -0.617156,  0.311255,  0.023193,  0.056118, -0.118521}},
    {R"({"name": "rmsprop", "alpha": 0.9, "epsilon": 0.001, "momentum": 0.5, "weight_decay": 0.1})",
     R"("constant")",
     { 0.108529, -0.198587, -0.356938, -0.314467,  0.004458,  0.596658, -0.303923,  0.300024,  0.895527,
       0.770313, -0.234358,  0.170230,  0.285596, -0.265008,  0.863388,  0.628068, -0.318512, -0.246786,
      -0.329861,  0.204073, -0.766832,  0.048759, -0.328121, -0.642530,  0.661753, -0.623763, -0.439202,
       0.120023, -0.490088,  0.308361, -0.003620,  0.019209, -0.114965}},
    {R"({"name": "adagrad", "rate": 0.05, "weight_decay": 0.1})",
     R"("constant")",
     { 0.130073, -0.199016, -0.354596, -0.319966, -0.010974,  0.565829, -0.331092,  0.324916,  0.908318,
       0.769019, -0.232531,  0.164483,  0.285487, -0.264895,  0.863513,  0.627340, -0.320204, -0.233489,
      -0.307347,  0.208194, -0.763165,  0.064963, -0.340870, -0.651162,  0.659135, -0.638436, -0.439732,
       0.113275, -0.511127,  0.307586,  0.002200,  0.001891, -0.112973}},
    {R"({"name": "adadelta"})",
     R"("constant")",
     { 0.187755, -0.191870, -0.361323, -0.311601, -0.044348,  0.453647, -0.428661,  0.467498,  1.034759,
       0.823585, -0.174374,  0.061392,  0.283269, -0.264247,  0.864314,  0.632994, -0.310137, -0.349575,
      -0.201816,  0.202946, -0.770029,  0.058271, -0.457157, -0.771048,  0.708613, -0.738194, -0.411270,
       0.153116, -0.637223,  0.355023, -0.002156, -0.124589, -0.068871}},
    {R"({"name": "sgd", "rate": 0.1, "momentum": 0.9})",
     R"({"name": "step", "every": 2, "factor": 0.25, "warmup": 3})",
     { 0.107065, -0.238217, -0.451821, -0.264618, -0.030228,  0.850968, -0.337142,  0.139738,  0.945360,
       0.770727, -0.212107,  0.183543,  0.285112, -0.266778,  0.864567,  0.637356, -0.222129, -0.297715,
      -0.298986,  0.164490, -0.874966, -0.022072, -0.288940, -0.713304,  0.757748, -0.610572, -0.474574,
       0.126939, -0.585907,  0.304518, -0.074826, -0.002289, -0.126010}},
    {R"({"name": "adamw", "rate": 0.05, "weight_decay": 0.1})",
     R"({"name": "cosine", "final_rate": 0.01, "warmup": 2})",
     { 0.105383, -0.221844, -0.362011, -0.313054,  0.000274,  0.572639, -0.322606,  0.333811,  0.905394,
       0.771026, -0.209222,  0.157848,  0.285819, -0.265377,  0.863643,  0.627347, -0.287912, -0.265059,
      -0.303640,  0.194700, -0.801847,  0.023023, -0.339048, -0.661205,  0.748299, -0.627856, -0.447399,
       0.125466, -0.589829,  0.317347, -0.024207, -0.005139, -0.117123}},
}};
// clang-format on

}  // namespace burro::test::pytorch
