#include "worker/jobs/train/loop/kernel_trials.h"

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "kernels/device/device.h"
#include "kernels/nn/twin/lane_kernels.h"
#include "nn/layers/list.h"
#include "support/errors.h"
#include "support/log.h"
#include "worker/jobs/train/loop/job.h"
#include "workunits/train/optimizer.h"

namespace burro::train {
namespace {

// For each kernel to test, on floats or on halves: the sizes of op to build it for.
using Builds = std::map<std::pair<std::string_view, bool>, std::set<uint>>;

// The sums of a channel make one program with the kernel that takes them. Its build goes by the lanes of one channel.
bool is_chain_of_sums(const nn::Op& op) { return op.kernel == "channel_sums" && !op.tail.empty(); }

Builds::key_type key_of(const nn::Op& op) {
  return {is_chain_of_sums(op) ? op.last().kernel : op.kernel, op.has_halves()};
}
constexpr Builds::key_type kProducts{"product", false};
constexpr Builds::key_type kRounding{"round_matrix", false};

struct FusedOpError : WrongAnswerError {
  using WrongAnswerError::WrongAnswerError;
};

struct TrialNet {
  std::string_view name;
  std::string_view netdef;
  std::string_view loss;
  std::string_view optimizer;
  float label_smoothing = 0;
  nn::Arithmetic arithmetic = nn::Arithmetic::kFloat32;
  bool cuts_classes = false;  // as if they were very many
};

constexpr std::array<TrialNet, 3> kTrialNets{{
    {"classifier", "rt1-flip-3c3z-bn-prelu-mp2-drop-4n", "cross_entropy", "sgd"},
    {"denoiser", "noise-2c3z-elu-1c1-sigmoid", "mix", "adam"},
    {"regressor", "spectrum-ap2-300n-tanh-9n-lrelu-36n", "l2", "adadelta"},
}};

// These have the kernels that no layer's example needs. They run only if those are wanted.
constexpr std::array<TrialNet, 13> kRarerNets{{
    {"depthwise net", "2c1-2c3z{groups=2}-4c3z{groups=2}-relu-4c2{groups=4,stride=2}-4n", "cross_entropy", "sgd"},
    {"language model", "embed4-pos-res(ln-attn2{causal})-gelu-silu-4c1", "cross_entropy", "adamw"},
    {"8-bit transformer", "embed4-ap3{stride=1}-res(ln-attn2)-ln-4c1", "cross_entropy", "sgd", 0,
     nn::Arithmetic::kInt8},
    {"Llama", "embed8-rms-attn2{causal,rope,kv=1,qknorm}-4c1", "cross_entropy", "sgd"},
    {"long filter", "ap3x1-up1x3-fftconv20-gap-4n", "cross_entropy", "sgd"},
    {"net for Muon", "5n-7n-4n", "cross_entropy", "muon", 0, nn::Arithmetic::kInt8},
    {"weighted classifier", "4n", "cross_entropy", "sgd", 0.1F},
    {"wide classifier", "7n", "cross_entropy", "sgd", 0.1F, nn::Arithmetic::kFloat32, true},
    {"robust regressor", "36n", "huber", "sgd"},
    {"binary classifier", "36n", "bce", "sgd"},
    {"net of halves",
     "3c1-bn-relu-5c3z-bn-gelu-3c1-ln-3c1-mp2-4c1-gelu-4c1-relu-res(4c1-bn)-res(4c1)-mul(|tanh)-3c1-4n",
     "cross_entropy", "sgd", 0, nn::Arithmetic::kNarrow},
    {"depthwise net of halves", "2c1-2c3z{groups=2}-relu-4c2{groups=2}-prelu-drop-cat(|)-res(flip)-64c1-4c5-4n",
     "cross_entropy", "sgd", 0, nn::Arithmetic::kNarrow},
    {"Llama of halves", "embed8-pos-rms-attn2{causal,rope,kv=1,qknorm}-ap3-256c1", "cross_entropy", "sgd", 0.1F,
     nn::Arithmetic::kNarrow},
}};

// In it, each kernel that can measure its own output for rounding does so, but for attention's.
constexpr TrialNet kIntegerNet{"8-bit net",
                               "3c1-bn-relu-5c3z-bn-gelu-3c1-ln-3c1-mp2-4c1-gelu-4c1-relu-res(4c1-bn)-res(4c1)-3c1-4n",
                               "cross_entropy",
                               "sgd",
                               0,
                               nn::Arithmetic::kInt8};

TrainUnit trial_unit(const TrialNet& net) {
  const nn::Loss* loss = parse_loss({{"loss", net.loss}});
  TrainUnit unit =
      random_unit({1, 6, 6}, nn::parse_netdef(net.netdef), nn::kWidestVector, loss->traits.takes_labels ? 4 : 0);
  unit.loss = loss;
  unit.arithmetic = net.arithmetic;
  if (net.arithmetic != nn::Arithmetic::kFloat32) unit.epochs = 2;  // only a second step finds maxima to clear
  unit.loss_options.label_smoothing = net.label_smoothing;
  if (net.cuts_classes) unit.loss_options.classes_of_a_lane = 3;
  unit.optimizer = {parse_optimizer({{"optimizer", net.optimizer}}).type, 0.1F, /*momentum=*/0.9F,
                    /*square_decay=*/0.9F, 1e-6F};
  unit.optimizer.muon_momentum = 0.9F;
  if (unit.data_needs().takes_tokens) unit.optimizer.clip = 0.01F;
  return unit;
}

Builds builds_in(std::span<const nn::PassOps> passes) {
  Builds builds;
  for (const nn::PassOps& pass : passes) {
    for (const nn::Op& op : pass.ops) {
      if (is_chain_of_sums(op)) {
        builds[key_of(op)].insert(op.arguments.as<nn::ChannelSums>()->lanes.value);
        for (const nn::Op& part : op.apart()) builds[key_of(part)].insert(part.lanes);
      } else if (op.arguments.as<nn::Product>() == nullptr) {
        builds[key_of(op)].insert(op.lanes);
      }
    }
  }
  // A kernel has at most two builds: for small ops and for large ones.
  for (auto& [kernel, sizes] : builds) sizes = {*sizes.begin(), *sizes.rbegin()};
  return builds;
}

// The twin, which has a device repeat some of its ops on copies of their buffers.
class ComparingEngine final : public nn::Engine {
 public:
  ComparingEngine(nn::Engine& device, Builds builds, std::string device_name)
      : device_{device}, builds_{std::move(builds)}, device_name_{std::move(device_name)} {}

