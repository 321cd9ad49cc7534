// The twin: every command is done at once, on the calling thread.
#include <algorithm>

#include "kernels/nn/convolution.h"
#include "kernels/nn/engine.h"
#include "kernels/nn/twin/lane_kernels.h"
#include "kernels/nn/twin/twin_product.h"

namespace burro::nn {
namespace {

class TwinEngine final : public Engine {
 public:
  BufferId allocate(std::uint64_t bytes, std::string_view /*purpose*/) override {
    buffers_.emplace_back(bytes);
    return buffers_.size() - 1;
  }

  Launcher prepare(const Op& op) override {
    if (!op.tail.empty()) return prepare_apart(op, *this);
    if (op.arguments.as<Product>() == nullptr) return launcher(op);
    const ProductLaunches launches = launches_of(op, /*reduces_itself=*/false);
    return launches.reduce ? followed_by(launcher(launches.product), launcher(*launches.reduce))
                           : launcher(launches.product);
  }

  void write(BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override {
    std::copy(bytes.begin(), bytes.end(), buffers_.at(buffer).data() + offset);
  }

  void read(BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) override {
    std::copy_n(buffers_.at(buffer).data() + offset, bytes.size(), bytes.data());
  }

  PendingStatus fetch_status() override {
    return {.is_ready = [] { return true; }, .bytes = [copy = buffers_.at(kStatusBuffer)] { return copy.data(); }};
  }

 private:
  Launcher launcher(const Op& op) {
    auto* status = reinterpret_cast<Status*>(buffers_.at(kStatusBuffer).data());
    std::vector<void*> buffers;
    for (const BufferId buffer : op.buffers()) buffers.push_back(buffers_.at(buffer).data());
    const Product* product = op.arguments.as<Product>();
    return {.pieces = product != nullptr ? twin_product_pieces(*product) : op.lanes,
            .run = [op, status, buffers](uint first_piece, uint end_piece) {
              const Launch launch{first_piece, end_piece};
              if (const Product* args = op.arguments.as<Product>()) {
                twin_product(launch, *args, status, {buffers.data(), op.has_halves()});
              } else {
                lane_kernel(op).run(launch, op.arguments.bytes().data(), status, {buffers.data(), op.has_halves()});
              }
            }};
  }

  std::vector<std::vector<std::byte>> buffers_;
};

}  // namespace

std::unique_ptr<Engine> make_twin_engine() { return std::make_unique<TwinEngine>(); }

}  // namespace burro::nn
