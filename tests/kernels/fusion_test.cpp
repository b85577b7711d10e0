#include "kernels/harness.hpp"
#include "kernels/layers.hpp"

namespace inframe::test {
namespace {

/// A convolution's result, so that what follows starts from the compiler's own layout.
Map features(Case& c, std::int64_t channels, std::int64_t multiple = 1) {
  return conv(c, input_map(c, 3, multiple), channels);
}

void finish(Case& c, const Map& result, std::size_t most_dispatches) {
  c.output(result.name);
  c.most_dispatches = most_dispatches;
}

TEST(FusedLoad, Padding) {
  for (const std::string mode : {"constant", "reflect", "edge"}) {
    check(mode, [&](Case& c) { finish(c, conv(c, pad(c, features(c, c.channels()), mode, 1), 8, 3, 1, false), 2); });
  }
}

TEST(FusedLoad, PaddingInsideTheConvolutionsOwn) {
  check([](Case& c) { c.output(conv(c, pad(c, features(c, c.channels()), "reflect", 2), 5).name); });
}

TEST(FusedLoad, Upsampling) {
  check([](Case& c) { finish(c, conv(c, upsample(c, features(c, c.channels()), "nearest"), 8), 2); });
}

TEST(FusedLoad, Concatenation) {
  check("whole", [](Case& c) {
    const Map first = features(c, 16);
    finish(c, conv(c, concat(c, first, conv(c, first, 32, 1)), 8), 3);
  });
  check("a picture on either side", [](Case& c) {
    const Map picture = input_map(c, 3);
    const Map whole = conv(c, picture, 8);
    c.output(conv(c, concat(c, picture, whole), 8).name);
    c.output(conv(c, concat(c, whole, picture), 8).name);
  });
  check("odd", [](Case& c) {
    const Map first = features(c, c.one_of({1, 3, 5}));
    c.output(conv(c, concat(c, concat(c, first, conv(c, first, c.channels(), 1)), first), 8).name);
  });
}

TEST(FusedLoad, UpsamplingBesideASkipConnection) {
  check([](Case& c) {
    const Map skip = features(c, 16, 2);
    finish(c, conv(c, concat(c, upsample(c, conv(c, skip, 16, 3, 2), "nearest"), skip), c.channels()), 3);
  });
}

TEST(FusedLoad, NormalizationLeavesThePaddingZero) {
  check([](Case& c) { c.output(conv(c, activate(c, instance_norm(c, features(c, c.channels())), "Relu"), 8).name); });
}

TEST(FusedLoad, NormalizationUpsamplingAndReflection) {
  check([](Case& c) {
    const Map normalized = activate(c, instance_norm(c, features(c, 16)), "Relu");
    c.output(conv(c, pad(c, upsample(c, normalized, "nearest"), "reflect", 1), c.channels(), 3, 1, false).name);
  });
}

TEST(FusedLoad, PixelsToFloats) {
  check([](Case& c) {
    const Map size{"", 3, c.side(), c.side()};
    const std::string pixels = c.input({1, size.height, size.width, 3}, {0, 255, DataType::uint8});
    const std::string planes =
        c.node("Transpose", {c.cast(pixels, DataType::float32)}, {{"perm", Integers{0, 3, 1, 2}}});
    const std::string centred =
        c.node("Sub", {c.node("Div", {planes, c.scalar(255)}), c.constant({3, 1, 1}, {0.4, 0.6})});
    finish(c, conv(c, size.renamed(centred), c.channels()), 1);
  });
}

class FusedActivation : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(, FusedActivation, testing::Values("Relu", "PRelu", "Clip", "Sigmoid", "SiLU"),
                         [](const auto& run) { return run.param; });

TEST_P(FusedActivation, FollowsTheBias) {
  check([](Case& c) { finish(c, activate(c, features(c, c.channels()), GetParam()), 1); });
}

TEST(FusedStore, BatchNormalization) {
  check([](Case& c) { finish(c, activate(c, batch_norm(c, features(c, c.channels()))), 1); });
}

TEST(FusedStore, Residual) {
  check([](Case& c) {
    const Map x = features(c, c.channels());
    finish(c, activate(c, combine(c, "Add", conv(c, x, x.channels), x)), 2);
  });
}

TEST(FusedStore, Gate) {
  check([](Case& c) {
    const Map x = features(c, c.channels());
    finish(c, combine(c, "Mul", x, activate(c, conv(c, x, x.channels, 1), "Sigmoid")), 2);
  });
}

TEST(FusedStore, GateBetweenHalvesOfTheChannels) {
  check([](Case& c) {
    const Names halves = c.node("Split", {features(c, 2 * c.channels()).name}, {{"axis", 1}, {"num_outputs", 2}}, 2);
    c.output(c.node("Mul", halves));
  });
}

TEST(FusedStore, Pooling) {
  for (const std::string op : {"MaxPool", "AveragePool"}) {
    check(op, [&](Case& c) {
      finish(c, activate(c, pool(c, activate(c, features(c, c.channels(), 2), "LeakyRelu"), op), "Tanh"), 1);
      c.poolings = 1;
    });
  }
}

TEST(FusedStore, PoolingOfOddSizesWhoseInputIsKeptToo) {
  check([](Case& c) {
    const Map x = activate(c, features(c, c.channels()), "Relu");
    c.output(pool(c, x, "MaxPool").name);
    c.output(x.name);
  });
}

TEST(FusedStore, PixelShuffle) {
  for (const std::string mode : {"CRD", "DCR"}) {
    check(mode, [&](Case& c) {
      const std::int64_t block = c.between(2, 4);
      finish(c, pixel_shuffle(c, features(c, c.one_of({1, 3, 8}) * block * block), mode, block), 1);
    });
  }
}

TEST(FusedStore, AnUpscalersLastLayerToPixels) {
  check([](Case& c) {
    const Map x = input_map(c, 3);
    const Map sum = combine(c, "Add", pixel_shuffle(c, conv(c, x, 12), "CRD", 2), upsample(c, x, "nearest"));
    const std::string scaled = c.node("Add", {c.node("Mul", {sum.name, c.scalar(100)}), c.scalar(128.5)});
    const std::string pixels = c.cast(c.node("Clip", {scaled, c.scalar(0), c.scalar(255)}), DataType::uint8);
    c.output(c.node("Transpose", {pixels}, {{"perm", Integers{0, 2, 3, 1}}}), DataType::uint8);
    c.rounds_to_integers = true;
    c.most_dispatches = 1;
  });
}

TEST(FusedStore, AfterDepthwiseAndTransposedConvolutions) {
  check("depthwise", [](Case& c) { finish(c, activate(c, depthwise(c, features(c, c.channels()))), 2); });
  check("transposed", [](Case& c) { c.output(activate(c, transposed_conv(c, features(c, 8), c.channels())).name); });
}

TEST(FusedStore, DoesNotLetPaddedChannelsReachTheNextLayer) {
  // Log and Reciprocal are infinite at the zeros that fill up a vector.
  check([](Case& c) {
    const Map x = features(c, c.one_of({1, 3, 5}));
    const std::string offsets = c.constant({x.channels, 1, 1}, {2, 3});
    const std::string shifted = c.node("Add", {c.node("Abs", {x.name}), offsets});
    c.output(conv(c, x.renamed(c.node("Add", {c.node("Log", {shifted}), c.node("Reciprocal", {shifted})})), 8).name);
  });
}

TEST(FusedChain, OfElementWiseOperatorsIsOneDispatch) {
  check([](Case& c) {
    const Map x = input_map(c, c.channels());
    finish(c, combine(c, "Sub", activate(c, batch_norm(c, x)), activate(c, x, "Tanh")), 1);
  });
}

}  // namespace
}  // namespace inframe::test
