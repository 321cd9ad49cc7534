#include "nn/graph/layer_type.h"
#include "nn/layer_parser.h"
#include "nn/netdef.h"
#include "tests/harness/matchers.h"
#include "tests/harness/property.h"

namespace burro::test {
namespace {

TEST(Graph, BypassesLayersAndKeepsTheOthersEdges) {
  nn::Graph net = nn::parse_netdef("flip-3c1-rt1-tanh");
  net.append({.type = nn::join_called("add")}, {1, 3, 4});
  net.bypass([](const nn::Layer& layer) { return layer.type->traits.augments; });
  ASSERT_EQ(net.layers().size(), 3U);
  EXPECT_THAT(net.layers().back().inputs, testing::ElementsAre(0, 1, 2));
}

TEST(BufferTable, SharesABufferOnlyBetweenTemporariesThatAreNeverAliveTogether) {
  check_property(200, [] {
    nn::BufferTable table;
    table.add_bytes("the status", 1);
    std::array<nn::PassOps, 1> passes;
    std::vector<nn::BufferId> made;
    std::map<nn::BufferId, std::uint64_t> floats;
    for (unsigned count = pick_small(1, 20); count > 0; --count) {
      const std::uint64_t size = pick(1, 500);
      floats[made.emplace_back(table.add_temporary("a value", size))] = size;
      passes[0].ops.push_back(
          {"", nn::Sum{}, {nn::Tensor{made.at(pick(0, made.size() - 1))}}, {nn::Tensor{made.back()}}});
    }
    const std::vector<nn::Op> before = passes[0].ops;
    table.place_temporaries(passes);

    // Each op must find in its input what was written for it.
    std::map<nn::BufferId, nn::BufferId> contents;
    for (std::size_t i = 0; i < before.size(); ++i) {
      const std::vector<nn::BufferId> placed = passes[0].ops[i].buffers();
      contents[placed.back()] = before[i].buffers().back();
      EXPECT_EQ(contents[placed.front()], before[i].buffers().front());
      EXPECT_GE(table.all().at(placed.back()).bytes, sizeof(float) * floats[before[i].buffers().back()]);
    }
  });
}

TEST(BufferTable, GivesAChainOfAnyLengthTwoBuffers) {
  nn::BufferTable table;
  std::array<nn::PassOps, 2> passes;
  for (nn::PassOps& pass : passes) {
    pass.output.buffer = table.add_temporary("the input", 100);
    for (int i = 0; i < 50; ++i) {
      const nn::Tensor input = std::exchange(pass.output, {table.add_temporary("an output", 100)});
      pass.ops.push_back({"", nn::Sum{}, {input}, {pass.output}});
    }
  }
  table.place_temporaries(passes);
  EXPECT_EQ(table.total_bytes(), 2 * sizeof(float) * 100);
}

}  // namespace
}  // namespace burro::test
