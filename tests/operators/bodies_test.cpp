// Functions, branches and loops on the Vulkan runtime.

#include <fmt/format.h>

#include "graph/specialize.hpp"
#include "operators/parse_model.hpp"
#include "support/support.hpp"

namespace inframe::test {
namespace {

using Numbers = std::vector<double>;

Tensor reals(const std::vector<float>& values) { return Tensor::from(values, {std::ssize(values)}); }

TEST(Functions, AreInlinedWithTheirAttributesAndOptionalInputs) {
  const Model model = parse_model(R"(
    main (float[3] x) => (float[3] usual, float[3] steep) {
      usual = local.Outer(x)
      steep = local.Outer <slope = 3.0> (x)
    }
    <domain: "local", opset_import: ["" : 20, "local" : 1]>
    Outer <slope: float = 0.5> (x, limit) => (y) {
      leaky = local.Inner <factor: float = @slope> (x)
      y = Clip(leaky, limit)
    }
    <domain: "local", opset_import: ["" : 20]>
    Inner <factor> (x) => (y) { y = LeakyRelu <alpha: float = @factor> (x) })");
  const Outputs outputs = Session(model, on("vulkan")).run({{"x", reals({-2, 0, 4})}});
  EXPECT_EQ(numbers(outputs[0]), (Numbers{-1, 0, 4}));
  EXPECT_EQ(numbers(outputs[1]), (Numbers{-6, 0, 4}));
}

TEST(Functions, ARefusalNamesTheNodeInside) {
  const std::vector<NodeRefusal> refusals = graph::inexpressible_nodes(parse_model(R"(
    main (float[2,2] x) => (float y) { [call] y = local.Volume(x) }
    <domain: "local", opset_import: ["" : 20]>
    Volume (x) => (y) { [inner] y = Det(x) })"));
  ASSERT_EQ(refusals.size(), 1);
  EXPECT_EQ(refusals[0].node, "call/inner");
  EXPECT_EQ(refusals[0].op_type, "Det");
}

TEST(Functions, OneThatCallsItselfIsRefused) {
  const auto load = [] {
    parse_model(R"(
      main (float x) => (float y) { y = local.Again(x) }
      <domain: "local", opset_import: ["local" : 1]>
      Again (x) => (y) { y = local.Again(x) })");
  };
  EXPECT_TRUE(throws(load, ErrorCode::invalid_model, {"'Again'", "calls itself"}));
}

TEST(If, FollowsAShapeWhileTheDataStaysOnTheDevice) {
  const Model model = parse_model(R"(
    main (float[n] x) => (float[n] y) <int64 two = {2}> {
      size = Size(x)
      pair = Equal(size, two)
      y = If(pair) <then_branch = a () => (float[n] z) { z = Neg(x) },
                    else_branch = b () => (float[n] z) { z = Add(x, x) }>
    })");
  EXPECT_EQ(graph::shape_inputs(Chain::of(model)), std::vector{false});
  Session session(model, on("vulkan"));
  EXPECT_EQ(numbers(session.run({{"x", reals({1, 2})}})[0]), (Numbers{-1, -2}));
  EXPECT_EQ(numbers(session.run({{"x", reals({1, 2, 3})}})[0]), (Numbers{2, 4, 6}));
}

TEST(If, MayHoldAnyOperatorInABranchThatFixedSizesRuleOut) {
  const auto session = [](const std::string& size) {
    return Session(parse_model("main (float[" + size + R"(] x) => (float[m] y) <int64 two = {2}> {
      size = Size(x)
      pair = Equal(size, two)
      y = If(pair) <then_branch = a () => (float[m] z) { z = Neg(x) },
                    else_branch = b () => (float[m] z) { z = Unique(x) }>
    })"),
                   on("vulkan"));
  };
  EXPECT_EQ(numbers(session("2").run({{"x", reals({1, 2})}})[0]), (Numbers{-1, -2}));
  for (const char* size : {"3", "n"}) EXPECT_TRUE(throws([&] { session(size); }, ErrorCode::unsupported, {"Unique"}));
}

TEST(If, IsRefusedWhereALargeInputDecidesIt) {
  const Model model = parse_model(R"(
    main (float[n] x) => (float[n] y) {
      total = ReduceSum <keepdims = 0> (x)
      any = Cast <to = 9> (total)
      y = If(any) <then_branch = a () => (float[n] z) { z = Neg(x) }, else_branch = b () => (float[n] z) { z = Abs(x) }>
    })");
  const auto run = [&] { Session(model, on("vulkan")).run({{"x", Tensor(DataType::float32, {5000})}}); };
  EXPECT_TRUE(throws(run, ErrorCode::unsupported, {"'x'", "branch"}));
}

/// Doubles x until a counter, which goes down from `start`, reaches 0.
Model countdown() {
  return parse_model(R"(
    main (float[2] x, int64 start) => (float[2] last, float[n,2] all) <bool yes = {1}, int64 one = {1}> {
      left, last, all = Loop(, yes, start, x) <body = round (int64 i, bool go, int64 count, float[2] value) =>
                                                            (bool again, int64 less, float[2] twice, float[2] kept) {
        less = Sub(count, one)
        again = Cast <to = 9> (less)
        twice = Add(value, value)
        kept = Identity(value)
      }>
    })");
}

TEST(Loop, KeepsOnlyWhatDecidesItsEndOnTheHost) {
  EXPECT_EQ(graph::shape_inputs(Chain::of(countdown())), (std::vector{false, true}));
  const Outputs outputs =
      Session(countdown(), on("vulkan")).run({{"x", reals({1, 3})}, {"start", Tensor::from<std::int64_t>({3}, {})}});
  EXPECT_EQ(numbers(outputs[0]), (Numbers{8, 24}));
  EXPECT_EQ(numbers(outputs[1]), (Numbers{1, 3, 2, 6, 4, 12}));
}

TEST(Loop, OneThatNeverEndsIsRefused) {
  const auto run = [] {
    Session(countdown(), on("vulkan")).run({{"x", reals({1, 3})}, {"start", Tensor::from<std::int64_t>({-1}, {})}});
  };
  EXPECT_TRUE(throws(run, ErrorCode::unsupported, {"2048 rounds"}));
}

TEST(Loop, ThatVulkanWouldRefuseIsRefusedBeforeItRuns) {
  const auto refusal = [](const std::string& input, const std::string& rounds, const std::string& condition) {
    const Model model = parse_model(fmt::format(R"(
      main (float[{}] x, int64 given) => (float[?,?] y) <int64 many = {{5000}}, bool yes = {{1}}, float limit = {{9}}> {{
        first = Constant <value_ints = [0]> ()
        y = Loop({}, yes, x) <body = round (int64 i, bool c, float[?,?] a) => (bool more, float[?,?] b) {{
          b = Add(a, a)
          deep = Unsqueeze(b, first)
          pooled = MaxPool <kernel_shape = [1]> (deep)
          {}
        }}>
      }})",
                                                input, rounds, condition));
    const Verdict verdict = choose_device({}, {.runtimes = {"vulkan"}}).device->assess(model, {});
    return verdict.nodes.empty() ? "" : verdict.nodes.front().reason;
  };
  const std::string on_pool = "top = ReduceMax <keepdims = 0> (pooled) more = Less(top, limit)";
  const std::string on_input = "top = ReduceMax <keepdims = 0> (b) more = Less(top, limit)";
  EXPECT_EQ(refusal("n,n", "given", "more = Identity(c)"), "");
  EXPECT_EQ(refusal("2,2", "many", on_input), "");
  EXPECT_NE(refusal("2,2", "many", "more = Identity(c)").find("2048"), std::string::npos);
  EXPECT_NE(refusal("n,n", "many", "more = Identity(c)").find("2048"), std::string::npos);
  EXPECT_NE(refusal("2,2", "given", on_pool).find("not known"), std::string::npos);
  EXPECT_NE(refusal("99,99", "given", on_input).find("4096"), std::string::npos);
}

}  // namespace
}  // namespace inframe::test
