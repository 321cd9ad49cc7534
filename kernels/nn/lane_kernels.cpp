#include "kernels/nn/lane_kernels.h"

#include <array>
#include <stdexcept>

#include "kernels/nn/twin_dialect.h"

namespace burro::nn {
namespace {

#include "kernels/nn/cl/activation.cl"
#include "kernels/nn/cl/channel_sums.cl"
#include "kernels/nn/cl/channel_totals.cl"
#include "kernels/nn/cl/cross_entropy.cl"
#include "kernels/nn/cl/distance.cl"
#include "kernels/nn/cl/end_epoch.cl"
#include "kernels/nn/cl/fold.cl"
#include "kernels/nn/cl/gather.cl"
#include "kernels/nn/cl/move.cl"
#include "kernels/nn/cl/noise.cl"
#include "kernels/nn/cl/norm.cl"
#include "kernels/nn/cl/pool.cl"
#include "kernels/nn/cl/similarity.cl"
#include "kernels/nn/cl/spectrum.cl"
#include "kernels/nn/cl/update.cl"

template <auto Function>
struct Twin;

template <typename Job, typename... Pointers, void (*Function)(Launch, Job, Status*, Pointers...)>
struct Twin<Function> {
  static void run(Launch launch, const Arguments& arguments, Status* status, std::span<void* const> buffers) {
    if (buffers.size() != sizeof...(Pointers)) throw std::logic_error{"an op has the wrong number of buffers"};
    run_lanes(launch, std::get<Job>(arguments), status, buffers, std::index_sequence_for<Pointers...>{});
  }

  template <std::size_t... Positions>
  static void run_lanes(Launch launch, Job job, Status* status, std::span<void* const> buffers,
                        std::index_sequence<Positions...> /*positions*/) {
    for (; launch.first < launch.end; ++launch.first) {
      Function(launch, job, status, static_cast<Pointers>(buffers[Positions])...);
    }
  }
};

constexpr bool kVectors = true;
constexpr bool kScalars = false;

#define BURRO_KERNEL(name, file, width) \
  LaneKernel { #name, "nn/cl/" file ".cl", width, Twin < name> ::run }
constexpr std::array kKernels{
    BURRO_KERNEL(activate, "activation", kVectors),
    BURRO_KERNEL(activate_backward, "activation", kVectors),
    BURRO_KERNEL(channel_sums, "channel_sums", kVectors),
    BURRO_KERNEL(norm_statistics, "channel_totals", kScalars),
    BURRO_KERNEL(norm_gradients, "channel_totals", kScalars),
    BURRO_KERNEL(slope_gradients, "channel_totals", kScalars),
    BURRO_KERNEL(cross_entropy, "cross_entropy", kScalars),
    BURRO_KERNEL(measure_distance, "distance", kVectors),
    BURRO_KERNEL(end_epoch, "end_epoch", kScalars),
    BURRO_KERNEL(fold, "fold", kVectors),
    BURRO_KERNEL(gather, "gather", kScalars),
    BURRO_KERNEL(move, "move", kScalars),
    BURRO_KERNEL(drop, "noise", kVectors),
    BURRO_KERNEL(add_noise, "noise", kVectors),
    BURRO_KERNEL(normalize_batch, "norm", kVectors),
    BURRO_KERNEL(normalize_backward, "norm", kVectors),
    BURRO_KERNEL(pool, "pool", kVectors),
    BURRO_KERNEL(pool_backward, "pool", kVectors),
    BURRO_KERNEL(blur_across, "similarity", kVectors),
    BURRO_KERNEL(compare_windows, "similarity", kVectors),
    BURRO_KERNEL(spread_up, "similarity", kVectors),
    BURRO_KERNEL(spread_across, "similarity", kVectors),
    BURRO_KERNEL(spectrum, "spectrum", kVectors),
    BURRO_KERNEL(update, "update", kVectors),
};

}  // namespace

std::span<const LaneKernel> lane_kernels() { return kKernels; }

const LaneKernel& lane_kernel(std::string_view name) {
  for (const LaneKernel& candidate : kKernels) {
    if (candidate.name == name) return candidate;
  }
  throw std::logic_error{"there is no kernel " + std::string{name}};
}

}  // namespace burro::nn
