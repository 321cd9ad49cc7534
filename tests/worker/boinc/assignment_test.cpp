#include "worker/boinc/assignment.h"

#include "support/errors.h"
#include "tests/harness/matchers.h"

namespace burro::boinc {
namespace {

constexpr const char* kNvidia = "NVIDIA Corporation";
constexpr const char* kAmd = "Advanced Micro Devices, Inc.";
constexpr const char* kIntel = "Intel(R) Corporation";

DeviceInfo gpu(const char* vendor, const char* name) {
  return {.name = name, .vendor = vendor, .type = DeviceType::kGpu};
}

DeviceInfo cpu(const char* vendor, const char* name) {
  return {.name = name, .vendor = vendor, .type = DeviceType::kCpu};
}

DeviceCatalog machine(const std::vector<std::vector<DeviceInfo>>& platforms) {
  DeviceCatalog catalog;
  for (const std::vector<DeviceInfo>& devices : platforms) {
    for (const DeviceInfo& device : devices) catalog.devices.emplace_back(device).platform = catalog.platforms.size();
    catalog.platforms.emplace_back();
  }
  return catalog;
}

TEST(AssignedGpu, IsFoundByVendorAndIndexAmongSeveralVendors) {
  const auto catalog = machine({{cpu("AuthenticAMD", "Ryzen")},
                                {cpu(kIntel, "Core"), gpu(kIntel, "Iris")},
                                {gpu(kNvidia, "3060"), gpu(kNvidia, "4090")},
                                {gpu(kAmd, "Radeon")}});
  EXPECT_EQ(assigned_gpu(catalog, {"intel_gpu", 0, 0}).name, "Iris");
  EXPECT_EQ(assigned_gpu(catalog, {"ATI", 0, 0}).name, "Radeon");
  EXPECT_EQ(assigned_gpu(catalog, {"NVIDIA", 1, 1}).name, "4090");
}

TEST(AssignedGpu, FollowsTheOpenClIndexWhereCudaNumbersTheCardsOtherwise) {
  EXPECT_EQ(assigned_gpu(machine({{gpu(kNvidia, "3060"), gpu(kNvidia, "4090")}}), {"NVIDIA", 1, 0}).name, "4090");
}

TEST(AssignedGpu, IsToldApartByDeviceNumberWhenOneCardHasTwoDrivers) {
  const auto catalog = machine({{gpu("AMD", "by Mesa")}, {gpu(kAmd, "by ROCm")}});
  EXPECT_EQ(assigned_gpu(catalog, {"ATI", 0, 0}).name, "by Mesa");
  EXPECT_EQ(assigned_gpu(catalog, {"ATI", 0, 1}).name, "by ROCm");
}

TEST(AssignedGpu, CountsOtherVendorsOnItsPlatform) {
  EXPECT_EQ(assigned_gpu(machine({{gpu("Intel", "Iris"), gpu("AMD", "Radeon")}}), {"ATI", 1, 0}).name, "Radeon");
}

TEST(AssignedGpu, OfAnotherVendorIsCountedThroughAllPlatforms) {
  const auto catalog = machine({{gpu(kNvidia, "3060"), gpu("ARM", "Mali 1")}, {gpu("ARM", "Mali 2")}});
  EXPECT_EQ(assigned_gpu(catalog, {"ARM", 0, 0}).name, "Mali 1");
  EXPECT_EQ(assigned_gpu(catalog, {"ARM", 1, 0}).name, "Mali 2");
  EXPECT_EQ(coprocessor_type(catalog.devices[1]), "Mali 1");
}

TEST(AssignedGpu, GoesByDeviceNumberWithoutAnIndexOrAType) {
  const auto catalog = machine({{gpu(kIntel, "Iris")}, {gpu(kNvidia, "3060"), gpu(kNvidia, "4090")}});
  EXPECT_EQ(assigned_gpu(catalog, {"NVIDIA", -1, 1}).name, "4090");
  EXPECT_EQ(assigned_gpu(catalog, {"", -1, 1}).name, "3060");
}

TEST(AssignedGpu, IsNeverReplacedByAnother) {
  DeviceInfo outdated = gpu("AMD", "by Clover");
  outdated.problem = "too old";
  const auto catalog = machine({{outdated}, {gpu(kAmd, "by ROCm")}, {gpu(kNvidia, "3060")}});
  EXPECT_EQ(assigned_gpu(catalog, {"ATI", 0, 0}).problem, "too old");
  for (const Assignment& missing :
       {Assignment{"NVIDIA", 1, 0}, {"intel_gpu", 0, 0}, {"ATI", 0, 2}, {"NVIDIA", -1, -1}}) {
    EXPECT_THAT([&] { assigned_gpu(catalog, missing); }, test::fails_with<DeviceError>(describe(missing)));
  }
}

}  // namespace
}  // namespace burro::boinc
