#include "kernels/nn/device_engine.h"

#include <algorithm>

#include "kernels/nn/lane_kernels.h"
#include "kernels/nn/operations_trial.h"
#include "kernels/nn/product_trial.h"
#include "kernels/nn/rounding.h"
#include "support/log.h"

namespace burro::nn {
namespace {

constexpr std::size_t kTransferSlots = 8;
constexpr std::uint64_t kLongestTransfer = 1 << 20;
// A driver that fails so many tilings has some other trouble, and each try costs a compilation.
constexpr std::size_t kMostTries = 3;
constexpr const char* kFmaIsReplaced =
    "its driver's fma misrounds, so training uses Burro's own, which is exact but slower";
constexpr const char* kWrongAnswer = "it gives a wrong answer";

std::vector<IntegerPath> integer_paths_for(const Target& target) {
  std::vector<IntegerPath> paths = integer_paths_of(target.device.value());
  const auto first = std::ranges::find(paths, target.integer_path.value_or(paths.front()));
  if (first != paths.end()) return {first, paths.end()};
  log::warning("{} has no integer path {}", target.device->name, name_of(target.integer_path.value()));
  return paths;
}

}  // namespace

DeviceEngine::DeviceEngine(const Target& target, uint columns, Tuning tuning)
    : device_{target},
      lanes_{lanes_for(device_.info(), columns)},
      tuning_{std::move(tuning)},
      integer_paths_{integer_paths_for(target)},
      transfer_bytes_{std::min(kLongestTransfer >> target.shortages, device_.info().largest_buffer / kTransferSlots)},
      transfers_{device_, kTransferSlots, transfer_bytes_} {
  if (!device_.info().has_ieee_floats) {
    throw UnfitDeviceError{device_.info().name + " cannot train: its floats do not round to nearest, or lack infinity"};
  }
}

BufferId DeviceEngine::allocate(std::uint64_t bytes, std::string_view purpose) {
  return opencl::guarded([&] {
    if (buffers_.empty()) {
      status_bytes_ = bytes;
      statuses_.emplace(device_, kMaxPendingStatuses, bytes);
    }
    buffers_.push_back(device_.allocate(bytes, purpose));
    return buffers_.size() - 1;
  });
}

void DeviceEngine::write(BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) {
  opencl::guarded([&] {
    for (std::size_t done = 0; done < bytes.size(); done += transfer_bytes_) {
      const std::size_t length = std::min(transfer_bytes_, bytes.size() - done);
      opencl::StagingRing::Slot& slot = transfers_.next();
      std::copy_n(bytes.data() + done, length, slot.memory);
      device_.queue().enqueueWriteBuffer(buffers_.at(buffer), CL_FALSE, offset + done, length, slot.memory, nullptr,
                                         &slot.last_use);
      device_.queue().flush();
    }
  });
}

void DeviceEngine::read(BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) {
  if (bytes.empty()) return;
  opencl::guarded(
      [&] { device_.queue().enqueueReadBuffer(buffers_.at(buffer), CL_TRUE, offset, bytes.size(), bytes.data()); });
}

PendingStatus DeviceEngine::fetch_status() {
  return opencl::guarded([&]() -> PendingStatus {
    opencl::StagingRing::Slot& slot = statuses_.value().next();
    device_.queue().enqueueReadBuffer(buffers_.at(kStatusBuffer), CL_FALSE, 0, status_bytes_, slot.memory, nullptr,
                                      &slot.last_use);
    device_.queue().flush();
    return {.is_ready = [done = slot.last_use] { return opencl::guarded([&] { return opencl::has_finished(done); }); },
            .bytes = [memory = slot.memory] { return memory; }};
  });
}

const cl::Program& DeviceEngine::program(const opencl::ProgramSource& wanted) {
  if (!programs_.contains(wanted)) programs_[wanted] = device_.build(wanted);
  return programs_[wanted];
}

Fma DeviceEngine::fma_for(uint lanes) {
  if (fma_.contains(lanes)) return fma_[lanes];
  const Fma fma = opencl::guarded([&] { return test_operations(device_, lanes); });
  const auto is_replaced = [](const auto& entry) { return entry.second == Fma::kSoftware; };
  if (fma == Fma::kSoftware && std::none_of(fma_.begin(), fma_.end(), is_replaced)) {
    log::warning("{}: {}", device_.info().name, kFmaIsReplaced);
  }
  return fma_[lanes] = fma;
}

Launcher DeviceEngine::prepare(const Op& op) {
  const Product* product = op.arguments.as<Product>();
  if (product == nullptr) return opencl::guarded([&] { return prepare_other(op); });
  return prepare_product(op, product->is_integer != 0 ? sound_integer_tiling(*product) : sound_tiling(*product));
}

// A path is left for good only if its first tilings all fail. Once one has worked, a failure costs only that product.
Tiling DeviceEngine::sound_integer_tiling(const Product& product) {
  const auto note_use = [&](IntegerPath path) {
    if (used_paths_.insert(path).second) log::detail("Integer products: {}", name_of(path));
  };
  for (const IntegerPath path : std::vector(integer_paths_.begin(), integer_paths_.end() - 1)) {
    std::vector<Tiling> tilings = tuning_.tilings_for(device_.info(), product, path);
    std::erase_if(tilings, [&](const Tiling& tiling) { return tiling.path != path; });
    tilings.resize(std::min(tilings.size(), kMostTries));
    for (const Tiling& tiling : tilings) {
      if (!is_sound(tiling, product.direction)) continue;
      note_use(path);
      return tiling;
    }
    if (!used_paths_.contains(path)) std::erase(integer_paths_, path);
  }
  note_use(IntegerPath::kPortable);
  return sound_tiling(product);
}

Tiling DeviceEngine::sound_tiling(const Product& product) {
  std::vector<Tiling> tilings = tuning_.tilings_for(device_.info(), product);
  if (tilings.size() > kMostTries) tilings.erase(tilings.begin() + kMostTries - 1, tilings.end() - 1);
  for (const Tiling& tiling : tilings) {
    if (is_sound(tiling, product.direction)) return tiling;
  }
  const std::string& flaw = flaws_[{"the tiling " + tilings.back().name(), std::to_string(product.direction)}];
  const std::string message = fmt::format("{} cannot multiply matrices: {}", device_.info().name, flaw);
  if (flaw == kWrongAnswer) throw WrongAnswerError{message};
  throw UnfitDeviceError{message};
}

std::optional<TiledKernel> DeviceEngine::tiled_form(const Op& op) {
  // The lane form is the last resort, so that is the one which the tests of a plan's kernels try. Only they can try a
  // producer that measures its output.
  if ((op.lanes_to_build_for && !op.measure) || !tiled_form_of(op, device_.info(), Fma::kDevices)) return std::nullopt;
  return tiled_form_of(op, device_.info(), fma_for(kNarrowestVector));
}

Launcher DeviceEngine::prepare_other(const Op& op) {
  const std::optional<TiledKernel> tiled = tiled_form(op);
  const auto trial = [&] {
    const std::unique_ptr<Engine> twin = make_twin_engine();
    twin->allocate(sizeof(Status), "the status");
    return outcome_of_trial(*tiled, *this, [&](const Op& small) { return prepare_tiled(small); }) ==
           outcome_of_trial(*tiled, *twin, [&](const Op& small) { return twin->prepare(small); });
  };
  // The trial of a fused kernel leaves out its producer, so its own program may still fail to build.
  const auto builds = [&] { return prepare_tiled(op).pieces > 0; };
  if (tiled &&
      passes(fmt::format("the tiled form of {}", tiled->trial.kernel), op.measure ? "" : tiled->program.options(),
             trial) &&
      (!op.measure || passes(fmt::format("the fused form of {}", op.kernel), tiled->program.options(), builds)))
    return prepare_tiled(op);
  return op.measure ? measured_afterwards(op, *this) : prepare_lanes(op);
}

Launcher DeviceEngine::prepare_tiled(const Op& op) {
  return opencl::guarded([&] {
    const TiledKernel tiled = tiled_form(op).value();
    const opencl::Kernel kernel = device_.kernel(program(tiled.program), "tiled", tiled.items);
    if (kernel.group_size < tiled.items) throw UnfitDeviceError{"its work-group is too large"};
    Op named = op;
    named.label += op.measure ? ", measured" : ", tiled";
    if (op.measure) {
      named.arguments = op.arguments.followed_by(op.measure->matrix);
      named.buffers.push_back(op.measure->maxima);
    }
    return launcher(named, kernel, tiled.groups, 1);
  });
}

Launcher DeviceEngine::prepare_lanes(const Op& op) {
  const LaneKernel& source = lane_kernel(op);
  // A small op keeps more of a GPU busy with one lane for each work-item.
  constexpr uint kFewLanes = 1 << 15;
  const bool is_cpu = device_.info().type == opencl::DeviceType::kCpu;
  const uint lanes =
      source.takes_vectors && (is_cpu || op.lanes_to_build_for.value_or(op.lanes) > kFewLanes) ? lanes_ : 1;
  // A tiny op is spread over more compute units in small work-groups.
  constexpr uint kTinyOp = 1 << 11;
  const uint group_size = is_cpu ? 64 : op.lanes <= kTinyOp ? 16 : 128;
  const opencl::Kernel kernel =
      device_.kernel(program(lane_program(source.file, lanes, fma_for(lanes))), std::string{source.name}, group_size);
  return launcher(op, kernel, op.lanes, lanes * static_cast<uint>(kernel.group_size));
}

Launcher DeviceEngine::prepare_product(const Op& op, const Tiling& tiling) {
  const auto& product = *op.arguments.as<Product>();
  return opencl::guarded([&] {
    opencl::ProgramSource source = product_program(tiling, product, fma_for(tiling.lanes), device_.info());
    // Intel's compiler of 2022 declares this extension's functions in OpenCL C 3.0 too, and cannot link them.
    source.needs_opencl_3 = tiling.path == IntegerPath::kIntel && device_.has_extension("cl_khr_integer_dot_product");
    const cl::Program& built = program(source);
    const uint solo_group = tiling.lanes == kWidestVector ? 1 : 16;
    const opencl::Kernel kernel = device_.kernel(built, "product", tiling.is_solo() ? solo_group : tiling.items());
    if (kernel.group_size < tiling.items()) throw UnfitDeviceError{"its work-group is too large"};
    ProductLaunches launches = launches_of(op, tiling.slices > 1);
    launches.product.label.append(" ").append(tiling.name());
    const Launcher first = launcher(launches.product, kernel, tiling.tiles_of(product),
                                    tiling.is_solo() ? static_cast<uint>(kernel.group_size) : 1);
    return launches.fold ? followed_by(first, prepare_lanes(*launches.fold)) : first;
  });
}

// A piece is a work-group, which does `group_share` of the op's `count` lanes or tiles.
Launcher DeviceEngine::launcher(const Op& op, opencl::Kernel kernel, uint count, uint group_share) {
  kernel.name = op.label;
  cl_uint position = 1;
  kernel.handle.setArg(position++, op.arguments.bytes().size(), op.arguments.bytes().data());
  kernel.handle.setArg(position++, buffers_.at(kStatusBuffer));
  for (const BufferId buffer : op.buffers) kernel.handle.setArg(position++, buffers_.at(buffer));
  return {.pieces = divide_up(count, group_share),
          .run = [this, kernel, count, group_share](Launch launch, uint first_piece, uint end_piece) mutable {
            launch.first = first_piece * group_share;
            launch.end = std::min(end_piece * group_share, count);
            opencl::guarded([&] { device_.launch(kernel, end_piece - first_piece, launch); });
          }};
}

bool DeviceEngine::is_sound(const Tiling& tiling, uint direction) {
  fma_for(tiling.lanes);  // a wrong operation is the flaw of the device, and not of one tiling
  return passes("the tiling " + tiling.name(), std::to_string(direction), [&] {
    const uint samples = std::max(tiling.columns, lanes_);
    const Convolution known = tiling.path       ? known_integer_convolution(samples, direction)
                              : tiling.is_plain ? known_plain_convolution(kWidestVector)
                                                : known_convolution(samples);
    const ProductTrial trial{*this, known, direction};
    return trial.result(prepare_product(trial.op(), tiling)) == twin_result(known, direction);
  });
}

bool DeviceEngine::passes(const std::string& name, const std::string& variant, const std::function<bool()>& trial) {
  const auto [entry, is_new] = flaws_.try_emplace({name, variant});
  std::string& flaw = entry->second;
  if (!is_new) return flaw.empty();
  const BufferId first = buffers_.size();
  try {
    if (!trial()) flaw = kWrongAnswer;
  } catch (const UnfitDeviceError& error) {
    flaw = error.what();
  }
  release_from(first);
  if (!flaw.empty()) log::warning("dropping {}: {}", name, flaw);
  return flaw.empty();
}

std::string test_arithmetic(const Target& target) {
  if (target.cpu) {
    test_operations(*target.cpu);
    return {};
  }
  return opencl::guarded([&] {
    opencl::Device device{target};
    bool is_replaced = false;
    for (const uint lanes : {1U, kNarrowestVector, kWidestVector})
      is_replaced |= test_operations(device, lanes) == Fma::kSoftware;
    return is_replaced ? kFmaIsReplaced : "";
  });
}

std::unique_ptr<Engine> make_engine(const Target& target, uint columns) {
  if (target.cpu) return make_cpu_engine(target, columns);
  if (!target.device) return make_twin_engine();
  return opencl::guarded([&] { return std::make_unique<DeviceEngine>(target, columns, Tuning::recall(target)); });
}

}  // namespace burro::nn
