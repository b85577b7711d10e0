// The kernels along the last axis: softmax, standardisation and attention, in the forms that exporters write.

#include <algorithm>
#include <cmath>

#include "kernels/harness.hpp"
#include "support/support.hpp"

namespace inframe::test {
namespace {

constexpr Values flags{0, 1, DataType::boolean};

/// The keys come with a row for each, as from their projection.
std::string scores_of(Case& c, const std::string& queries, const std::string& keys) {
  return c.node("MatMul", {queries, c.node("Transpose", {keys}, {{"perm", Integers{0, 1, 3, 2}}})});
}

std::string spelled_out_norm(Case& c, const std::string& x, std::int64_t size) {
  const std::string last = c.integers({-1});
  const std::string centred = c.node("Sub", {x, c.node("ReduceMean", {x, last})});
  const std::string variance = c.node("ReduceMean", {c.node("Pow", {centred, c.scalar(2)}), last});
  const std::string standard = c.node("Div", {centred, c.node("Sqrt", {c.node("Add", {variance, c.scalar(1e-12)})})});
  return c.node("Add", {c.node("Mul", {standard, c.constant({size})}), c.constant({size})});
}

TEST(Rows, SoftmaxIsOneDispatch) {
  for (const std::int64_t length : {13, 2100}) {
    check(std::to_string(length), [&](Case& c) {
      c.output(c.node("Softmax", {c.input({2, 3, length}, {-30, 90})}));
      c.most_dispatches = 1;
    });
  }
}

TEST(Rows, ANormThatIsSpelledOutIsOneDispatch) {
  check([](Case& c) {
    c.output(spelled_out_norm(c, c.input({5, 300}, {-1, 3}), 300));
    c.most_dispatches = 1;
  });
}

TEST(Rows, ANormKeepsItsPrecisionFarFromZero) {
  Case c("far", false);
  Floats values(300, 9999);
  std::fill_n(values.begin(), 150, 10001);
  const std::string x = c.input(Tensor::from(values, {1, 300}));
  c.output(c.node("LayerNormalization", {x, c.floats(Floats(300, 1))}));
  for (float& value : values) value -= 10000;
  EXPECT_LE(relative_error(Session(c.model(), gpu()).run(c.inputs())[0], Tensor::from(values, {1, 300})),
            fp32_tolerance);
}

TEST(Attention, TakesAMaskOfKeysAndSharedHeads) {
  check([](Case& c) {
    const std::int64_t keys = 70 + c.side();
    const std::string scores = scores_of(c, c.input({2, 3, 35, 12}, {-3, 3}), c.input({2, 1, keys, 12}, {-3, 3}));
    const std::string masked =
        c.node("Where", {c.input({2, 1, 1, keys}, flags), c.scalar(-3.4e38), c.node("Div", {scores, c.scalar(3.5)})});
    c.output(c.node("MatMul", {c.node("Softmax", {masked}), c.input({2, 1, keys, 20})}));
    EXPECT_EQ(count_kernels(c, "attention"), 1);
  });
}

TEST(Attention, EachCandidateAgreesOnDeepHeads) {
  for (const std::int64_t depth : {80, 128}) {
    Case c("deep heads", false);
    const std::string scores = scores_of(c, c.input({1, 1, 37, depth}), c.input({1, 1, 150, depth}));
    c.output(c.node("MatMul",
                    {c.node("Softmax", {c.node("Add", {scores, c.input({37, 150})})}), c.input({1, 1, 150, depth})}));
    const Tensor right = Session(c.model(), cpu()).run(c.inputs())[0];
    for (const char* candidate : {"0", "1", "2"}) {
      Session session(c.model(), gpu(), Precision::fp16, {{"vulkan.candidate", candidate}});
      EXPECT_LE(relative_error(session.run(c.inputs())[0], right), fp16_tolerance)
          << depth << ", candidate " << candidate;
    }
  }
}

TEST(Attention, GivesZerosForAQueryThatIsMaskedFromEveryKey) {
  check([](Case& c) {
    Floats mask(6 * 9, 0);
    std::fill_n(mask.begin() + 4, 16, -INFINITY);
    const std::string scores = scores_of(c, c.input({1, 2, 6, 16}), c.input({1, 2, 9, 16}));
    const std::string weights = c.node("Softmax", {c.node("Add", {scores, c.input(Tensor::from(mask, {6, 9}))})});
    const std::string guarded = c.node("Where", {c.node("IsNaN", {weights}), c.scalar(0), weights});
    c.output(c.node("MatMul", {guarded, c.input({1, 2, 9, 16})}));
    EXPECT_EQ(count_kernels(c, "attention"), 1);
  });
}

void add_encoder_layer(Case& c, std::int64_t tokens) {
  constexpr std::int64_t size = 32;
  const auto linear = [&](const std::string& x) {
    return c.node("Add", {c.node("MatMul", {x, c.constant({size, size}, {-0.3, 0.3})}), c.constant({size})});
  };
  const Attributes swap{{"perm", Integers{0, 2, 1, 3}}};
  const auto heads = [&](const std::string& x) {
    return c.node("Transpose", {c.node("Reshape", {linear(x), c.integers({0, 0, 2, 16})})}, swap);
  };
  const std::string x = c.input({1, tokens, size});
  const std::string queries = c.node("Div", {heads(x), c.scalar(4)});
  const std::string weights = c.node("Softmax", {scores_of(c, queries, heads(x))});
  const std::string mixed = c.node("Transpose", {c.node("MatMul", {weights, heads(x)})}, swap);
  const std::string sum = c.node("Add", {linear(c.node("Reshape", {mixed, c.integers({0, 0, size})})), x});
  c.output(c.node("LayerNormalization", {sum, c.constant({size}), c.constant({size})}));
}

TEST(Attention, ALayerIsItsJoinedProjectionsAndThreeMoreDispatches) {
  check([](Case& c) {
    add_encoder_layer(c, 20 + c.side());
    c.most_dispatches = 4;
  });
}

TEST(Products, OfOneValueAreJoinedWhateverFollowsEach) {
  check([](Case& c) {
    const std::string x = c.input({2, c.side(), 24});
    const auto product = [&](std::int64_t columns) { return c.node("MatMul", {x, c.constant({24, columns})}); };
    const std::string gate = product(16);
    c.output(c.node("Mul", {c.node("Sigmoid", {gate}), product(16)}));
    c.output(c.node("Transpose", {product(8)}));
    c.output(product(40));  // One more than are joined.
    c.output(product(5));   // No whole pack.
    EXPECT_EQ(count_kernels(c, "conv_matrix") + count_kernels(c, "product"), 3);
  });
}

TEST(Products, ADeepOneIsSplitAndTheNextDispatchAddsItsParts) {
  check([](Case& c) {
    const std::int64_t rows = 17 + c.side();
    const std::string product = c.node("MatMul", {c.input({rows, 1024}), c.constant({1024, 16}, {-0.1, 0.1})});
    const std::string sum = c.node("Add", {product, c.input({rows, 16})});
    c.output(c.node("LayerNormalization", {sum, c.constant({16})}));
    c.most_dispatches = 2;
    const Plan plan = checked_plan(c.model(), c.inputs(), Precision::fp16);
    EXPECT_TRUE(plan.dispatches.front().source.find("#define GROUPS 2\n") != std::string::npos);
  });
}

TEST(Products, EveryLargeTileAgrees) {
  Case c("tiles", gpu_is_real());
  const std::int64_t depth = gpu_is_real() ? 768 : 192;
  const std::string x = c.node("Relu", {c.input({gpu_is_real() ? 1100 : 70, depth})});
  c.output(c.node("Add", {c.node("MatMul", {x, c.constant({depth, 192})}), c.constant({192})}));
  const Model model = c.model();
  const Tensor right = Session(model, cpu()).run(c.inputs())[0];
  std::size_t tried = 0;
  for (int candidate = 0; candidate < 12; ++candidate) {
    Session session(model, gpu(), Precision::fp16, {{"vulkan.candidate", std::to_string(candidate)}});
    if (!session.plan(c.inputs()).back().kernel.starts_with("product")) continue;
    ++tried;
    EXPECT_LE(relative_error(session.run(c.inputs())[0], right), fp16_tolerance) << "candidate " << candidate;
  }
  if (tried == 0) GTEST_SKIP() << "the device has no cooperative matrices";
  EXPECT_GE(tried, 2);
}

TEST(Attention, AnotherLengthNeedsNoOtherShader) {
  const auto sources = [](std::int64_t tokens) {
    Case c("length", false);
    add_encoder_layer(c, tokens);
    return shader_sources(checked_plan(c.model(), c.inputs(), Precision::fp16, {{"vulkan.suit_size", "off"}}));
  };
  EXPECT_TRUE(sources(37) == sources(301));
}

}  // namespace
}  // namespace inframe::test