  BufferId allocate(std::uint64_t bytes, std::string_view purpose) override {
    sizes_.push_back(bytes);
    return twin_->allocate(bytes, purpose);
  }

  nn::Launcher prepare(const nn::Op& op) override {
    // To prepare an op is to test its tiling, or its tiled form.
    if (builds_.contains(kProducts)) on_copies(op, [&](const nn::Op& copy) { device_.prepare(copy); });
    // A chain's kernels also serve by themselves, so each is compared too.
    const nn::Launcher on_twin = is_chain_of_sums(op) ? nn::prepare_apart(op, *this) : twin_->prepare(op);
    if (!builds_.contains(key_of(op)) || op.arguments.as<nn::Product>() != nullptr) return on_twin;
    return {.run = [this, op, on_twin](uint /*first_piece*/, uint /*end_piece*/) {
      std::vector<Contents> outcomes;
      for (const uint lanes : builds_.at(key_of(op))) outcomes.push_back(outcome_on_device(op, lanes));
      on_twin.run_whole();
      for (const Contents& outcome : outcomes) compare(op, outcome);
    }};
  }

  void write(BufferId buffer, std::uint64_t offset, std::span<const std::byte> bytes) override {
    twin_->write(buffer, offset, bytes);
  }
  void read(BufferId buffer, std::uint64_t offset, std::span<std::byte> bytes) override {
    twin_->read(buffer, offset, bytes);
  }
  nn::PendingStatus fetch_status() override { return twin_->fetch_status(); }

 private:
  using Contents = std::map<BufferId, std::vector<std::byte>>;

