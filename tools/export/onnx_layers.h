// A net's layers as ONNX nodes, as they act outside training. Each value is (samples, channels, height, width).
#pragma once

#include "tools/export/onnx_graph.h"
#include "workunits/train/stored_model.h"

namespace burro::exporting {

// Gives the net's output. A sequence may be shorter than in training, if its layers work position by position.
Name add_layers(OnnxGraph& graph, const StoredModel& model, const Name& input);

}  // namespace burro::exporting
