#include "one_node.hpp"

namespace inframe::test {
namespace {

using namespace std::string_literals;

OneNode along_line(const std::string& op, std::int64_t size, std::int64_t kernel, Attributes attributes) {
  attributes.set("kernel_shape", Integers{kernel});
  OneNode node{op, {zeros({1, 1, size})}, std::move(attributes)};
  if (op.starts_with("Conv")) node.inputs.push_back(zeros({1, 1, kernel}));
  return node;
}

TEST(Shapes, ConvHandlesStridesDilationsGroupsAndAnyRank) {
  const Attributes attributes{
      {"strides", Integers{2, 1}}, {"dilations", Integers{1, 2}}, {"pads", Integers{1, 0, 1, 1}}, {"group", 2}};
  EXPECT_EQ((OneNode{"Conv", {zeros({2, 4, 9, 8}), zeros({6, 2, 3, 3}), zeros({6})}, attributes}).shape(),
            (Shape{2, 6, 5, 5}));
  EXPECT_EQ((OneNode{"Conv", {zeros({1, 1, 3, 4, 5}), zeros({2, 1, 2, 2, 2})}}).shape(), (Shape{1, 2, 2, 3, 4}));
}

TEST(Shapes, AutoPadPutsTheOddOneWhereItSays) {
  const auto pads = [](const std::string& op, const std::string& mode) {
    return along_line(op, 6, 3, {{"auto_pad", mode}, {"strides", Integers{2}}}).resolved().integers("pads");
  };
  for (const std::string op : {"Conv", "ConvTranspose", "MaxPool"}) {
    EXPECT_EQ(pads(op, "SAME_UPPER"), (Integers{0, 1})) << op;
    EXPECT_EQ(pads(op, "SAME_LOWER"), (Integers{1, 0})) << op;
    EXPECT_EQ(pads(op, "VALID"), (Integers{0, 0})) << op;
  }
}

TEST(Shapes, ConvTransposeTurnsOutputPaddingAndShapeIntoPads) {
  const auto pads = [](const std::string& name, std::int64_t value) {
    return along_line("ConvTranspose", 4, 3, {{"strides", Integers{2}}, {name, Integers{value}}})
        .resolved()
        .integers("pads");
  };
  EXPECT_EQ(pads("output_padding", 1), (Integers{0, -1}));
  EXPECT_EQ(pads("output_shape", 10), (Integers{0, -1}));
  EXPECT_EQ(pads("output_shape", 6), (Integers{2, 1}));
  EXPECT_TRUE(along_line("ConvTranspose", 4, 3, {{"output_shape", Integers{20}}}).refused("gives only 6"));
}

TEST(Shapes, CeilModeAddsNoWindowThatStartsInThePadding) {
  const Attributes ceiling{{"strides", Integers{2}}, {"ceil_mode", 1}};
  EXPECT_EQ(along_line("MaxPool", 5, 2, {{"strides", Integers{2}}}).shape().back(), 2);
  EXPECT_EQ(along_line("MaxPool", 5, 2, ceiling).shape().back(), 3);
  EXPECT_EQ(along_line("MaxPool", 2, 3, ceiling).shape().back(), 1);
  EXPECT_EQ(along_line("AveragePool", 4, 1, ceiling).shape().back(), 2);
}

TEST(Shapes, ReshapingOperators) {
  const Tensor x = zeros({2, 1, 6});
  EXPECT_EQ((OneNode{"Reshape", {x, list({0, -1, 2})}}).shape(), (Shape{2, 3, 2}));
  EXPECT_EQ((OneNode{"Reshape", {zeros({3, 0}), list({0, 5})}, {{"allowzero", 1}}}).shape(), (Shape{0, 5}));
  EXPECT_EQ((OneNode{"Flatten", {x}, {{"axis", 3}}}).shape(), (Shape{12, 1}));
  EXPECT_EQ((OneNode{"Squeeze", {x}}).shape(), (Shape{2, 6}));
  EXPECT_EQ((OneNode{"Unsqueeze", {x, list({-1, 0})}}).shape(), (Shape{1, 2, 1, 6, 1}));
  EXPECT_EQ((OneNode{"Transpose", {x}}).shape(), (Shape{6, 1, 2}));
  EXPECT_EQ((OneNode{"Expand", {x, list({3, 1})}}).shape(), (Shape{2, 3, 6}));
  EXPECT_EQ((OneNode{"ReduceMax", {x, list({-1, 0})}, {{"keepdims", 0}}}).shape(), Shape{1});
}

TEST(Shapes, MatrixProductsPromoteVectorsAndBroadcast) {
  EXPECT_EQ((OneNode{"MatMul", {zeros({3}), zeros({3})}}).shape(), Shape{});
  EXPECT_EQ((OneNode{"MatMul", {zeros({3}), zeros({5, 3, 2})}}).shape(), (Shape{5, 2}));
  EXPECT_EQ((OneNode{"MatMul", {zeros({7, 1, 4, 3}), zeros({5, 3, 2})}}).shape(), (Shape{7, 5, 4, 2}));
  EXPECT_EQ((OneNode{"Gemm", {zeros({3, 4}), zeros({2, 3}), zeros({2})}, {{"transA", 1}, {"transB", 1}}}).shape(),
            (Shape{4, 2}));
}

TEST(Shapes, ResizeTakesScalesOrSizes) {
  const Tensor x = zeros({1, 10, 20});
  EXPECT_EQ((OneNode{"Resize", {x, {}, reals({1, 0.7F, 1.33F})}}).shape(), (Shape{1, 7, 26}));
  OneNode sized{"Resize", {x, {}, {}, list({5, 5})}, {{"axes", Integers{-1, 1}}}};
  EXPECT_EQ(sized.resolved().numbers("scales"), (Floats{1, 0.5, 0.25}));
  sized.attributes.set("keep_aspect_ratio_policy", "not_larger"s);
  EXPECT_EQ(sized.shape(), (Shape{1, 3, 5}));
  sized.attributes.set("keep_aspect_ratio_policy", "not_smaller"s);
  EXPECT_EQ(sized.shape(), (Shape{1, 5, 10}));
}

TEST(Shapes, OldResizeRoundsUpOnlyWhereItShrinks) {
  const Graph graph = OneNode{"Resize", {zeros({4, 4}), reals({0.6F, 2})}, {}, 10}.graph();
  ASSERT_EQ(graph.nodes().size(), 2U);
  EXPECT_EQ(graph.nodes()[0].attributes.text("nearest_mode"), "ceil");
  EXPECT_EQ(graph.nodes()[0].attributes.integers("shape"), (Shape{2, 4}));
  EXPECT_EQ(graph.nodes()[1].attributes.text("nearest_mode"), "floor");
  EXPECT_EQ(graph.nodes()[1].attributes.text("coordinate_transformation_mode"), "asymmetric");
}

TEST(MalformedNodes, WindowsAreRefused) {
  EXPECT_TRUE(along_line("Conv", 2, 3, {}).refused("does not fit"));
  EXPECT_TRUE(along_line("Conv", 4, 3, {{"strides", Integers{0}}}).refused("'strides'"));
  EXPECT_TRUE(along_line("Conv", 4, 3, {{"pads", Integers{1}}}).refused("'pads'"));
  EXPECT_TRUE(along_line("Conv", 4, 3, {{"dilations", Integers{INT64_MAX}}}).refused("too large"));
  EXPECT_TRUE(along_line("Conv", 4, 3, {{"group", 0}}).refused("'group'"));
  EXPECT_TRUE(along_line("Conv", 4, 3, {{"group", 1.0F}}).refused("not an integer", ErrorCode::invalid_model));
  EXPECT_TRUE(along_line("Conv", 4, 3, {{"auto_pad", "SAME"s}}).refused("'auto_pad'", ErrorCode::invalid_model));
  EXPECT_TRUE(along_line("ConvTranspose", 1, 3, {{"pads", Integers{2, 2}}}).refused("leave nothing"));
  EXPECT_TRUE(along_line("MaxPool", 4, 2, {{"pads", Integers{2, 0}}}).refused("smaller than the window"));
  EXPECT_TRUE((OneNode{"Conv", {zeros({1, 3, 4}), zeros({2, 4, 1})}}).refused("channels"));
  EXPECT_TRUE((OneNode{"Conv", {zeros({1, 3, 4}), zeros({2, 3, 1}), zeros({3})}}).refused("bias"));
  EXPECT_TRUE((OneNode{"Conv", {zeros({1, 3, 4})}}).refused("input 1 is missing", ErrorCode::invalid_model));
}

TEST(MalformedNodes, TypesAndShapesThatDisagreeAreRefused) {
  const Tensor x = zeros({2, 3});
  EXPECT_TRUE((OneNode{"Add", {x, zeros({2})}}).refused("[2,3] and [2]"));
  EXPECT_TRUE((OneNode{"Add", {x, list({1})}}).refused("float32 and int64"));
  EXPECT_TRUE((OneNode{"Sqrt", {list({1})}}).refused("floating-point"));
  EXPECT_TRUE((OneNode{"PRelu", {zeros({3}), x}}).refused("does not broadcast"));
  EXPECT_TRUE((OneNode{"MatMul", {x, x}}).refused("cannot be multiplied"));
  EXPECT_TRUE((OneNode{"Concat", {x, zeros({2, 4})}, {{"axis", 0}}}).refused("cannot be joined"));
  EXPECT_TRUE((OneNode{"InstanceNormalization", {zeros({1, 2, 3}), zeros({3}), zeros({2})}}).refused("must be [2]"));
  EXPECT_TRUE((OneNode{"DepthToSpace", {zeros({1, 6, 1, 1})}, {{"blocksize", 2}}}).refused("multiple of 4"));
}

TEST(MalformedNodes, AxesIndicesAndSizesOutOfRangeAreRefused) {
  const Tensor x = zeros({2, 3});
  EXPECT_TRUE((OneNode{"Gather", {x, list({2})}}).refused("no index 2"));
  EXPECT_TRUE((OneNode{"Softmax", {x}, {{"axis", 2}}}).refused("no axis 2"));
  EXPECT_TRUE((OneNode{"Transpose", {x}, {{"perm", Integers{1, 1}}}}).refused("twice"));
  EXPECT_TRUE((OneNode{"Reshape", {x, list({4, -1})}}).refused("cannot be reshaped"));
  EXPECT_TRUE((OneNode{"Reshape", {x, list({-1, -1})}}).refused("cannot be reshaped"));
  EXPECT_TRUE((OneNode{"Slice", {x, list({0}), list({1}), {}, list({0})}}).refused("step is 0"));
  EXPECT_TRUE((OneNode{"Split", {x}, {{"axis", 1}}, 13, 2}).refused("cannot be split"));
  EXPECT_TRUE((OneNode{"Pad", {x, list({0, INT64_MIN, 0, 0})}}).refused("too large"));
  EXPECT_TRUE((OneNode{"Tile", {x, list({1LL << 40, 1LL << 40})}}).refused("too large"));
  EXPECT_TRUE((OneNode{"Resize", {x, {}, reals({1, -2})}}).refused("cannot be scaled"));
  EXPECT_TRUE((OneNode{"Range", {list({0}), list({5}), list({0})}}).refused("steps of 0"));
}

}  // namespace
}  // namespace inframe::test
