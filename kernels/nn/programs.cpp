#include "kernels/nn/programs.h"

namespace burro::nn {

opencl::ProgramSource lane_program(std::string_view file, uint lanes, Fma fma) {
  std::vector<std::string_view> files{"nn/cl/arguments.h", "nn/cl/dialect.cl"};
  if (fma == Fma::kSoftware) files.emplace_back("nn/cl/software_fma.cl");
  files.insert(files.end(), {"nn/cl/exact_math.cl", "nn/cl/random.cl", "nn/cl/common.cl", file});
  return {.files = std::move(files), .defines = {{"LANES", lanes}}};
}

opencl::ProgramSource product_program(const Tiling& tiling, const Product& product, Fma fma) {
  opencl::ProgramSource program = lane_program("nn/cl/product_operands.cl", tiling.lanes, fma);
  if (tiling.is_solo()) {
    program.files.emplace_back(product.direction == kWeightGradient ? "nn/cl/product_turning.cl"
                                                                    : "nn/cl/product_solo.cl");
  } else {
    program.files.emplace_back("nn/cl/product_slabs.cl");
    program.files.emplace_back(tiling.slices > 1 ? "nn/cl/product_sliced.cl" : "nn/cl/product_tiled.cl");
  }
  program.defines.insert({{"DIRECTION", product.direction},
                          {"TILE_ROWS", tiling.rows},
                          {"TILE_COLUMNS", tiling.columns},
                          {"ITEM_ROWS", tiling.item_rows},
                          {"ITEM_COLUMNS", tiling.item_columns},
                          {"SLAB_DEPTH", tiling.slab_depth},
                          {"SLICES", tiling.slices},
                          {"BLOCKS", tiling.blocks(product)}});
  return program;
}

opencl::ProgramSource peak_program(uint lanes) {
  opencl::ProgramSource program = lane_program("nn/cl/peak.cl", 1, Fma::kDevices);
  program.defines.insert({{"PEAK_LANES", lanes}, {"CHAINS", kPeakChains}, {"STEPS", kPeakSteps}});
  return program;
}

}  // namespace burro::nn
