// Runs the training kernels on an OpenCL device.
#include <algorithm>
#include <map>
#include <optional>
#include <thread>

#include "kernels/nn/engine.h"
#include "kernels/nn/lane_kernels.h"
#include "kernels/opencl/device.h"
#include "kernels/opencl/staging.h"
#include "support/log.h"

namespace burro::nn {
namespace {

constexpr std::size_t kTransferSlots = 8;
constexpr std::size_t kTransferBytes = 1 << 20;

class DeviceEngine final : public Engine {
 public:
  DeviceEngine(const Target& target, uint columns, TilingChoice choose)
      : device_{target},
        is_cpu_{device_.info().type == opencl::DeviceType::kCpu},
        lanes_{lanes_for(device_.info(), columns)},
        choose_{std::move(choose)},
        transfers_{device_, kTransferSlots, kTransferBytes} {}

  BufferId allocate(std::uint64_t bytes, std::string_view purpose) override {
    return opencl::guarded([&] {
      if (buffers_.empty()) {
        report_bytes_ = bytes;
        reports_.emplace(device_, kMaxPendingReports, bytes);
      }
      buffers_.push_back(device_.allocate(bytes, purpose));
      return buffers_.size() - 1;
    });
  }

  Launcher prepare(const Op& op) override {
    return opencl::guarded([&] {
      const Product* product = std::get_if<Product>(&op.arguments);
      return product != nullptr ? prepare_product(op, *product) : prepare_lanes(op);
    });
  }

  void write(BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override {
    opencl::guarded([&] {
      for (std::size_t done = 0; done < bytes.size(); done += kTransferBytes) {
        const std::size_t length = std::min(kTransferBytes, bytes.size() - done);
        opencl::StagingRing::Slot& slot = transfers_.next();
        std::copy_n(bytes.data() + done, length, slot.memory);
        device_.queue().enqueueWriteBuffer(buffers_.at(buffer), CL_FALSE, offset + done, length, slot.memory, nullptr,
                                           &slot.last_use);
        device_.queue().flush();
      }
    });
  }

  void read(BufferId buffer, std::span<std::byte> bytes) override {
    opencl::guarded(
        [&] { device_.queue().enqueueReadBuffer(buffers_.at(buffer), CL_TRUE, 0, bytes.size(), bytes.data()); });
  }

  PendingReport fetch_report() override {
    return opencl::guarded([&]() -> PendingReport {
      opencl::StagingRing::Slot& slot = reports_.value().next();
      device_.queue().enqueueReadBuffer(buffers_.at(kReportBuffer), CL_FALSE, 0, report_bytes_, slot.memory, nullptr,
                                        &slot.last_use);
      device_.queue().flush();
      return {
          .is_ready = [done = slot.last_use] { return opencl::guarded([&] { return opencl::has_finished(done); }); },
          .bytes = [memory = slot.memory] { return memory; }};
    });
  }

 private:
  const cl::Program& program(std::vector<std::string_view> files, std::map<std::string, std::int64_t> defines) {
    const auto key = std::make_pair(files.back(), defines);
    if (!programs_.contains(key)) {
      files.insert(files.begin(), {"nn/cl/arguments.h", "nn/cl/dialect.cl", "nn/cl/exact_math.cl", "nn/cl/random.cl",
                                   "nn/cl/common.cl"});
      programs_[key] = device_.build({.files = std::move(files), .defines = std::move(defines)});
    }
    return programs_[key];
  }

  Launcher prepare_lanes(const Op& op) {
    const LaneKernel& source = lane_kernel(op.kernel);
    const uint lanes = source.takes_vectors ? lanes_ : 1;
    const opencl::Kernel kernel =
        device_.kernel(program({source.file}, {{"LANES", lanes}}), std::string{source.name}, is_cpu_ ? 64 : 128);
    return launcher(op, kernel, op.lanes, lanes * static_cast<uint>(kernel.group_size));
  }

  Launcher prepare_product(const Op& op, const Product& product) {
    std::string problem = "there is none";
    for (const Tiling& tiling : choose_(product)) {
      try {
        const opencl::Kernel kernel = product_kernel(tiling, product.direction);
        Op named = op;
        named.label += ", " + tiling.name();
        return launcher(named, kernel, tiling.tiles_of(product),
                        tiling.is_solo() ? static_cast<uint>(kernel.group_size) : 1);
      } catch (const UnfitDeviceError& error) {
        problem = error.what();
        log::detail("Dropping the tiling {}: {}", tiling.name(), problem.substr(0, problem.find('\n')));
      }
    }
    throw UnfitDeviceError{"no tiling of a matrix product works on this device: " + problem};
  }

  opencl::Kernel product_kernel(const Tiling& tiling, uint direction) {
    const cl::Program& built =
        program({"nn/cl/product_operands.cl", tiling.is_solo() ? "nn/cl/product_solo.cl" : "nn/cl/product_tiled.cl"},
                {{"DIRECTION", direction},
                 {"LANES", tiling.lanes},
                 {"TILE_ROWS", tiling.rows},
                 {"TILE_COLUMNS", tiling.columns},
                 {"ITEM_ROWS", tiling.item_rows},
                 {"ITEM_COLUMNS", tiling.item_columns},
                 {"SLAB_DEPTH", tiling.slab_depth}});
    const uint solo_group = tiling.lanes == kWidestVector ? 1 : 16;
    opencl::Kernel kernel = device_.kernel(built, "product", tiling.is_solo() ? solo_group : tiling.items());
    if (kernel.group_size < tiling.items()) throw UnfitDeviceError{"its work-group is too large"};
    return kernel;
  }

  // A piece is a work-group, which does `group_share` of the op's `count` lanes or tiles.
  Launcher launcher(const Op& op, opencl::Kernel kernel, uint count, uint group_share) {
    kernel.name = op.label;
    cl_uint position = 1;
    std::visit([&](const auto& job) { kernel.handle.setArg(position++, job); }, op.arguments);
    kernel.handle.setArg(position++, buffers_.at(kReportBuffer));
    for (const BufferId buffer : op.buffers) kernel.handle.setArg(position++, buffers_.at(buffer));
    return {.pieces = divide_up(count, group_share),
            .run = [this, kernel, count, group_share](Launch launch, uint first_piece, uint end_piece) mutable {
              launch.first = first_piece * group_share;
              launch.end = std::min(end_piece * group_share, count);
              opencl::guarded([&] { device_.launch(kernel, end_piece - first_piece, launch); });
            }};
  }

  opencl::Device device_;
  bool is_cpu_;
  uint lanes_;
  TilingChoice choose_;
  opencl::StagingRing transfers_;
  std::optional<opencl::StagingRing> reports_;
  std::size_t report_bytes_ = 0;
  std::vector<cl::Buffer> buffers_;
  std::map<std::pair<std::string_view, std::map<std::string, std::int64_t>>, cl::Program> programs_;
};

}  // namespace

std::unique_ptr<Engine> make_device_engine(const Target& target, uint columns, TilingChoice choose) {
  if (!target.device.value().has_ieee_floats) {
    throw UnfitDeviceError{target.device->name + " cannot train: its floats do not round to nearest, or lack infinity"};
  }
  return opencl::guarded([&] { return std::make_unique<DeviceEngine>(target, columns, std::move(choose)); });
}

std::unique_ptr<Engine> make_engine(const Target& target, uint columns) {
  if (!target.device) return make_twin_engine();
  return make_device_engine(
      target, columns, [device = *target.device](const Product& product) { return ranked_tilings(device, product); });
}

}  // namespace burro::nn
