// What shows only in whole networks.

#include <algorithm>

#include "kernels/harness.hpp"
#include "kernels/layers.hpp"
#include "support/support.hpp"

namespace inframe::test {
namespace {

/// The earliest map that has the size of the latest, which may be the latest itself.
const Map& earliest_of_its_size(const std::vector<Map>& maps) {
  return *std::ranges::find_if(
      maps, [&](const Map& map) { return map.height == maps.back().height && map.width == maps.back().width; });
}

Map random_layer(Case& c, const std::vector<Map>& maps) {
  const Map& x = maps.back();
  const Map& skip = earliest_of_its_size(maps);
  const bool can_shrink = std::min(x.height, x.width) >= 6;
  const bool can_grow = x.height <= maps.front().height;
  switch (c.between(0, 11)) {
    case 0: return activate(c, x);
    case 1: return depthwise(c, x);
    case 2: return concat(c, x, skip);
    case 3: return combine(c, c.one_of({"Add", "Sub", "Max"}), conv(c, x, skip.channels), skip);
    case 4: return conv(c, pad(c, x, c.one_of({"constant", "reflect", "edge"}), 1), c.channels(), 3, 1, false);
    case 5: return c.coin() ? batch_norm(c, x) : instance_norm(c, conv(c, x, c.channels()));
    case 6: return squeeze_and_excite(c, x);
    case 7: return can_shrink ? pool(c, x, c.one_of({"MaxPool", "AveragePool"})) : activate(c, x);
    case 8: return can_grow ? upsample(c, x, c.one_of({"nearest", "linear"})) : conv(c, x, c.channels(), 3, 2);
    case 9: return can_grow ? pixel_shuffle(c, conv(c, x, 4 * c.between(1, 6)), "CRD", 2) : depthwise(c, x);
    case 10: return can_grow ? transposed_conv(c, x, c.channels()) : conv(c, x, c.channels(), 1);
    default: return activate(c, conv(c, x, c.channels(), c.one_of({1, 3, 5}), can_shrink ? c.between(1, 2) : 1));
  }
}

class RandomNetwork : public testing::TestWithParam<int> {};

INSTANTIATE_TEST_SUITE_P(, RandomNetwork, testing::Range(0, 12));

TEST_P(RandomNetwork, Agrees) {
  if (GetParam() >= 3 && !gpu_is_real()) GTEST_SKIP() << "a software GPU runs only the first few";
  check([](Case& c) {
    std::vector<Map> maps{input_map(c, c.channels(), 2)};
    for (std::int64_t layers = c.between(4, 7); layers > 0; --layers) maps.push_back(random_layer(c, maps));
    c.output(maps.back().name);
    if (c.coin()) c.output(maps[c.between(1, std::ssize(maps) - 2)].name);
  });
}

TEST(Branches, OfSmallLayersRunSideBySide) {
  const auto residual_block = [](Case& c) {
    const Map x = conv(c, input_map(c, 16), 16, 1);
    const Map deep = conv(c, conv(c, x, 16), 32, 1);
    c.output(combine(c, "Add", deep, conv(c, x, 32, 1)).name);
  };
  check(residual_block);

  Case c("branches", false);
  residual_block(c);
  const auto barriers = [&](const std::string& suit_size) {
    const Plan plan = checked_plan(c.model(), c.inputs(), Precision::fp16, {{"vulkan.suit_size", suit_size}});
    return std::ranges::count_if(plan.dispatches, &Dispatch::barrier_before);
  };
  EXPECT_EQ(barriers("on") + 1, barriers("off"));
}

TEST(Attention, Agrees) {
  check([](Case& c) {
    const std::string x = c.input({1, c.side(), 16});
    const auto heads = [&](const Integers& order) {
      const std::string projected = c.node("MatMul", {x, c.constant({16, 16}, weights_for(16))});
      return c.node("Transpose", {c.node("Reshape", {projected, c.integers({1, -1, 2, 8})})}, {{"perm", order}});
    };
    const std::string scores = c.node("MatMul", {heads({0, 2, 1, 3}), heads({0, 2, 3, 1})});
    c.output(c.node("MatMul", {c.node("Softmax", {scores}), heads({0, 2, 1, 3})}));
  });
}

TEST(Overflow, IsReportedThoughALaterReluHidesIt) {
  Case c("overflow", false);
  const auto times = [&](const std::string& x, double weight) {
    return c.node("Conv", {x, c.constant({8, 8, 3, 3}, {weight, weight})}, {{"pads", Integers(4, 1)}});
  };
  const std::string too_large = times(c.input({1, 8, 5, 5}, {90, 100}), 100);
  c.output(c.node("Relu", {times(too_large, -1)}));

  for (const char* matrices : {"on", "off"}) {
    Session half(c.model(), gpu(), Precision::fp16, {{"vulkan.cooperative_matrices", matrices}});
    EXPECT_TRUE(throws([&] { half.run(c.inputs()); }, ErrorCode::overflow, {too_large}));
    const Bindings harmless{{c.inputs()[0].name, Tensor(DataType::float32, {1, 8, 5, 5})}};
    EXPECT_EQ(numbers(half.run(harmless)[0]), std::vector<double>(200, 0));
  }
  EXPECT_EQ(numbers(Session(c.model(), gpu(), Precision::fp32).run(c.inputs())[0]), std::vector<double>(200, 0));
}

TEST(AnotherSize, NeedsNoNewShaderAndAgrees) {
  Case c("sizes", false);
  const Map x = input_map(c, 3, 2);
  const Map skip = activate(c, conv(c, x, 16), "Relu");
  const Map deep = instance_norm(c, conv(c, pad(c, pool(c, skip, "MaxPool"), "reflect", 1), 16, 3, 1, false));
  const Map detail = conv(c, concat(c, upsample(c, deep, "nearest"), skip), 12);
  c.output(combine(c, "Add", pixel_shuffle(c, detail, "CRD", 2), upsample(c, x, "linear")).name);
  const Model model = c.model();

  std::mt19937 random(1);
  const auto sized = [&](std::int64_t height, std::int64_t width) {
    return Bindings{{x.name, random_tensor(random, DataType::float32, {1, 3, height, width})}};
  };
  for (const Precision precision : {Precision::fp32, Precision::fp16}) {
    SCOPED_TRACE(to_string(precision));
    const auto sources = [&](const Bindings& inputs) { return shader_sources(checked_plan(model, inputs, precision)); };
    EXPECT_TRUE(sources(sized(128, 256)) == sources(sized(270, 482)));

    Session session(model, gpu(), precision);
    for (const Bindings& inputs : {sized(6, 8), sized(14, 10), sized(6, 8)}) {
      EXPECT_LE(relative_error(session.run(inputs)[0], Session(model, cpu()).run(inputs)[0]),
                precision == Precision::fp32 ? fp32_tolerance : fp16_tolerance);
    }
  }
}

}  // namespace
}  // namespace inframe::test
