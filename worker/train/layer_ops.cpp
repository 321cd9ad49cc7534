#include "worker/train/layer_ops.h"

#include "worker/train/random_streams.h"

namespace burro::train {
namespace {

using nn::divisor;

BufferId output_of(PassWriter& pass, const Stage& stage) {
  return pass.batch_of("the output of " + stage.layer.name, stage.layer.output);
}

uint offset_of(const PassWriter& pass, const Stage& stage, TensorRole role) {
  return pass.layout.offsets[stage.index][role];
}

uint channel_length(const PassWriter& pass, const Layer& layer) {
  return static_cast<uint>(layer.input.pixels()) * pass.columns;
}

void add_product(PassWriter& pass, const nn::Product& product, nn::ProductBuffers buffers) {
  const std::uint64_t parts = nn::parts_of(product);
  if (parts > 1) buffers.parts = pass.parts(parts * product.part_stride);
  pass.add(nn::product_op(product, buffers));
}

nn::Pool pool_of(const PassWriter& pass, const Layer& layer, float gate_slope) {
  return {.in = pass.grid(layer.input),
          .out = pass.grid(layer.output),
          .window_height = layer.window.height,
          .window_width = layer.window.width,
          .stride_y = divisor(layer.stride.height),
          .stride_x = divisor(layer.stride.width),
          .takes_largest = layer.type == LayerType::kMaxPool ? 1U : 0U,
          .gate_slope = gate_slope};
}

BufferId winners_of(PassWriter& pass, const Layer& layer) {
  return pass.batch_of("the choices of " + layer.name, layer.type == LayerType::kMaxPool ? layer.output : Shape{});
}

nn::Activation activation_of(const PassWriter& pass, const Stage& stage) {
  static const std::map<LayerType, uint> functions{
      {LayerType::kRelu, nn::kRectifier}, {LayerType::kLeakyRelu, nn::kRectifier},
      {LayerType::kElu, nn::kElu},        {LayerType::kPrelu, nn::kLearnedRectifier},
      {LayerType::kTanh, nn::kTanh},      {LayerType::kScaledTanh, nn::kScaledTanh},
      {LayerType::kSigmoid, nn::kSigmoid}};
  return {.function = functions.at(stage.layer.type),
          .slope = rectifier_slope(stage.layer),
          .slopes = offset_of(pass, stage, kWeight),
          .channel_length = divisor(channel_length(pass, stage.layer))};
}

// Gives a buffer with kChannelLanes parts of both sums of each channel.
BufferId add_channel_sums(PassWriter& pass, const Stage& stage, uint terms, BufferId gradient, BufferId facts) {
  constexpr uint kLongestInOneStage = 8192;
  const uint channels = stage.layer.input.channels;
  const uint length = channel_length(pass, stage.layer);
  const uint parts = length <= kLongestInOneStage ? 1 : nn::kChannelLanes;
  const uint lanes = parts * nn::kChannelLanes;
  const std::uint64_t size = std::uint64_t{channels} * 2 * nn::kChannelLanes;
  const BufferId sums = pass.buffers.floats("sums over channels", size);
  const BufferId first_stage = parts == 1 ? sums : pass.parts(parts * size);
  pass.add({"channel_sums",
            nn::ChannelSums{terms, channels, length, divisor(lanes), divisor(pass.columns)},
            {stage.in, gradient, facts, first_stage},
            channels * lanes,
            nn::divide_up(length, lanes)});
  if (parts > 1) {
    const nn::Fold fold{.parts = parts,
                        .part_stride = static_cast<uint>(size),
                        .row_length = divisor(1),
                        .finish = {.action = nn::kKeepRaw}};
    pass.add({"fold", fold, {first_stage, first_stage, sums}, fold.part_stride, parts});
  }
  return sums;
}

nn::Norm norm_of(const PassWriter& pass, const Stage& stage, float slope) {
  return {.weight = offset_of(pass, stage, kWeight),
          .bias = offset_of(pass, stage, kBias),
          .running_mean = offset_of(pass, stage, kRunningMean),
          .running_variance = offset_of(pass, stage, kRunningVariance),
          .pixels = static_cast<uint>(stage.layer.input.pixels()),
          .channel_length = divisor(channel_length(pass, stage.layer)),
          .columns = divisor(pass.columns),
          .uses_batch = pass.is_training && is_trained(pass.unit, stage.layer) ? 1U : 0U,
          .slope = slope};
}

BufferId facts_of(PassWriter& pass, const Layer& layer) {
  return pass.buffers.floats("the statistics of " + layer.name, std::uint64_t{layer.input.channels} * nn::kNormFacts);
}

BufferId add_noise(PassWriter& pass, const Stage& stage, BufferId in, BufferId out) {
  constexpr uint kWorkOfPhilox = 4;
  const bool drops = stage.layer.type == LayerType::kDropout;
  const float amount = stage.layer.amount;
  const nn::Noise noise{.columns = divisor(pass.columns),
                        .drop_below = drops ? static_cast<uint>(amount * 0x1p32) : 0,
                        .scale = drops ? static_cast<float>(1 / (1.0 - amount)) : amount,
                        .stream = random_stream(pass.unit.seed, stage.index)};
  pass.add({drops ? "drop" : "add_noise", noise, {in, out}, pass.lanes(stage.layer.input), kWorkOfPhilox});
  return out;
}

BufferId add_move(PassWriter& pass, const Stage& stage, bool is_backward, BufferId in, BufferId out) {
  const Layer& layer = stage.layer;
  const Shape& from = is_backward ? layer.output : layer.input;
  const Shape& to = is_backward ? layer.input : layer.output;
  // A crop chooses among the places that it fits; a test takes the middle one.
  const auto choices = [&](uint spare, uint shift) { return pass.is_training ? spare + 2 * shift + 1 : 1; };
  const auto least = [&](uint spare, uint shift) { return static_cast<int>(pass.is_training ? -shift : spare / 2); };
  const Extent spare{layer.input.height - layer.output.height, layer.input.width - layer.output.width};
  const nn::Move move{.to = pass.grid(to),
                      .from_height = from.height,
                      .from_width = from.width,
                      .least_y = least(spare.height, layer.padding.height),
                      .least_x = least(spare.width, layer.padding.width),
                      .choices_y = choices(spare.height, layer.padding.height),
                      .choices_x = choices(spare.width, layer.padding.width),
                      .flips = layer.type == LayerType::kFlip ? 1U : 0U,
                      .is_backward = is_backward ? 1U : 0U,
                      .stream = random_stream(pass.unit.seed, stage.index)};
  pass.add({"move", move, {in, out}, pass.lanes(to) / to.width, to.width});
  return out;
}

}  // namespace

BufferId product_forward(PassWriter& pass, const Stage& stage) {
  nn::Product product = convolution_of(stage.layer, pass.columns).product(nn::kForward);
  product.a_offset = offset_of(pass, stage, kWeight);
  product.finish = {stage.layer.has_bias ? nn::kAddBiasAndRectify : nn::kRectify, offset_of(pass, stage, kBias),
                    stage.slope};
  const BufferId out = output_of(pass, stage);
  add_product(pass, product, {.a = pass.state(), .b = stage.in, .extra = pass.state(), .c = out});
  return out;
}

BufferId product_backward(PassWriter& pass, const Stage& stage, const Flow& flow) {
  const nn::Convolution convolution = convolution_of(stage.layer, pass.columns);
  if (is_trained(pass.unit, stage.layer)) {
    pass.label = stage.layer.name + " weights";
    nn::Product product = convolution.product(nn::kWeightGradient);
    product.c_offset = offset_of(pass, stage, kWeight);
    add_product(pass, product, {.a = stage.in, .b = flow.gradient, .extra = stage.in, .c = pass.gradients()});
  }
  if (!flow.goes_on) return flow.gradient;
  pass.label = stage.layer.name + " backward";
  nn::Product product = convolution.product(nn::kInputGradient);
  product.a_offset = offset_of(pass, stage, kWeight);
  if (flow.gate_slope != 1) product.finish = {.action = nn::kGate, .slope = flow.gate_slope};
  const BufferId out = pass.next_gradient(stage.layer.input);
  add_product(pass, product, {.a = pass.state(), .b = flow.gradient, .extra = stage.in, .c = out});
  return out;
}

BufferId pool_forward(PassWriter& pass, const Stage& stage) {
  const Layer& layer = stage.layer;
  const BufferId out = output_of(pass, stage);
  pass.add({"pool",
            pool_of(pass, layer, 1),
            {stage.in, winners_of(pass, layer), out},
            pass.lanes(layer.output),
            layer.window.height * layer.window.width});
  return out;
}

BufferId pool_backward(PassWriter& pass, const Stage& stage, const Flow& flow) {
  const Layer& layer = stage.layer;
  const BufferId out = pass.next_gradient(layer.input);
  pass.add({"pool_backward",
            pool_of(pass, layer, flow.gate_slope),
            {winners_of(pass, layer), stage.out, flow.gradient, out},
            pass.lanes(layer.input),
            nn::divide_up(layer.window.height * layer.window.width, layer.stride.height * layer.stride.width)});
  return out;
}

BufferId activation_forward(PassWriter& pass, const Stage& stage) {
  const BufferId out = output_of(pass, stage);
  pass.add({"activate", activation_of(pass, stage), {pass.state(), stage.in, out}, pass.lanes(stage.layer.input)});
  return out;
}

BufferId activation_backward(PassWriter& pass, const Stage& stage, const Flow& flow) {
  const Layer& layer = stage.layer;
  const nn::Activation activation = activation_of(pass, stage);
  if (is_trained(pass.unit, layer)) {
    const BufferId sums = add_channel_sums(pass, stage, nn::kSlopeSums, flow.gradient, stage.in);
    pass.add({"slope_gradients", activation, {sums, pass.gradients()}, layer.input.channels, nn::kChannelLanes});
  }
  if (!flow.goes_on) return flow.gradient;
  const BufferId seen = layer.type == LayerType::kPrelu ? stage.in : stage.out;
  const BufferId out = pass.next_gradient(layer.input);
  pass.add({"activate_backward", activation, {pass.state(), seen, flow.gradient, out}, pass.lanes(layer.input)});
  return out;
}

BufferId norm_forward(PassWriter& pass, const Stage& stage) {
  const Layer& layer = stage.layer;
  const nn::Norm norm = norm_of(pass, stage, stage.slope);
  const BufferId facts = facts_of(pass, layer);
  const BufferId sums = norm.uses_batch != 0 ? add_channel_sums(pass, stage, nn::kSpreadSums, stage.in, facts) : facts;
  pass.add({"norm_statistics",
            norm,
            {pass.state(), stage.in, sums, pass.gradients(), facts},
            layer.input.channels,
            nn::kChannelLanes});
  const BufferId out = output_of(pass, stage);
  pass.add({"normalize_batch", norm, {pass.state(), facts, stage.in, out}, pass.lanes(layer.input)});
  return out;
}

BufferId norm_backward(PassWriter& pass, const Stage& stage, const Flow& flow) {
  const Layer& layer = stage.layer;
  const nn::Norm norm = norm_of(pass, stage, flow.gate_slope);
  const BufferId facts = facts_of(pass, layer);
  if (norm.uses_batch != 0) {
    const BufferId sums = add_channel_sums(pass, stage, nn::kNormSums, flow.gradient, facts);
    pass.add({"norm_gradients", norm, {sums, pass.gradients(), facts}, layer.input.channels, nn::kChannelLanes});
  }
  if (!flow.goes_on) return flow.gradient;
  const BufferId out = pass.next_gradient(layer.input);
  pass.add({"normalize_backward", norm, {facts, stage.in, flow.gradient, out}, pass.lanes(layer.input)});
  return out;
}

BufferId noise_forward(PassWriter& pass, const Stage& stage) {
  const bool tests_a_denoiser = stage.layer.type == LayerType::kNoise && !pass.unit.data.train.y;
  return pass.is_training || tests_a_denoiser ? add_noise(pass, stage, stage.in, output_of(pass, stage)) : stage.in;
}

BufferId noise_backward(PassWriter& pass, const Stage& stage, const Flow& flow) {
  if (stage.layer.type == LayerType::kNoise) return flow.gradient;
  return add_noise(pass, stage, flow.gradient, pass.next_gradient(stage.layer.input));
}

BufferId move_forward(PassWriter& pass, const Stage& stage) {
  if (!pass.is_training && stage.layer.type != LayerType::kCrop) return stage.in;
  return add_move(pass, stage, false, stage.in, output_of(pass, stage));
}

BufferId move_backward(PassWriter& pass, const Stage& stage, const Flow& flow) {
  return add_move(pass, stage, true, flow.gradient, pass.next_gradient(stage.layer.input));
}

}  // namespace burro::train
