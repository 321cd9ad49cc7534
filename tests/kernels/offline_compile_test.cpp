// Every kernel program, through the offline compilers of GPUs that we cannot run. It shows that they build and fit
// their registers, and nothing of their results or speed.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <iterator>
#include <set>
#include <sstream>

#include "kernels/collatz/programs.h"
#include "kernels/memory/arena.h"
#include "kernels/nn/byte_attention.h"
#include "kernels/nn/convolution.h"
#include "kernels/nn/device/programs.h"
#include "kernels/nn/device/tiled_kernels.h"
#include "kernels/nn/rounding.h"
#include "kernels/nn/twin/lane_kernels.h"
#include "nn/passes/fusion.h"
#include "tests/harness/child_process.h"
#include "tests/harness/paths.h"

namespace burro::test {
namespace {

constexpr std::string_view kWithoutDot = "gfx803";
constexpr std::array kGoals{collatz::Goal::kDelay, collatz::Goal::kConverge, collatz::Goal::kGlide,
                            collatz::Goal::kVerify};

struct OfflineGpu {
  std::string name;  // as its compiler takes it
  bool is_amd = false;

  [[nodiscard]] DeviceInfo info() const {
    DeviceInfo device{.name = name,
                      .vendor = is_amd ? "Advanced Micro Devices, Inc." : "Intel(R) Corporation",
                      .type = DeviceType::kGpu,
                      .compute_units = is_amd ? 40U : 96U,
                      .global_memory = std::uint64_t{8} << 30,
                      .largest_buffer = std::uint64_t{2} << 30,
                      .local_memory = 64 << 10,
                      .max_group_size = 256,
                      .max_item_sizes = {256}};
    device.lanes_per_unit = lanes_per_unit_of(device, 0);
    return device;
  }
};

// Its sums are cut into parts, so every tiling can take it.
nn::Product any_product(uint direction, nn::ElementType operands = nn::ElementType::kF32) {
  return nn::Convolution{.samples = 256, .channels = 256, .filters = 256, .operands = operands}.product(direction);
}

std::set<ProgramSource> product_programs(const DeviceInfo& device, bool only_defaults) {
  std::set<ProgramSource> programs;
  for (const uint direction : {nn::kForward, nn::kInputGradient, nn::kWeightGradient}) {
    const auto add = [&](const nn::Product& product, IntegerPath path) {
      for (const nn::Tiling& tiling : nn::ranked_tilings(device, product, path)) {
        // The last resort is made for CPUs, and keeps arrays in memory on purpose.
        if (only_defaults && (tiling.is_solo() || nn::may_spill(tiling, device))) continue;
        programs.insert(nn::product_program(tiling, product, device));
      }
    };
    add(any_product(direction), IntegerPath::kPortable);
    for (const IntegerPath path : integer_paths_of(device)) {
      if (path != IntegerPath::kAmd || device.name != kWithoutDot)
        add(any_product(direction, nn::ElementType::kI8x4), path);
    }
  }
  return programs;
}

std::set<ProgramSource> tiled_programs(const DeviceInfo& device) {
  const nn::AttentionHeads heads{.head_size = 64};
  const nn::Op transpose{"transpose_planes", nn::Transpose{.columns = nn::divisor(1), .row_quads = nn::divisor(1)}};
  std::set<ProgramSource> programs;
  const nn::Op measure = nn::measure_op(nn::rounding_of(1, 16, 16, 16));
  const nn::ByteAttentionOps in_bytes{heads};
  std::vector ops{heads.forward_ops({}, {})[0],
                  heads.backward_ops({}, {})[0],
                  transpose,
                  measure,
                  nn::Op{"round_matrix", nn::rounding_of(1, 16, 16, 16), {nn::kNoTensor}},
                  in_bytes.round_gradient({}, {}, {})};
  const nn::FusionRule& rule = *std::ranges::find(nn::fusion_rules(), measure.kernel, &nn::FusionRule::second);
  for (const nn::LaneKernel& kernel : nn::lane_kernels()) {
    if (std::ranges::count(rule.firsts, kernel.name) == 0) continue;
    ops.push_back({.kernel = kernel.name,
                   .inputs = std::vector<nn::Tensor>(kernel.inputs),
                   .outputs = std::vector<nn::Tensor>(kernel.outputs),
                   .tail = {measure}});
  }
  const nn::Grid grid{nn::divisor(4), nn::divisor(4), nn::divisor(4)};
  const nn::Divisor one = nn::divisor(1);
  ops.emplace_back(
      nn::Op{"convolve_groups", nn::Grouped{grid, grid, one, one, nn::divisor(3), 3, one, one, 1, 1, 1, 1}});
  ops.emplace_back(nn::Op{"make_operands_backward", nn::HeadOperands{one, one, 64, one, {}, 0, 1, /*has_norms=*/1}});
  ops.emplace_back(nn::Op{"channel_sums", nn::ChannelSums{.lanes = nn::divisor(4096)}, {nn::kNoTensor}}).tail = {
      nn::reduction_op({}, nn::array_in(1, 1), 1), {"norm_gradients", nn::Norm{}, {{}}, {{}, {}}}};
  if (device.nvidia_capability != 0) ops.push_back(in_bytes.forward({}, {})[0]);
  for (const nn::Op& op : ops) programs.insert(nn::tiled_form_of(op, device).value().program);
  return programs;
}

std::set<ProgramSource> search_programs(const DeviceInfo& device, unsigned bits) {
  std::set<ProgramSource> programs;
  for (const collatz::Goal goal : kGoals) {
    const collatz::Tuning tuning = collatz::default_tuning(goal, {.device = device});
    for (const unsigned min_rise : {40, 56}) {
      const collatz::SearchSpec spec{.goal = goal, .stop = BigInt{1} << bits, .min_rise = min_rise};
      programs.insert({collatz::sift_program(spec, tuning), collatz::whole_path_program(spec, tuning)});
    }
  }
  return programs;
}

// All that the device may be asked to build. It follows the product's own lists, so new kernels and tilings join it.
std::set<ProgramSource> programs_for(const DeviceInfo& device) {
  std::set<ProgramSource> programs{memory::pattern_program(), nn::peak_program(1), nn::begin_pass_program()};
  for (const uint lanes : {1U, nn::lanes_for(device, nn::kWidestVector)}) {
    for (const nn::Fma fma : {nn::Fma::kDevices, nn::Fma::kSoftware})
      programs.insert(nn::with_fma(nn::lane_program(nn::kOperationsFile, lanes), fma));
    for (const nn::LaneKernel& kernel : nn::lane_kernels()) {
      programs.insert(nn::lane_program(kernel.file, kernel.takes_vectors ? lanes : 1,
                                       /*takes_halves=*/kernel.takes_halves && lanes != 1));
    }
  }
  programs.merge(product_programs(device, /*only_defaults=*/false));
  programs.merge(tiled_programs(device));
  for (const unsigned bits : {72, 512}) programs.merge(search_programs(device, bits));
  return programs;
}

std::vector<std::string> words_of(const std::string& line) {
  std::istringstream text{line};
  return {std::istream_iterator<std::string>{text}, {}};
}

Command amd_command(const std::string& gpu, const ProgramSource& program) {
  const std::string libraries = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";
  std::string line = fmt::format(
      "clang-15 -x cl -O3 -target amdgcn-amd-amdhsa -mcpu={} -D__OPENCL_VERSION__=120 {} -S program.cl -o - ", gpu,
      program.options());
  if (gpu != "gfx1100") return {.words = words_of(line + "--rocm-device-lib-path=" + libraries)};
  // Debian's libraries are older than this GPU, so it gets those of the one before.
  line += "-nogpulib";
  for (const char* name : {"opencl", "ocml", "ockl", "oclc_daz_opt_off", "oclc_unsafe_math_off", "oclc_finite_only_off",
                           "oclc_correctly_rounded_sqrt_off", "oclc_wavefrontsize64_off", "oclc_isa_version_1030",
                           "oclc_abi_version_400"}) {
    line += fmt::format(" -Xclang -mlink-builtin-bitcode -Xclang {}/{}.bc", libraries, name);
  }
  return {.words = words_of(line)};
}

// `./dev` unpacks Intel's compiler into the build folder, because installing it would add a driver.
Command intel_command(const std::string& gpu, const ProgramSource& program) {
  const std::filesystem::path root = built_file("../intel-opencl-icd/usr");
  std::string options = program.options();
  options.erase(options.find(" -w"), 3);  // it tells of a spill in a warning
  return {.words = {root / "bin/ocloc", "compile", "-file", "program.cl", "-device", gpu, "-options", options},
          .environment = {"LD_LIBRARY_PATH=" + (root / "lib/x86_64-linux-gnu").string()}};
}

// What the compiler says of registers that went to memory; nothing if none did.
std::string spill_in(const std::string& output) {
  std::istringstream lines{output};
  for (std::string line; std::getline(lines, line);) {
    const bool is_of_amd = line.starts_with("; ScratchSize: ") && !line.ends_with(" 0");
    if (is_of_amd || line.find(" spilled ") != std::string::npos) return line;
  }
  return {};
}

class OfflineCompilers : public testing::TestWithParam<OfflineGpu> {
 protected:
  // Expects success, and gives all that the compiler printed.
  std::string build(const ProgramSource& program) const {
    folder_.write("program.cl", program.text());
    Command command = (GetParam().is_amd ? amd_command : intel_command)(GetParam().name, program);
    command.folder = folder_.path();
    const Outcome outcome = run_to_end(command);
    EXPECT_EQ(outcome.status, 0) << program.files.back() << program.options() << outcome.err
                                 << outcome.out.substr(0, 4000);
    return outcome.out + outcome.err;
  }

