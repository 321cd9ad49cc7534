// The training kernels, as they are compiled for one instruction set.
#pragma once

#include <array>
#include <span>

#include "kernels/nn/cl/lane_loop.h"

namespace burro::nn {

// One thread computes a block of C, for one part of the sum. It works through k in slabs that fit its cache.
inline constexpr uint kBlockColumns = 128;
inline constexpr uint kMostBlockRows = 192;
inline constexpr uint kBlockRowStep = 24;  // a multiple of the rows of every tile
inline constexpr uint kSlabDepth = 256;
inline constexpr std::size_t kScratchBytes = 640 << 10;
// A product may read this far past the end of A or B.
inline constexpr std::size_t kOverreadBytes = 64;

struct ProductCall {
  Product args;
  uint block_rows;
  Status* status;
  const float* a;
  const float* b;
  const float* extra;
  const float* maxima;
  Batch c;
};

// By direction. Each does one block, with kScratchBytes that are aligned for any vector.
using BlockProducts = std::array<void (*)(uint block, const ProductCall& call, void* scratch), 3>;

// The kernels in vectors of one width, which must divide the columns of a batch.
struct CpuBuild {
  uint lanes;
  std::span<const LaneKernel> lane_kernels;
  void (*apply_operations)(Launch launch, uint count, const float* operands, float* results);
  BlockProducts products;
  BlockProducts integer_products;
  // In the widest build for AVX-512, these two need a processor with those instructions. In others they are the same.
  BlockProducts vnni_products;
  BlockProducts amx_products;
};

struct CpuKernels {
  CpuBuild scalar;  // has only the kernels that take no vectors
  CpuBuild narrow;
  CpuBuild wide;
};

}  // namespace burro::nn
