#include "kernels/nn/device/kernel_chooser.h"

namespace burro::nn {
namespace {

// A driver that fails so many tilings has some other trouble, and each try costs a compilation.
constexpr std::size_t kMostTries = 3;

std::vector<IntegerPath> integer_paths_for(const Target& target) {
  std::vector<IntegerPath> paths = integer_paths_of(target.device.value());
  if (!has_replaying_back_end(target)) std::erase(paths, IntegerPath::kWgmma);  // OpenCL cannot assemble it
  return paths_from(target.integer_path, paths, target.device->name);
}

}  // namespace

KernelChooser::KernelChooser(const Target& target, DeviceInfo device, uint lanes, Tuning tuning, DeviceTrials& trials)
    : device_{std::move(device)},
      lanes_{lanes},
      tuning_{std::move(tuning)},
      trials_{trials},
      integer_paths_{integer_paths_for(target)} {}

KernelCalls KernelChooser::calls_for(const Op& op) {
  if (const Product* product = op.arguments.as<Product>()) {
    const bool stores_halves = op.has_halves() && !adds_parts(*product);
    const Tiling tiling = product->operands == ElementType::kI8x4 ? sound_integer_tiling(*product, stores_halves)
                                                                  : sound_tiling(*product, stores_halves);
    return product_calls(op, tiling, device_, lanes_);
  }
  // The lane form is the last resort, so that is the one which the tests of a plan's kernels try. Only they can try a
  // producer that measures its output.
  const std::optional<TiledKernel> tiled =
      op.lanes_to_build_for && op.tail.empty() ? std::nullopt : tiled_form_of(op, device_);
  // --integers may have ruled out the tensor cores.
  const bool is_allowed = !op.kernel.starts_with("attend_in_bytes") || takes_tensor_cores(integer_path());
  if (tiled && is_allowed && trials_.flaw_of(*tiled, op).empty()) return {tiled_call(op, *tiled)};
  if (op.tail.empty()) return {lane_call(op, device_, lanes_)};
  KernelCalls calls;
  for (const Op& plain : op.apart()) std::ranges::move(calls_for(plain), std::back_inserter(calls));
  return calls;
}

// A path is left for good only if its first tilings all fail. Once one has worked, a failure costs only that product.
Tiling KernelChooser::sound_integer_tiling(const Product& product, bool stores_halves) {
  const auto note_use = [&](IntegerPath path) {
    if (used_paths_.insert(path).second) log::detail("Integer products: {}", name_of(path));
  };
  for (const IntegerPath path : std::vector(integer_paths_.begin(), integer_paths_.end() - 1)) {
    std::vector<Tiling> tilings = tuning_.tilings_for(device_, product, path);
    std::erase_if(tilings, [&](const Tiling& tiling) { return tiling.path != path; });
    tilings.resize(std::min(tilings.size(), kMostTries));
    for (const Tiling& tiling : tilings) {
      if (!trials_.flaw_of(tiling, product.direction, stores_halves).empty()) continue;
      note_use(path);
      return tiling;
    }
    if (!used_paths_.contains(path)) std::erase(integer_paths_, path);
  }
  note_use(IntegerPath::kPortable);
  return sound_tiling(product, stores_halves);
}

Tiling KernelChooser::sound_tiling(const Product& product, bool stores_halves) {
  std::vector<Tiling> tilings = tuning_.tilings_for(device_, product);
  if (tilings.size() > kMostTries) tilings.erase(tilings.begin() + kMostTries - 1, tilings.end() - 1);
  std::string flaw;
  for (const Tiling& tiling : tilings) {
    flaw = trials_.flaw_of(tiling, product.direction, stores_halves);
    if (flaw.empty()) return tiling;
  }
  const std::string message = fmt::format("{} cannot multiply matrices: {}", device_.name, flaw);
  if (flaw == DeviceTrials::kWrongAnswer) throw WrongAnswerError{message};
  throw UnfitDeviceError{message};
}

}  // namespace burro::nn
