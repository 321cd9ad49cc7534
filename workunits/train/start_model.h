// The tensors that a net starts from, when `init` names a file.
#pragma once

#include "workunits/data/safetensors.h"
#include "workunits/train/net.h"

namespace burro {

// Exactly the tensors of `net`, which has its shapes, and no metadata. Throws an InputError that names the tensor.
ModelFile tensors_for(const Net& net, ModelFile file);

}  // namespace burro
