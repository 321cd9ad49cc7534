#include "kernels/nn/lane_kernels.h"

#include <stdexcept>

#include "kernels/nn/twin_dialect.h"

namespace burro::nn {
namespace {

template <auto Function>
struct Twin;

template <typename Job, typename... Pointers, void (*Function)(Launch, Job, Status*, Pointers...)>
struct Twin<Function> {
  static void run(Launch launch, const Arguments& arguments, Status* status, std::span<void* const> buffers) {
    if (buffers.size() != sizeof...(Pointers)) throw std::logic_error{"an op has the wrong number of buffers"};
    run_lanes(launch, *arguments.as<Job>(), status, buffers, std::index_sequence_for<Pointers...>{});
  }

  template <std::size_t... Positions>
  static void run_lanes(Launch launch, Job job, Status* status, std::span<void* const> buffers,
                        std::index_sequence<Positions...> /*positions*/) {
    for (; launch.first < launch.end; ++launch.first) {
      Function(launch, job, status, static_cast<Pointers>(buffers[Positions])...);
    }
  }
};

// The build writes this: the sources of all lane kernels, and `kKernels`, the list of them.
#include "lane_kernel_list.inc"

}  // namespace

std::span<const LaneKernel> lane_kernels() { return kKernels; }

const LaneKernel& lane_kernel(std::string_view name) {
  for (const LaneKernel& candidate : kKernels) {
    if (candidate.name == name) return candidate;
  }
  throw std::logic_error{"there is no kernel " + std::string{name}};
}

}  // namespace burro::nn
