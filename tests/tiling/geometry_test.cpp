#include <fmt/format.h>

#include "image/fixtures.hpp"

namespace inframe::test {
namespace {

using graph::Attributes;
using graph::Integers;

Body op(const std::string& type, const Attributes& attributes = {}, const std::vector<Tensor>& operands = {}) {
  return [=](ModelBuilder& builder, const std::string& x) {
    std::vector inputs{x};
    for (const Tensor& operand : operands) inputs.push_back(operand ? builder.constant(operand) : "");
    return builder.node(type, inputs, attributes);
  };
}

Tensor integers(const Integers& values) { return Tensor::from(values, {std::ssize(values)}); }

Tensor mean_of(std::int64_t side) {
  return Tensor::from(std::vector(9 * side * side, 1.0F / static_cast<float>(3 * side * side)), {3, 3, side, side});
}

Body resize(float scale, const Attributes& attributes) {
  return op("Resize", attributes, {{}, Tensor::from<float>({1, 1, scale, scale}, {4})});
}

TEST(Geometry, GivesTheScaleHaloAndAlignmentOfEachKindOfLayer) {
  struct Row {
    std::string name;
    Body body;
    double scale;
    std::int64_t halo;
    std::int64_t alignment;
  };
  const Body halve = op("MaxPool", {{"kernel_shape", Integers{2, 2}}, {"strides", Integers{2, 2}}});
  const Body reflect = op("Pad", {{"mode", std::string("reflect")}}, {integers({0, 0, 2, 2, 0, 0, 2, 2})});
  const std::vector<Row> rows{
      {"element-wise", op("Relu"), 1, 0, 1},
      {"across channels", op("Softmax", {{"axis", std::int64_t{1}}}), 1, 0, 1},
      {"two convolutions", then(blur, blur), 1, 2, 1},
      {"dilated", op("Conv", {{"dilations", Integers{3, 3}}, {"pads", Integers(4, 3)}}, {mean_of(3)}), 1, 3, 1},
      {"unpadded", op("Conv", {}, {mean_of(5)}), 1, 2, 1},
      {"reflected", then(reflect, op("Conv", {}, {mean_of(5)})), 1, 2, 1},
      {"pooled", halve, 0.5, 0, 2},
      {"convolved at half size", then(then(halve, blur), enlarge), 1, 2, 2},
      {"convolved at double size", then(enlarge, then(blur, blur)), 2, 1, 1},
      {"transposed", op("ConvTranspose", {{"strides", Integers{2, 2}}, {"pads", Integers(4, 1)}}, {mean_of(4)}), 2, 1,
       1},
      {"cubic", resize(2, {{"mode", std::string("cubic")}}), 2, 2, 1},
      {"by a fraction", resize(1.5F, {{"mode", std::string("linear")}}), 1.5, 1, 2},
      {"skip", blocks, 1, 0, 4},
  };
  for (const Row& row : rows) {
    const StageDescription description = describe(make_model(any_rgb, row.body));
    EXPECT_EQ(description.inexact_reason, "") << row.name;
    for (const AxisDescription& axis : {description.horizontal, description.vertical}) {
      EXPECT_EQ(std::tuple(axis.scale, axis.halo, axis.alignment), std::tuple(row.scale, row.halo, row.alignment))
          << row.name;
    }
  }
}

std::string attention(ModelBuilder& builder, const std::string& x) {
  const std::string rows = builder.node("Reshape", {x, builder.integers({1, 3, -1})});
  const std::string columns = builder.node("Transpose", {rows}, {{"perm", Integers{0, 2, 1}}});
  const std::string shares = builder.node("Softmax", {builder.node("MatMul", {rows, columns})});
  return builder.node("Reshape", {builder.node("MatMul", {shares, rows}), builder.node("Shape", {x})});
}

std::string over_row_maximum(ModelBuilder& builder, const std::string& x) {
  return builder.node("Div", {x, builder.node("ReduceMax", {x, builder.integers({3})})});
}

std::string over_width(ModelBuilder& builder, const std::string& x) {
  const std::string width = builder.node("Shape", {x}, {{"start", std::int64_t{3}}});
  return builder.node("Div", {x, builder.cast(width, DataType::float32)});
}

std::string plus_column_number(ModelBuilder& builder, const std::string& x) {
  const auto scalar = [&](std::int64_t value) { return builder.constant(Tensor::from<std::int64_t>({value}, {})); };
  const std::string width = builder.node("Gather", {builder.node("Shape", {x}), scalar(3)});
  return builder.node("Sub",
                      {x, builder.cast(builder.node("Range", {scalar(0), width, scalar(1)}), DataType::float32)});
}

TEST(Geometry, WhatIsNotLocalIsFeatheredAndTheWarningNamesItsNode) {
  const Tensor ones = Tensor::from<float>({1, 1, 1}, {3});
  const std::vector<std::pair<std::string, Body>> rows{
      {"InstanceNormalization", op("InstanceNormalization", {}, {ones, ones})},
      {"GlobalAveragePool", toward_mean},
      {"ReduceMax", over_row_maximum},
      {"Softmax", op("Softmax", {{"axis", std::int64_t{2}}})},
      {"MatMul", attention},
      {"Resize",
       resize(2, {{"mode", std::string("linear")}, {"coordinate_transformation_mode", std::string("align_corners")}})},
      {"Pad", op("Pad", {{"mode", std::string("wrap")}}, {integers({0, 0, 1, 1, 0, 0, 1, 1})})},
      {"Slice", op("Slice", {}, {integers({-1}), integers({INT64_MIN}), integers({3}), integers({-1})})},
      {"Div", over_width},
      {"Sub", plus_column_number},
  };
  const Image source = noise({150, 140});
  for (const auto& [type, body] : rows) {
    SCOPED_TRACE(type);
    const Model model = make_model(any_rgb, then(then(blur, body), blur));
    const std::string node = std::ranges::find(model.nodes(), type, &NodeInfo::op_type)->name;
    ImagePipeline tiled({model}, on("cpu", {.tile = 64}));
    (void)tiled.run(source.view());
    EXPECT_FALSE(tiled.report().exact);
    ASSERT_EQ(tiled.report().warnings.size(), 1);
    EXPECT_NE(tiled.report().warnings[0].find(fmt::format("'{}' ({})", node, type)), std::string::npos)
        << tiled.report().warnings[0];

    ImagePipeline whole({model}, on("cpu"));
    (void)whole.run(source.view());
    EXPECT_EQ(whole.report().tiles, 1);
    EXPECT_TRUE(whole.report().exact);
  }
}

}  // namespace
}  // namespace inframe::test
