#include "kernels/cuda/ptx.h"

#include <fmt/core.h>

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "support/errors.h"

namespace burro::cuda {
namespace {

// OpenCL adds the launch's offsets to each id, from registers that CUDA does not set. Registers 0 to 2 hold those of
// the groups, and 3 to 5 those of the work-items.
void clear_offsets(std::string& ptx) {
  constexpr std::string_view kRegister = "%envreg";
  for (std::size_t at = 0; (at = ptx.find(kRegister, at)) != std::string::npos;) {
    const std::size_t end = ptx.find_first_not_of("0123456789", at + kRegister.size());
    if (end != at + kRegister.size() + 1 || ptx[end - 1] > '5')
      throw UnfitDeviceError{"a kernel reads " + ptx.substr(at, end - at) + ", which only OpenCL sets"};
    ptx.replace(at, end - at, "0");
  }
}

// kernels/nn/cl/product/wgmma_instructions.cl writes its lines as comments.
void enable_sm_90a(std::string& ptx) {
  constexpr std::string_view kMark = "//sm_90a ";
  if (ptx.find(kMark) == std::string::npos) return;
  boost::erase_all(ptx, kMark);
  boost::replace_first(ptx, ".target sm_90", ".target sm_90a");
  boost::replace_first(ptx, ".address_size 64", ".address_size 64\n.extern .shared .align 1024 .b8 launch_local[];");
}

void state_resident_groups(std::string& ptx, unsigned groups) {
  for (std::size_t at = 0; (at = ptx.find(".entry ", at)) != std::string::npos;) {
    const std::size_t body = ptx.find('{', at);
    const bool has_size = ptx.find(".reqntid", at) < body;
    ptx.insert(body, fmt::format("{}.minnctapersm {}\n", has_size ? "" : ".maxntid 128\n", groups));
    at = body;
  }
}

}  // namespace

std::string ptx_for_cuda(std::string ptx, unsigned resident_groups) {
  clear_offsets(ptx);
  enable_sm_90a(ptx);
  if (resident_groups != 0) state_resident_groups(ptx, resident_groups);
  return ptx;
}

}  // namespace burro::cuda
