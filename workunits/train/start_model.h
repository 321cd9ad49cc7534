// The tensors that a net starts from, when `init` names a file.
#pragma once

#include "nn/netdef.h"
#include "workunits/data/safetensors.h"

namespace burro {

// Exactly the tensors of `net`, which has its shapes, and no metadata. Throws an InputError that names the tensor.
ModelFile tensors_for(const nn::Graph& net, ModelFile file);

}  // namespace burro
