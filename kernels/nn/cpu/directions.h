// The three directions of the matrix product, for one multiply_add(): kProducts. It is included in a namespace of its
// own.
#define DIRECTION 0
namespace forward {
#include "kernels/nn/cpu/product.h"
}
#undef DIRECTION
#define DIRECTION 1
namespace input_gradient {
#include "kernels/nn/cpu/product.h"
}
#undef DIRECTION
#define DIRECTION 2
namespace weight_gradient {
#include "kernels/nn/cpu/product.h"
}
#undef DIRECTION

constexpr BlockProducts kProducts{forward::multiply_block, input_gradient::multiply_block,
                                  weight_gradient::multiply_block};