  // Of the status, only the head and the first slot are used, and every engine's status has room for those.
  [[nodiscard]] std::vector<std::byte> contents(nn::Engine& engine, BufferId id, BufferId id_there) const {
    constexpr std::size_t kUsedStatus = sizeof(nn::Status) + sizeof(float) * nn::kScoreRows * nn::kWidestVector;
    std::vector<std::byte> bytes(id == nn::kStatusBuffer ? kUsedStatus : sizes_[id]);
    engine.read(id_there, 0, bytes);
    return bytes;
  }

  // Calls `action` with the op as it is on the device, where each of its buffers has a copy meanwhile.
  void on_copies(nn::Op op, const std::function<void(const nn::Op&)>& action) {
    copies_ = {{nn::kStatusBuffer, nn::kStatusBuffer}};
    const BufferId first = device_.allocate(1, "a trial");
    const auto copy = [&](BufferId& id) {
      if (!copies_.contains(id)) copies_[id] = device_.allocate(sizes_[id], "a trial");
      id = copies_[id];
    };
    op.for_each_buffer(copy);
    op.label = "trial";
    action(op);
    device_.release_from(first);
  }

  Contents outcome_on_device(nn::Op op, uint lanes) {
    op.lanes_to_build_for = lanes;
    for (nn::Op& next : op.tail) next.lanes_to_build_for = lanes;
    Contents outcome;
    on_copies(op, [&](const nn::Op& copy) {
      const nn::Launcher launcher = device_.prepare(copy);  // its trials use the status
      for (const auto& [id, there] : copies_) device_.write(there, 0, contents(*twin_, id, id));
      launcher.run_whole();
      for (const auto& [id, there] : copies_) outcome[id] = contents(device_, id, there);
    });
    return outcome;
  }

  void compare(const nn::Op& op, const Contents& outcome) const {
    for (const auto& [id, bytes] : outcome) {
      if (bytes == contents(*twin_, id, id)) continue;
      const std::string message = fmt::format("{} gave a wrong answer in the kernel {}", device_name_, op.kernel);
      if (!op.fusions.empty()) throw FusedOpError{message};
      throw WrongAnswerError{message};
    }
  }

  nn::Engine& device_;
  Builds builds_;
  std::string device_name_;
  std::unique_ptr<nn::Engine> twin_ = nn::make_twin_engine();
  std::vector<std::uint64_t> sizes_;
  std::map<BufferId, BufferId> copies_;
};

void run_trial(const TrainingSetup& setup, nn::Engine& device, const Builds& builds, const std::string& device_name,
               bool fuses = true) {
  Trainer trainer{setup, setup.plan(/*streams=*/false, {.fuses = fuses}),
                  std::make_unique<ComparingEngine>(device, builds, device_name)};
  trainer.load_samples();
  trainer.go_to(first_snapshot(setup));
  while (trainer.has_more()) trainer.queue_burst(1e30);
}

// Takes the unit's kernels out of `untested`. False if it has none of them.
bool strike_off(const TrainingSetup& setup, Builds& untested) {
  const Builds used = builds_in(setup.plan(/*streams=*/false).passes);
  return std::erase_if(untested, [&](const auto& entry) { return used.contains(entry.first); }) > 0;
}

// Tests the kernels that no trial net has, on the first of the rarer units that has each.
void run_rarer_units(nn::Engine& device, Builds untested, const std::string& device_name, bool fuses = true) {
  for (const TrialNet& net : kTrialNets) strike_off(TrainingSetup{trial_unit(net)}, untested);
  if (untested.contains(kRounding)) strike_off(TrainingSetup{trial_unit(kIntegerNet)}, untested);
  if (untested.empty()) return;
  for (TrainUnit& unit : rarer_units()) {
    const TrainingSetup setup{std::move(unit)};
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): strike_off() changes the original
    if (const Builds builds = untested; strike_off(setup, untested))
      run_trial(setup, device, builds, device_name, fuses);
  }
}

// For `burro selftest`: `run` gets an engine of its own, the products, and every build of every lane kernel.
Trial trial_of(std::string_view name, const std::function<void(nn::Engine&, const Builds&)>& run) {
  return {std::string{name}, [run](const Target& target) {
            Builds builds;
            for (const nn::LaneKernel& kernel : nn::lane_kernels()) {
              for (const bool of_halves : {false, kernel.takes_halves}) builds[{kernel.name, of_halves}] = {1, ~0U};
            }
            builds[kProducts] = {};
            const std::unique_ptr<nn::Engine> engine = nn::make_engine(target, nn::kWidestVector);
            engine->allocate(1 << 12, "the status");
            run(*engine, builds);
            return std::string{};
          }};
}

}  // namespace