  TemporaryFolder folder_;
};

INSTANTIATE_TEST_SUITE_P(, OfflineCompilers,
                         testing::Values(OfflineGpu{"dg2-g10"}, OfflineGpu{"tgllp"}, OfflineGpu{"gfx803", true},
                                         OfflineGpu{"gfx906", true}, OfflineGpu{"gfx1030", true},
                                         OfflineGpu{"gfx1100", true}),
                         [](const auto& gpu) { return gpu.param.name.substr(0, gpu.param.name.find('-')); });

TEST_P(OfflineCompilers, SpillInNoDefaultTiling) {
  const std::set<ProgramSource> defaults = product_programs(GetParam().info(), /*only_defaults=*/true);
  ASSERT_GE(defaults.size(), 15U);
  for (const ProgramSource& program : defaults) EXPECT_EQ(spill_in(build(program)), "") << program.options();
}

TEST_P(OfflineCompilers, SpillInNoSearchOfTheUsualWidth) {
  for (const ProgramSource& program : search_programs(GetParam().info(), 72))
    EXPECT_EQ(spill_in(build(program)), "") << program.files.back() << program.options();
}

TEST_P(OfflineCompilers, BuildEveryOtherProgram) {
  std::set<ProgramSource> built = product_programs(GetParam().info(), /*only_defaults=*/true);
  built.merge(search_programs(GetParam().info(), 72));
  for (const ProgramSource& program : programs_for(GetParam().info())) {
    if (!built.contains(program)) build(program);
  }
}

TEST_P(OfflineCompilers, TellOfASpill) {
  constexpr nn::Tiling kFarTooWide{256, 256, 16, 16, 4};
  EXPECT_NE(spill_in(build(nn::product_program(kFarTooWide, any_product(nn::kForward), GetParam().info()))), "");
}

// Two work-groups then share one of AMD's compute units, and one fits the least that OpenCL promises.
TEST(OfflineCompilersOfAmd, GiveEachSiftAtMost32KibibytesOfLocalMemory) {
  const OfflineGpu gpu{"gfx906", true};
  const TemporaryFolder folder;
  for (const collatz::Goal goal : kGoals) {
    const ProgramSource program = collatz::sift_program({.goal = goal, .stop = BigInt{1} << 72},
                                                        collatz::default_tuning(goal, {.device = gpu.info()}));
    folder.write("program.cl", program.text());
    Command command = amd_command(gpu.name, program);
    command.folder = folder.path();
    const std::string assembly = run_to_end(command).out;
    const std::string label = "; LDSByteSize: ";
    ASSERT_THAT(assembly, testing::HasSubstr(label));
    EXPECT_THAT(std::stoi(assembly.substr(assembly.find(label) + label.size())),
                testing::AllOf(testing::Gt(16 << 10), testing::Le(32 << 10)));
  }
}

DeviceInfo nvidia_gpu() {
  DeviceInfo device = OfflineGpu{}.info();
  device.vendor = "NVIDIA Corporation";
  device.nvidia_capability = 90;
  device.max_group_size = 1024;
  device.max_item_sizes = {1024};
  return device;
}

TEST(OfflinePrograms, HoldEveryKernelSource) {
  std::set<std::string_view> used;
  for (const ProgramSource& program : programs_for(nvidia_gpu())) {
    used.insert(program.files.begin(), program.files.end());
  }
  for (const std::filesystem::path& path : std::filesystem::recursive_directory_iterator{source_file("kernels")}) {
    if (path.extension() != ".cl") continue;
    EXPECT_THAT(used, testing::Contains(path.lexically_relative(source_file("kernels")).string()));
  }
}

TEST(OfflinePrograms, NoProductGetsATilingThatMaySpillUnlessItIsTuned) {
  for (const OfflineGpu& gpu : {OfflineGpu{"tgllp"}, OfflineGpu{"gfx906", true}}) {
    for (uint side = 16; side <= 8192; side *= 2) {
      const nn::Product product =
          nn::Convolution{.samples = side, .channels = side, .filters = side}.product(nn::kForward);
      EXPECT_FALSE(nn::may_spill(nn::ranked_tilings(gpu.info(), product).front(), gpu.info())) << gpu.name << side;
    }
  }
}

}  // namespace
}  // namespace burro::test
