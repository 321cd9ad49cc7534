#include <gmock/gmock.h>

#include "kernels/cuda/ptx.h"
#include "support/errors.h"
#include "tests/harness/matchers.h"

namespace burro::test {
namespace {

TEST(CudaPrograms, LoseTheOffsetsOfOpenClAndRefuseItsOtherRegisters) {
  EXPECT_EQ(cuda::ptx_for_cuda("mov.b32 %r1, %envreg3;\nmov.b32 %r2, %envreg0;", 0),
            "mov.b32 %r1, 0;\nmov.b32 %r2, 0;");
  for (const char* text : {"mov.b32 %r1, %envreg6;", "mov.b32 %r1, %envreg30;"})
    EXPECT_THAT([&] { cuda::ptx_for_cuda(text, 0); }, fails_with<UnfitDeviceError>("only OpenCL sets"));
}

TEST(CudaPrograms, GetTheirOwnTargetOnlyIfTheyHaveLinesForIt) {
  const std::string head = ".target sm_90, texmode_independent\n.address_size 64\n";
  EXPECT_EQ(cuda::ptx_for_cuda(head + "ret;", 0), head + "ret;");
  EXPECT_EQ(cuda::ptx_for_cuda(head + "//sm_90a wgmma.fence.sync.aligned;", 0),
            ".target sm_90a, texmode_independent\n.address_size 64\n.extern .shared .align 1024 .b8 launch_local[];\n"
            "wgmma.fence.sync.aligned;");
}

TEST(CudaPrograms, StateTheirResidentGroupsForEachKernel) {
  EXPECT_EQ(cuda::ptx_for_cuda(".entry a()\n{\n}\n.entry b()\n.reqntid 256, 1, 1\n{\n}\n", 2),
            ".entry a()\n.maxntid 128\n.minnctapersm 2\n{\n}\n.entry b()\n.reqntid 256, 1, 1\n.minnctapersm 2\n{\n}\n");
}

}  // namespace
}  // namespace burro::test
