#include "tests/harness/test_engines.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "kernels/nn/convolution.h"
#include "kernels/nn/device/device_engine.h"

namespace burro::test {
namespace {

using nn::BufferId;

// All ones are a NaN, and also a status without an alarm.
void fill_with_nan(nn::Engine& engine, BufferId buffer, std::size_t size) {
  const std::string ones(size, '\xFF');
  engine.write(buffer, 0, std::as_bytes(std::span{ones}));
}

std::set<BufferId> buffers_of(nn::Op op) {
  std::set<BufferId> used{nn::kStatusBuffer};
  op.for_each_buffer([&](BufferId buffer) { used.insert(buffer); });
  return used;
}

class BorrowedEngine : public nn::Engine {
 public:
  BorrowedEngine(nn::Engine& device, std::optional<nn::Tiling> tiling) : device_{device}, tiling_{tiling} {
    if (auto* engine = dynamic_cast<nn::DeviceEngine*>(&device_)) engine->device().wait();
    device_.release_from(0);
  }

  BufferId allocate(std::uint64_t bytes, std::string_view purpose) override {
    const BufferId buffer = device_.allocate(bytes, purpose);
    fill_with_nan(device_, buffer, bytes);
    return buffer;
  }
  nn::Launcher prepare(const nn::Op& op) override {
    const bool is_product = op.arguments.as<nn::Product>() != nullptr;
    return is_product && tiling_ ? dynamic_cast<nn::DeviceEngine&>(device_).prepare_product(op, *tiling_)
                                 : device_.prepare(op);
  }
  void write(BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override {
    device_.write(buffer, offset, bytes);
  }
  void read(BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) override {
    device_.read(buffer, offset, bytes);
  }
  nn::PendingStatus fetch_status() override { return device_.fetch_status(); }

 protected:
  bool is_tiled(const nn::Op& op) {
    auto* engine = dynamic_cast<nn::DeviceEngine*>(&device_);
    return engine != nullptr && op.arguments.as<nn::Product>() == nullptr &&
           engine->chooser().calls_for(op).front().entry == "tiled";
  }

 private:
  nn::Engine& device_;
  std::optional<nn::Tiling> tiling_;
};

class LockstepEngine final : public BorrowedEngine {
 public:
  LockstepEngine(nn::Engine& device, std::optional<nn::Tiling> tiling, std::set<std::string_view>& compared,
                 std::set<std::string_view>& tiled, std::function<bool(const nn::Op&)> only = {})
      : BorrowedEngine{device, tiling}, compared_{compared}, tiled_{tiled}, only_{std::move(only)} {}

  BufferId allocate(std::uint64_t bytes, std::string_view purpose) override {
    buffers_.push_back({bytes, std::string{purpose}});
    fill_with_nan(*twin_, twin_->allocate(bytes, purpose), bytes);
    return BorrowedEngine::allocate(bytes, purpose);
  }

  nn::Launcher prepare(const nn::Op& op) override {
    if (only_ && !only_(op)) return on_twin_alone(op);
    if (is_tiled(op)) tiled_.insert(op.kernel);
    return {.run = [this, op, device = BorrowedEngine::prepare(op), twin = twin_->prepare(op)](unsigned, unsigned) {
      const unsigned slice = nn::divide_up(device.pieces, ++launches_ % 3 + 1);
      for (unsigned first = 0; first < device.pieces; first += slice) {
        device.run(first, std::min(first + slice, device.pieces));
      }
      twin.run_whole();
      compare_after(op);
    }};
  }

