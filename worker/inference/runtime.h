// A stored model on an engine, with the passes that its user plans. It has no loss, optimizer or data set.
#pragma once

#include <functional>

#include "kernels/nn/engine.h"
#include "nn/passes/net_ops.h"
#include "workunits/train/stored_model.h"

namespace burro::inference {

using nn::uint;

class Runtime {
 public:
  // `plan` adds buffers and passes. It is called again if the device fails a fused kernel. The columns of each pass
  // must be a multiple of `columns`, or of the widest vector if those are.
  Runtime(const StoredModel& model, const Target& target, uint columns, const std::function<void(Runtime&)>& plan);

  // These two are for `plan`. A pass takes `input` through the first `layers` of `net`, which is the model's net in any
  // size. Passes are numbered from 0.
  nn::PassBuilder begin_pass(uint columns);
  nn::PassOps& finish_pass(nn::PassBuilder& pass, const nn::Graph& net, const nn::Tensor& input, std::size_t layers);

  template <typename Elements>
  void write(nn::BufferId buffer, const Elements& elements) {
    engine_->write(buffer, 0, std::as_bytes(std::span{elements}));
  }
  void run(std::size_t pass, const nn::PassInfo& info);
  // The output of the pass that ran last, as [value][column]. Empty if any value so far was not finite.
  std::span<const float> output_of(std::size_t pass);

 private:
  std::function<void()> queue_of(const std::vector<nn::Op>& ops);

  nn::Arithmetic arithmetic_;
  nn::StateLayout layout_;
  nn::PassChoices choices_;
  nn::BufferTable buffers_;
  nn::BufferId weights_ = 0;
  std::vector<nn::Op> weight_ops_;  // of the pass that is being planned
  std::vector<nn::PassOps> lists_;  // two for each pass: the ops that prepare its weights, and its own
  std::unique_ptr<nn::Engine> engine_;
  std::vector<std::function<void()>> queues_;  // by list: each queues all its ops
  std::vector<float> output_;
};

}  // namespace burro::inference
