// Engines that borrow an open device, since opening one and loading its programs takes longer than most cases.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "kernels/nn/engine.h"
#include "kernels/nn/tiling/tiling.h"

namespace burro::test {

// One of its engines may be in use at a time.
class TestBench {
 public:
  // The target is an OpenCL device or the CPU engine. It takes batches whose columns are a multiple of `columns`.
  explicit TestBench(const Target& target, unsigned columns = nn::kNarrowestVector);

  [[nodiscard]] const DeviceInfo& device() const;

  // The device's own engine, but its buffers start out full of NaN.
  std::unique_ptr<nn::Engine> engine();

  // Gives each command to such an engine and to the twin. The device does each op in slices, and the test fails at the
  // first op after which a buffer differs. Without a tiling, products get the one that training would use.
  std::unique_ptr<nn::Engine> lockstep(std::optional<nn::Tiling> tiling = std::nullopt);

  // The same, but the twin alone does the ops of other kernels.
  std::unique_ptr<nn::Engine> lockstep_for(std::set<std::string_view> kernels);
  std::unique_ptr<nn::Engine> lockstep_if(std::function<bool(const nn::Op&)> is_wanted);

  // The kernels that have been compared with the twin so far.
  [[nodiscard]] const std::set<std::string_view>& compared() const { return compared_; }

  // Those of them that ran in their tiled form.
  [[nodiscard]] const std::set<std::string_view>& tiled() const { return tiled_; }

 private:
  std::unique_ptr<nn::Engine> device_;
  std::set<std::string_view> compared_;
  std::set<std::string_view> tiled_;
};

nn::Tensor upload(nn::Engine& engine, const std::vector<float>& values);
std::vector<float> download(nn::Engine& engine, const nn::Tensor& array);
void run_whole(nn::Engine& engine, const nn::Op& op, const nn::PassInfo& pass = {});

}  // namespace burro::test
