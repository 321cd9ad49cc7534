// The products of a convolution as plain loops. They share no index arithmetic with the kernels.
#pragma once

#include "kernels/nn/cl/lane_loop.h"
#include "kernels/nn/op.h"

namespace burro::nn {

// A piece is one row of one part: all of it for a weight gradient, or else one pixel of it.
uint twin_product_pieces(const Product& args);

// Does the pieces from launch.first to before launch.end. The buffers are A, B, the epilogue's extra, the maxima
// and C.
void twin_product(Launch launch, const Product& args, Status* status, LaneBuffers buffers);

}  // namespace burro::nn
