// The programs of training: which sources each one joins, and with which defines.
#pragma once

#include <algorithm>

#include "kernels/device/program_source.h"
#include "kernels/nn/tiling/tiling.h"

namespace burro::nn {

// The kernels of one file, in vectors of so many lanes, for batches of floats or of halves.
inline ProgramSource lane_program(std::string_view file, uint lanes, bool takes_halves = false) {
  return {.files = {"nn/cl/arguments.h", "nn/cl/dialect.cl", "nn/cl/math/exact_math.cl", "nn/cl/math/random.cl",
                    "nn/cl/common.cl", "nn/cl/losses/softmax.cl", "nn/cl/rounding/scales.cl",
                    "nn/cl/attention/bytes.cl", file},
          .defines = {{"LANES", lanes}, {"HALVES", takes_halves ? 1 : 0}}};
}

// The tiled file comes after the one whose functions it calls.
inline ProgramSource with_helpers(std::string_view helpers, std::string_view file, bool takes_halves) {
  ProgramSource program = lane_program(helpers, kNarrowestVector, takes_halves);
  program.files.push_back(file);
  program.defines["HELPERS_ONLY"] = 1;
  return program;
}

inline ProgramSource begin_pass_program() { return {.files = {"nn/cl/arguments.h", "nn/cl/begin_pass.cl"}}; }

inline uint lanes_of(const ProgramSource& program) { return static_cast<uint>(program.defines.at("LANES")); }

// A device whose own fma misrounds gets that of cl/math/software_fma.cl, which is exact but far slower.
enum class Fma : std::uint8_t { kDevices, kSoftware };

inline ProgramSource with_fma(ProgramSource program, Fma fma) {
  if (fma == Fma::kSoftware)
    program.files.insert(std::ranges::find(program.files, "nn/cl/math/exact_math.cl"), "nn/cl/math/software_fma.cl");
  return program;
}

inline ProgramSource product_program(const Tiling& tiling, const Product& product, const DeviceInfo& device,
                                     bool stores_halves = false) {
  ProgramSource program = lane_program("nn/cl/product/product_operands.cl", tiling.lanes, stores_halves);
  program.files.emplace_back("nn/cl/product/multiply_add.cl");
  if (tiling.is_on_tensor_cores()) {
    program.files.back() = "nn/cl/product/mma_instructions.cl";
    program.files.insert(program.files.end(), {"nn/cl/product/mma_stages.cl", "nn/cl/product/mma_epilogue.cl"});
    program.defines["STAGE_DEPTH"] = tiling.stage_depth();
    if (tiling.path == IntegerPath::kWgmma) {
      constexpr std::size_t kBytesOfGates = 512;
      program.files.insert(program.files.end(),
                           {"nn/cl/product/wgmma_instructions.cl", "nn/cl/product/product_wgmma.cl"});
      program.resident_groups = 1;
      program.launch_local_bytes = tiling.local_bytes() + kBytesOfGates;
    } else {
      program.files.emplace_back("nn/cl/product/product_mma.cl");
    }
  } else if (tiling.is_solo()) {
    program.files.emplace_back(product.direction == kWeightGradient ? "nn/cl/product/product_transposing.cl"
                                                                    : "nn/cl/product/product_solo.cl");
  } else {
    program.files.emplace_back("nn/cl/product/product_slabs.cl");
    program.files.emplace_back(tiling.is_plain     ? "nn/cl/product/product_plain.cl"
                               : tiling.unpacks()  ? "nn/cl/product/product_unpacked.cl"
                               : tiling.slices > 1 ? "nn/cl/product/product_sliced.cl"
                                                   : "nn/cl/product/product_tiled.cl");
  }
  program.defines.insert({{"DIRECTION", product.direction},
                          {"INTEGER", product.operands == ElementType::kI8x4 ? 1 : 0},
                          {"TILE_ROWS", tiling.rows},
                          {"TILE_COLUMNS", tiling.columns},
                          {"ITEM_ROWS", tiling.item_rows},
                          {"ITEM_COLUMNS", tiling.item_columns},
                          {"SLAB_DEPTH", tiling.slab_depth},
                          {"SLICES", tiling.slices},
                          {"ZIGZAG", tiling.is_plain || device.is_by("nvidia") ? 1 : 0},
                          {"BLOCKS", tiling.blocks(product)}});
  if (tiling.unpacks()) program.defines["UNPACKS"] = 1;
  if (tiling.path == IntegerPath::kDp4a) program.defines["NVIDIA_DOT"] = 1;
  if (tiling.path == IntegerPath::kAmd) program.defines["AMD_DOT"] = 1;
  if (tiling.path == IntegerPath::kIntel) program.defines["INTEL_DOT"] = 1;
  // Intel's compiler of 2022 declares the extension's functions in OpenCL C 3.0 too, and cannot link them.
  program.needs_opencl_3 = tiling.path == IntegerPath::kIntel && device.has_integer_dot;
  return program;
}

inline constexpr std::string_view kOperationsFile = "nn/cl/math/operations.cl";

// A work-item of the kernel `peak` does so many fma of vectors in each turn.
inline constexpr uint kPeakChains = 12;
inline constexpr uint kPeakSteps = 8;

inline ProgramSource peak_program(uint lanes) {
  ProgramSource program = lane_program("nn/cl/math/peak.cl", 1);
  program.defines.insert({{"PEAK_LANES", lanes}, {"CHAINS", kPeakChains}, {"STEPS", kPeakSteps}});
  return program;
}

}  // namespace burro::nn
