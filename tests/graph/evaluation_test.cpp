#include <cmath>

#include "one_node.hpp"

namespace inframe::test {
namespace {

using namespace std::string_literals;

void expect_close(const OneNode& node, const Numbers& right) {
  const Numbers found = node.values();
  ASSERT_EQ(found.size(), right.size()) << node.op;
  for (std::size_t index = 0; index < right.size(); ++index) EXPECT_NEAR(found[index], right[index], 1e-5) << node.op;
}

TEST(HostEvaluation, ArithmeticBroadcasts) {
  EXPECT_EQ((OneNode{"Sub", {counting({2, 1}), counting({3})}}).values(), (Numbers{0, -1, -2, 1, 0, -1}));
  EXPECT_EQ((OneNode{"Max", {reals({1, 5}), reals({3}), reals({4, 2})}}).values(), (Numbers{4, 5}));
  EXPECT_EQ((OneNode{"Mean", {reals({1, 5}), reals({3})}}).values(), (Numbers{2, 4}));
  const Tensor condition = Tensor::from<bool>({true, false}, {2, 1});
  EXPECT_EQ((OneNode{"Where", {condition, list({1, 2}), list({9})}}).values(), (Numbers{1, 2, 9, 9}));
}

TEST(HostEvaluation, IntegersAreExact) {
  constexpr std::int64_t large = (std::int64_t{1} << 60) + 1;
  EXPECT_EQ((OneNode{"Add", {list({large}), list({2})}}).folded().values<std::int64_t>()[0], large + 2);
  EXPECT_EQ((OneNode{"Pow", {list({3}), list({39})}}).folded().values<std::int64_t>()[0], 4052555153018976267);
  EXPECT_EQ((OneNode{"Equal", {list({large}), list({large - 1, large})}}).values(), (Numbers{0, 1}));
  EXPECT_EQ((OneNode{"Div", {list({7, -7}), list({2})}}).values(), (Numbers{3, -3}));
  EXPECT_EQ((OneNode{"Mod", {list({7, -7}), list({-3, 3})}}).values(), (Numbers{-2, 2}));
  EXPECT_EQ((OneNode{"Mod", {list({7, -7}), list({-3, 3})}, {{"fmod", 1}}}).values(), (Numbers{1, -1}));
}

TEST(HostEvaluation, IntegerDivisionByZeroNamesTheNode) {
  const OneNode node{"Div", {list({7}), list({0})}};
  EXPECT_TRUE(throws([&] { static_cast<void>(node.folded()); }, ErrorCode::invalid_argument, {"Div_2", "by zero"}));
}

TEST(HostEvaluation, ActivationsUseTheirDefaults) {
  const Tensor x = reals({-1, 2});
  expect_close({"LeakyRelu", {x}}, {-0.01, 2});
  expect_close({"Elu", {x}}, {-0.632121, 2});
  expect_close({"Selu", {x}}, {-1.111331, 2.101402});
  expect_close({"Celu", {x}, {{"alpha", 2.0F}}}, {-0.786939, 2});
  expect_close({"HardSigmoid", {x}}, {0.3, 0.9});
  expect_close({"HardSwish", {x}}, {-0.333333, 1.666667});
  expect_close({"Softplus", {x}}, {0.313262, 2.126928});
  expect_close({"Mish", {x}}, {-0.303401, 1.943959});
  expect_close({"Gelu", {x}, {}, 20}, {-0.158655, 1.954500});
  expect_close({"Gelu", {x}, {{"approximate", "tanh"s}}, 20}, {-0.158808, 1.954598});
  expect_close({"Round", {reals({0.5, 1.5, -2.5})}}, {0, 2, -2});
}

TEST(HostEvaluation, CastTruncatesAndWraps) {
  EXPECT_EQ((OneNode{"Cast", {reals({1.9F, -1.9F})}, {{"to", 7}}}).values(), (Numbers{1, -1}));
  EXPECT_EQ((OneNode{"Cast", {list({200, 256})}, {{"to", 3}}}).values(), (Numbers{-56, 0}));
  EXPECT_EQ((OneNode{"Cast", {reals({0, 0.25})}, {{"to", 9}}}).values(), (Numbers{0, 1}));
  EXPECT_EQ((OneNode{"CastLike", {reals({2049}), Tensor(DataType::float16, {})}}).values(), Numbers{2048});
}

TEST(HostEvaluation, ClipTakesAttributesOrOptionalInputs) {
  EXPECT_EQ((OneNode{"Clip", {counting({4})}, {{"min", 1.0F}, {"max", 2.0F}}, 9}).values(), (Numbers{1, 1, 2, 2}));
  EXPECT_EQ((OneNode{"Clip", {counting({4}), {}, reals({2})}}).values(), (Numbers{0, 1, 2, 2}));
}

TEST(HostEvaluation, SliceClampsAndStepsBackwards) {
  const auto slice = [](std::int64_t start, std::int64_t end, std::int64_t step) {
    return OneNode{"Slice", {counting({5}), list({start}), list({end}), {}, list({step})}}.values();
  };
  EXPECT_EQ(slice(1, INT64_MAX, 2), (Numbers{1, 3}));
  EXPECT_EQ(slice(INT64_MAX, INT64_MIN, -1), (Numbers{4, 3, 2, 1, 0}));
  EXPECT_EQ(slice(-2, 0, -2), (Numbers{3, 1}));
  EXPECT_EQ(slice(-1, INT64_MIN, INT64_MIN), Numbers{4});
  EXPECT_EQ(slice(3, 2, 1), Numbers{});
  const Attributes old{{"starts", Integers{1}}, {"ends", Integers{-1}}, {"axes", Integers{-1}}};
  EXPECT_EQ((OneNode{"Slice", {counting({2, 3})}, old, 9}).values(), (Numbers{1, 4}));
}

TEST(HostEvaluation, PadsInEveryMode) {
  const auto pad = [](const std::string& mode, const Integers& pads) {
    return OneNode{"Pad", {reals({1, 2, 3}), list(pads), reals({9})}, {{"mode", mode}}}.values();
  };
  EXPECT_EQ(pad("constant", {1, -1}), (Numbers{9, 1, 2}));
  EXPECT_EQ(pad("edge", {2, 1}), (Numbers{1, 1, 1, 2, 3, 3}));
  EXPECT_EQ(pad("reflect", {4, 1}), (Numbers{1, 2, 3, 2, 1, 2, 3, 2}));
  EXPECT_EQ(pad("wrap", {1, 2}), (Numbers{3, 1, 2, 3, 1, 2}));
  EXPECT_EQ((OneNode{"Pad", {counting({2, 1}), list({0, 1}), {}, list({-1})}}).values(), (Numbers{0, 0, 1, 0}));
}

TEST(HostEvaluation, SplitsJoinsAndGathers) {
  EXPECT_EQ((OneNode{"Split", {counting({5})}, {{"num_outputs", 3}}, 18, 3}).values(2), Numbers{4});
  EXPECT_EQ((OneNode{"Split", {counting({5}), list({2, 3})}, {}, 13, 2}).values(1), (Numbers{2, 3, 4}));
  EXPECT_EQ((OneNode{"Concat", {counting({2, 1}), zeros({2, 0}), counting({2, 2})}, {{"axis", -1}}}).values(),
            (Numbers{0, 0, 1, 1, 2, 3}));
  EXPECT_EQ((OneNode{"Gather", {counting({2, 3}), list({-1, 0})}, {{"axis", 1}}}).values(), (Numbers{2, 0, 5, 3}));
  EXPECT_EQ((OneNode{"Tile", {counting({2, 1}), list({2, 2})}}).values(), (Numbers{0, 0, 1, 1, 0, 0, 1, 1}));
}

TEST(HostEvaluation, ShufflesPixels) {
  const Tensor deep = counting({1, 8, 1, 1});
  EXPECT_EQ((OneNode{"DepthToSpace", {deep}, {{"blocksize", 2}}}).values(), (Numbers{0, 2, 4, 6, 1, 3, 5, 7}));
  EXPECT_EQ((OneNode{"DepthToSpace", {counting({1, 4, 1, 2})}, {{"blocksize", 2}, {"mode", "CRD"s}}}).values(),
            (Numbers{0, 2, 1, 3, 4, 6, 5, 7}));
  EXPECT_EQ((OneNode{"SpaceToDepth", {counting({1, 2, 2, 2})}, {{"blocksize", 2}}}).values(),
            (Numbers{0, 4, 1, 5, 2, 6, 3, 7}));
}

TEST(HostEvaluation, Reduces) {
  const Tensor x = counting({2, 3});
  EXPECT_EQ((OneNode{"ReduceSum", {x, list({0})}}).values(), (Numbers{3, 5, 7}));
  EXPECT_EQ((OneNode{"ReduceMean", {x}, {{"axes", Integers{-1}}}, 13}).values(), (Numbers{1, 4}));
  EXPECT_EQ((OneNode{"ReduceProd", {list({2, 3, 7})}}).values(), Numbers{42});
  EXPECT_EQ((OneNode{"ReduceMin", {x, list({1})}}).values(), (Numbers{0, 3}));
  EXPECT_EQ((OneNode{"ReduceMax", {zeros({0})}}).values(), Numbers{-INFINITY});
  EXPECT_EQ((OneNode{"ReduceL2", {reals({3, -4})}}).values(), Numbers{5});
  EXPECT_EQ((OneNode{"ReduceL1", {reals({3, -4})}, {{"noop_with_empty_axes", 1}}}).values(), (Numbers{3, 4}));
}

TEST(HostEvaluation, SoftmaxFlattensBeforeOpset13) {
  expect_close({"Softmax", {zeros({1, 2, 2})}, {{"axis", 1}}, 11}, {0.25, 0.25, 0.25, 0.25});
  expect_close({"Softmax", {zeros({1, 2, 2})}, {{"axis", 1}}, 13}, {0.5, 0.5, 0.5, 0.5});
  expect_close({"LogSoftmax", {reals({1000, 1001})}}, {-1.313262, -0.313262});
}

TEST(HostEvaluation, BatchNormalizationActsOnChannels) {
  const std::vector<Tensor> inputs{counting({1, 2, 2}), reals({2, 3}), reals({10, 20}), reals({1, 2}), reals({3, 8})};
  expect_close({"BatchNormalization", inputs, {{"epsilon", 1.0F}}}, {9, 10, 20, 21});
}

TEST(HostEvaluation, MakesConstants) {
  EXPECT_EQ((OneNode{"Constant", {}, {{"value_ints", Integers{4, 5}}}}).values(), (Numbers{4, 5}));
  EXPECT_EQ((OneNode{"ConstantOfShape", {list({2})}, {{"value", list({7})}}}).values(), (Numbers{7, 7}));
  EXPECT_EQ((OneNode{"Range", {list({10}), list({3}), list({-3})}}).values(), (Numbers{10, 7, 4}));
  EXPECT_EQ((OneNode{"Shape", {zeros({2, 3, 4})}, {{"start", -2}, {"end", 9}}}).values(), (Numbers{3, 4}));
  EXPECT_EQ((OneNode{"Size", {zeros({2, 3, 4})}}).values(), Numbers{24});
  EXPECT_EQ((OneNode{"MatMul", {zeros({2, 0}), zeros({0, 1})}}).values(), (Numbers{0, 0}));
}

TEST(HostEvaluation, RunsTheRetiredPictureOperators) {
  EXPECT_EQ((OneNode{"Affine", {reals({1})}, {{"alpha", 2.0F}, {"beta", 3.0F}}, 7}).values(), Numbers{5});
  EXPECT_EQ((OneNode{"ImageScaler", {counting({1, 2, 1, 1})}, {{"scale", 2.0F}, {"bias", Floats{10, 20}}}, 7}).values(),
            (Numbers{10, 22}));
  EXPECT_EQ((OneNode{"Crop", {counting({1, 1, 3, 4})}, {{"border", Integers{2, 1, 0, 1}}}, 7}).values(),
            (Numbers{6, 7}));
}

}  // namespace
}  // namespace inframe::test
