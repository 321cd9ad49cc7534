#include "kernels/device/choice.h"

#include "support/errors.h"
#include "tests/harness/matchers.h"

namespace burro {
namespace {

using test::fails_with;

DeviceInfo made_up(const char* platform, const char* name, DeviceType type, unsigned compute_units) {
  return {.platform_name = platform, .name = name, .type = type, .clock_mhz = 1500, .compute_units = compute_units};
}

DeviceInfo cpu() { return made_up("Portable Computing Language", "pthread-Ryzen", DeviceType::kCpu, 64); }
DeviceInfo emulator() { return made_up("rusticl", "llvmpipe (LLVM 15)", DeviceType::kGpu, 999); }
DeviceInfo small_gpu() { return made_up("NVIDIA CUDA", "GeForce RTX 3060", DeviceType::kGpu, 28); }
DeviceInfo large_gpu() { return made_up("NVIDIA CUDA", "GeForce RTX 4090", DeviceType::kGpu, 128); }

DeviceInfo integrated_gpu() {
  DeviceInfo device = made_up("Intel OpenCL", "Iris Xe", DeviceType::kGpu, 96);
  device.shares_host_memory = true;
  return device;
}

DeviceInfo outdated(DeviceInfo device) {
  device.problem = "it has OpenCL C 1.1";
  return device;
}

DeviceInfo choose(std::vector<DeviceInfo> devices, std::string_view wanted = "") {
  for (std::size_t index = 0; index < devices.size(); ++index) devices[index].index = index;
  return choose_device({.devices = std::move(devices)}, wanted);
}

TEST(DeviceChoice, PrefersCardsThenIntegratedGpusThenCpusThenEmulators) {
  const std::vector ranking{large_gpu(), small_gpu(), integrated_gpu(), cpu(), emulator()};
  for (auto better = ranking.begin(); better != ranking.end(); ++better) {
    for (auto worse = better; worse != ranking.end(); ++worse) {
      EXPECT_EQ(choose({*better, *worse}).name, better->name);
      EXPECT_EQ(choose({*worse, *better}).name, better->name);
    }
  }
}

// The counts of units are those that the drivers report, and the lanes those of the makers' data sheets.
TEST(DeviceChoice, RanksCardsByTheirLanes) {
  struct Card {
    const char* vendor;
    const char* name;
    unsigned compute_units;
    unsigned nvidia_capability;
    unsigned lanes;
  };
  std::vector<DeviceInfo> cards;
  for (const Card& card :
       {Card{"NVIDIA Corporation", "RTX 4090", 128, 89, 16'384},
        Card{"Advanced Micro Devices, Inc.", "gfx1100", 48, 0, 6144}, Card{"AMD", "AMD Radeon RX 6900 XT", 80, 0, 5120},
        Card{"NVIDIA Corporation", "RTX 2080 Ti", 68, 75, 4352},
        Card{"Advanced Micro Devices, Inc.", "gfx906", 60, 0, 3840},
        Card{"Intel(R) Corporation", "Arc A750", 448, 0, 3584}}) {
    DeviceInfo device = made_up("", card.name, DeviceType::kGpu, card.compute_units);
    device.vendor = card.vendor;
    device.lanes_per_unit = lanes_per_unit_of(device, card.nvidia_capability);
    EXPECT_EQ(device.lanes(), card.lanes) << card.name;
    if (!cards.empty()) {
      EXPECT_EQ(choose({device, cards.back()}).name, cards.back().name);
    }
    cards.push_back(device);
  }
  EXPECT_EQ(cards.back().standard_units(), 28U);
}

TEST(DeviceChoice, PassesOverADeviceThatCannotBeUsed) {
  EXPECT_EQ(choose({outdated(large_gpu()), cpu()}).index, 1U);
  EXPECT_EQ(choose({outdated(large_gpu()), small_gpu()}, "geforce").index, 1U);
}

TEST(DeviceChoice, TakesAnIndexOrTheFirstMatchOfAName) {
  const std::vector devices{cpu(), small_gpu(), large_gpu()};
  EXPECT_EQ(choose(devices, "2").index, 2U);
  EXPECT_EQ(choose(devices, "rtx").index, 1U);
  EXPECT_EQ(choose(devices, "4090").index, 2U);
  EXPECT_EQ(choose(devices, "Nvidia").index, 1U);
  EXPECT_EQ(choose(devices, "PoCL").index, 0U);
}

TEST(DeviceChoice, DoesNotTakeAWrongIndexForPartOfAName) {
  for (const char* wanted : {"3", "60", "-1", "radeon"}) {
    EXPECT_THAT([&] { choose({small_gpu()}, wanted); }, fails_with<InputError>("`burro devices` lists them"));
  }
}

TEST(DeviceChoice, SaysWhyTheWantedDeviceCannotBeUsed) {
  const std::vector devices{outdated(small_gpu()), cpu()};
  EXPECT_THAT([&] { choose(devices, "0"); }, fails_with<DeviceError>("GeForce RTX 3060: it has OpenCL C 1.1"));
}

TEST(DeviceChoice, SaysWhatToInstallWhenNothingCanBeUsed) {
  EXPECT_THAT([] { choose({}, "nvidia"); }, fails_with<DeviceError>("nvidia-opencl-icd"));
  EXPECT_THAT([] { choose({outdated(cpu())}); }, fails_with<DeviceError>("`--device cpu` needs no driver"));
}

}  // namespace
}  // namespace burro
