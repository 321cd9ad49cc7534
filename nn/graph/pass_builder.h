// Collects the ops of one kind of pass. A pass takes one batch through the net.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "nn/graph/buffer_table.h"
#include "nn/graph/shape.h"

namespace burro::nn {

inline Shape shape_of(const Tensor& batch) { return {batch.extents[kChannel], batch.extents[kY], batch.extents[kX]}; }

// Halves are kept within the bound on the floats that kernels can index.
inline std::uint64_t words_for(std::uint64_t count, ElementType type) {
  return type == ElementType::kBF16 && count < std::uint64_t{1} << 30 ? (count + 1) / 2 : count;
}

inline BatchLayout batch_layout(const Tensor& batch) {
  return {divisor(batch.extents[kSample]), divisor(batch.strides[kSample])};
}

// Lets a pass continue a text. Its net has one pixel, and column i stands for position PassInfo::position + i. It gives
// the bits of a pass over kNarrowestVector whole contexts.
struct KeyValueCache {
  uint context = 0;
  Tensor positions;                          // of the columns, as floats
  std::map<std::string, BufferId> of_layer;  // what each attention layer has kept of earlier passes
};

// These change a pass's speed and memory, and none of its bits.
struct PassChoices {
  bool fuses = true;
  // Sequences keep their positions last from one attention layer to the next. It slows a CPU, in whose cache a
  // position's channels then compete for one set.
  bool spares_transposes = true;  // halves always do
  bool cuts_finely = true;        // sums of bytes are cut into enough parts to fill a GPU
  bool has_short_loops = true;    // as Mesa's CPU device needs
  bool overlaps_ops = false;      // the device runs ops at the same time, so more memory can save it time
};

struct PassBuilder {
  BufferTable& buffers;
  Tensor state;
  Tensor gradients;
  std::uint64_t seed = 0;
  uint columns = 0;
  bool is_training = false;
  bool adds_noise = false;               // in training, and when a denoiser is tested
  std::string label;                     // names the ops and the buffers that are added next, such as "conv2 forward"
  Layout layout = Layout::kSamplesLast;  // of the batches that are added next
  std::vector<Op> ops;
  // If the weights never change, the ops that prepare them go here, and need to run only once.
  std::vector<Op>* weight_ops = nullptr;
  KeyValueCache* cache = nullptr;        // with it, the columns are neighbouring positions of one text
  ElementType type = ElementType::kF32;  // of the batches that are added next
  PassChoices choices;

  // Temporaries: an array of so many elements, or a batch of this shape.
  [[nodiscard]] Tensor array(std::uint64_t count, ElementType of = ElementType::kF32) const {
    return array_in(buffers.add_temporary(label, words_for(count, of)), count, of);
  }
  [[nodiscard]] Tensor batch_of(const Shape& shape) const { return batch_of(shape, type); }
  [[nodiscard]] Tensor batch_of(const Shape& shape, ElementType of) const {
    const bool by_sample = layout == Layout::kSamplesLast;
    const uint step = by_sample ? columns : 1;
    return {.buffer = array(shape.size() * columns, of).buffer,
            .type = of,
            .extents = {shape.channels, shape.height, shape.width, columns},
            .strides = {channel_length(shape), shape.width * step, step, by_sample ? 1 : shape.height * shape.width}};
  }

  [[nodiscard]] uint lanes(const Shape& shape) const { return static_cast<uint>(shape.size()) * columns; }
  [[nodiscard]] uint channel_length(const Shape& shape) const { return static_cast<uint>(shape.pixels()) * columns; }
  [[nodiscard]] Grid grid(const Shape& shape) const {
    return {divisor(columns), divisor(shape.width), divisor(shape.height)};
  }

  // Gives the op's result.
  Tensor add(Op op) {
    op.label = (is_training ? "" : "test ") + label + ": " + std::string{op.kernel};
    return ops.emplace_back(std::move(op)).outputs.back();
  }

  Tensor add(std::string_view kernel, Arguments arguments, std::vector<Tensor> inputs, std::vector<Tensor> outputs,
             uint lane_count, uint lane_work = 1) {
    return add({kernel, std::move(arguments), std::move(inputs), std::move(outputs), lane_count, lane_work});
  }

  // An op whose only output is a new batch, with a lane for each value.
  Tensor add_map(std::string_view kernel, Arguments arguments, std::vector<Tensor> inputs, const Shape& shape,
                 uint lane_work = 1) {
    return add(kernel, std::move(arguments), std::move(inputs), {batch_of(shape)}, lanes(shape), lane_work);
  }

  // Adds the parts of `size` sums, in their order.
  Tensor add_reduction(const Tensor& sums, uint parts, uint size) {
    return parts == 1 ? sums : add(reduction_op(sums, array(size), parts));
  }
};

}  // namespace burro::nn