TrainUnit random_unit(Shape input, nn::Graph net, std::uint32_t samples, std::uint32_t classes) {
  TrainUnit unit{.net = std::move(net)};
  unit.net.infer_types(input);
  std::mt19937 random;
  Samples& x = unit.data.train.x = {.shape = input, .count = samples};
  x.bytes.resize(samples * input.size());
  for (std::uint8_t& byte : x.bytes) byte = static_cast<std::uint8_t>(random());
  const float top = unit.data_needs().takes_tokens ? 1 : 255;
  for (std::size_t i = 0; i < x.levels.size(); ++i) x.levels[i] = static_cast<float>(i) / top;
  if (classes == 0) return unit;
  const Shape labels{1, unit.net.output().height, unit.net.output().width};
  Samples& y = unit.data.train.y.emplace(Samples{.shape = labels, .count = samples});
  while (y.floats.size() < samples * labels.size()) y.floats.push_back(static_cast<float>(random() % classes));
  return unit;
}

std::string example_netdef(const nn::LayerType& type) {
  const bool must_come_first = !type.traits.has_backward || type.traits.takes == nn::DataType::kToken;
  return fmt::format("{}{}-gap-4n", must_come_first ? "" : "4c2z-", type.traits.example);
}

std::vector<TrainUnit> rarer_units() {
  std::vector<TrainUnit> units{trial_unit(kIntegerNet)};
  for (const TrialNet& net : kRarerNets) units.push_back(trial_unit(net));
  for (const nn::LayerType* type : nn::layer_types()) {
    const Shape image = type->traits.moves_pixels ? Shape{1, 24, 25} : Shape{1, 5, 6};
    units.push_back(random_unit(image, nn::parse_netdef(example_netdef(*type)), nn::kWidestVector, 4));
    units.back().optimizer.rate = 0.1F;
  }
  return units;
}

void test_kernels_of(std::span<const nn::PassOps> passes, bool fuses, nn::Engine& engine,
                     const std::string& device_name) {
  const Builds builds = builds_in(passes);
  for (const TrialNet& net : kTrialNets) run_trial(TrainingSetup{trial_unit(net)}, engine, builds, device_name, fuses);
  if (builds.contains(kRounding)) run_trial(TrainingSetup{trial_unit(kIntegerNet)}, engine, builds, device_name, fuses);
  run_rarer_units(engine, builds, device_name, fuses);
}

void with_fallbacks(Target target, const std::function<void(const Target&, bool fuses)>& make_and_test) {
  for (bool fuses = true;;) {
    try {
      return make_and_test(target, fuses);
    } catch (const UnfitDeviceError& error) {
      if (has_replaying_back_end(target)) {
        log::warning("dropping the launches through CUDA: {}", error.what());
        target.replays = false;
      } else if (dynamic_cast<const FusedOpError*>(&error) != nullptr && std::exchange(fuses, false)) {
        log::warning("dropping the fused kernels: {}", error.what());
      } else {
        throw;
      }
    }
  }
}

std::vector<Trial> kernel_trials() {
  std::vector<Trial> trials{{"arithmetic", nn::test_arithmetic}};
  std::vector<TrialNet> nets{kTrialNets.begin(), kTrialNets.end()};
  nets.push_back(kIntegerNet);
  for (const TrialNet& net : nets) {
    trials.push_back(trial_of(net.name, [net](nn::Engine& engine, const Builds& builds) {
      run_trial(TrainingSetup{trial_unit(net)}, engine, builds, "it");
    }));
  }
  trials.push_back(trial_of("other layers",
                            [](nn::Engine& engine, const Builds& builds) { run_rarer_units(engine, builds, "it"); }));
  return trials;
}

}  // namespace burro::train