  void write(BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override {
    twin_->write(buffer, offset, bytes);
    BorrowedEngine::write(buffer, offset, bytes);
  }

 private:
  struct Buffer {
    std::size_t bytes;
    std::string purpose;
  };

  nn::Launcher on_twin_alone(const nn::Op& op) {
    return {.run = [this, op, twin = twin_->prepare(op)](unsigned, unsigned) {
      twin.run_whole();
      for (const BufferId buffer : buffers_of(op)) {
        std::vector<std::byte> bytes(buffers_.at(buffer).bytes);
        twin_->read(buffer, 0, bytes);
        BorrowedEngine::write(buffer, 0, bytes);
      }
    }};
  }

  void compare_after(const nn::Op& op) {
    for (const nn::Op& part : op.apart()) compared_.insert(part.kernel);
    const nn::Product* product = op.arguments.as<nn::Product>();
    if (product != nullptr && nn::adds_parts(*product)) {
      if (product->operands == nn::ElementType::kI8x4) compared_.insert("reduce_integer_parts");
      // Some tilings never store the parts.
      const BufferId parts = op.outputs.front().buffer;
      fill_with_nan(*this, parts, buffers_.at(parts).bytes);
    }
    for (const BufferId buffer : buffers_of(op)) {
      if (!has_differed_) compare(buffer, op);
    }
  }

  void compare(BufferId buffer, const nn::Op& op) {
    const auto& [bytes, purpose] = buffers_.at(buffer);
    std::string ours(bytes, 0);
    std::string twins(bytes, 0);
    read(buffer, 0, std::as_writable_bytes(std::span{ours}));
    twin_->read(buffer, 0, std::as_writable_bytes(std::span{twins}));
    if (ours == twins) return;
    has_differed_ = true;
    const std::size_t index = (std::mismatch(ours.begin(), ours.end(), twins.begin()).first - ours.begin()) / 4;
    const auto value = [&](const std::string& all) {
      float number = 0;
      std::memcpy(&number, all.data() + 4 * index, std::min<std::size_t>(4, all.size() - 4 * index));
      return number;
    };
    ADD_FAILURE() << "after " << op.label << ", value " << index << " of " << purpose << " is " << value(ours)
                  << ", but the twin has " << value(twins);
  }

  std::unique_ptr<nn::Engine> twin_ = nn::make_twin_engine();
  std::vector<Buffer> buffers_;
  std::set<std::string_view>& compared_;
  std::set<std::string_view>& tiled_;
  std::function<bool(const nn::Op&)> only_;  // all kernels, if it is empty
  static inline unsigned launches_ = 0;
  bool has_differed_ = false;
};

}  // namespace

TestBench::TestBench(const Target& target, unsigned columns)
    : device_{target.cpu ? nn::make_engine(target, columns)
                         : std::make_unique<nn::DeviceEngine>(target, columns, nn::Tuning{})} {}

const DeviceInfo& TestBench::device() const { return dynamic_cast<nn::DeviceEngine&>(*device_).device().info(); }

std::unique_ptr<nn::Engine> TestBench::engine() { return std::make_unique<BorrowedEngine>(*device_, std::nullopt); }

std::unique_ptr<nn::Engine> TestBench::lockstep(std::optional<nn::Tiling> tiling) {
  return std::make_unique<LockstepEngine>(*device_, tiling, compared_, tiled_);
}

std::unique_ptr<nn::Engine> TestBench::lockstep_for(std::set<std::string_view> kernels) {
  return lockstep_if([kernels = std::move(kernels)](const nn::Op& op) { return kernels.contains(op.kernel); });
}

std::unique_ptr<nn::Engine> TestBench::lockstep_if(std::function<bool(const nn::Op&)> is_wanted) {
  return std::make_unique<LockstepEngine>(*device_, std::nullopt, compared_, tiled_, std::move(is_wanted));
}

nn::Tensor upload(nn::Engine& engine, const std::vector<float>& values) {
  const BufferId buffer = engine.allocate(sizeof(float) * values.size(), "a test's values");
  engine.write(buffer, 0, std::as_bytes(std::span{values}));
  return nn::array_in(buffer, values.size());
}

std::vector<float> download(nn::Engine& engine, const nn::Tensor& array) {
  std::vector<float> values(array.size());
  engine.read(array.buffer, 0, std::as_writable_bytes(std::span{values}));
  return values;
}

void run_whole(nn::Engine& engine, const nn::Op& op, const nn::PassInfo& pass) {
  const nn::Launcher launcher = engine.prepare(op);
  engine.begin_pass(pass);
  launcher.run_whole();
}

}  // namespace burro::test
