#include "kernels/layers.hpp"

#include <cmath>

namespace inframe::test {
namespace {

constexpr Values near_one{0.5, 1.5};
constexpr Values near_zero{-0.2, 0.2};

}  // namespace

Values weights_for(std::int64_t terms) {
  const double limit = std::sqrt(3.0 / static_cast<double>(terms));
  return {-limit, limit};
}

Map input_map(Case& c, std::int64_t channels, std::int64_t multiple) {
  const auto side = [&] { return (c.side() / multiple + 1) * multiple; };
  const Map map{"", channels, side(), side()};
  return map.renamed(c.input({1, channels, map.height, map.width}));
}

Map conv(Case& c, const Map& x, std::int64_t channels, std::int64_t kernel, std::int64_t stride, bool padded) {
  const std::int64_t padding = padded ? kernel / 2 : 0;
  const auto size = [&](std::int64_t side) { return (side + 2 * padding - kernel) / stride + 1; };
  const Names inputs{x.name,
                     c.constant({channels, x.channels, kernel, kernel}, weights_for(x.channels * kernel * kernel)),
                     c.constant({channels}, {0, 0.2})};
  return {c.node("Conv", inputs, {{"pads", Integers(4, padding)}, {"strides", Integers(2, stride)}}), channels,
          size(x.height), size(x.width)};
}

Map depthwise(Case& c, const Map& x) {
  const Names inputs{x.name, c.constant({x.channels, 1, 3, 3}, weights_for(9)), c.constant({x.channels}, near_zero)};
  return x.renamed(c.node("Conv", inputs, {{"pads", Integers(4, 1)}, {"group", x.channels}}));
}

Map transposed_conv(Case& c, const Map& x, std::int64_t channels) {
  const Names inputs{x.name, c.constant({x.channels, channels, 4, 4}, weights_for(x.channels * 4)),
                     c.constant({channels}, near_zero)};
  return {c.node("ConvTranspose", inputs, {{"pads", Integers(4, 1)}, {"strides", Integers(2, 2)}}), channels,
          x.height * 2, x.width * 2};
}

Map activate(Case& c, const Map& x, const std::string& kind) {
  if (kind == "PRelu") return x.renamed(c.node(kind, {x.name, c.constant({x.channels, 1, 1}, {0.1, 0.5})}));
  if (kind == "Clip") return x.renamed(c.node(kind, {x.name, c.scalar(-0.5), c.scalar(0.9)}));
  if (kind == "SiLU") return combine(c, "Mul", x, activate(c, x, "Sigmoid"));
  return x.renamed(c.node(kind, {x.name}));
}

Map activate(Case& c, const Map& x) {
  return activate(c, x, c.one_of({"Relu", "LeakyRelu", "PRelu", "Clip", "Tanh", "HardSwish", "Gelu", "SiLU"}));
}

Map combine(Case& c, const std::string& op_type, const Map& a, const Map& b) {
  return a.renamed(c.node(op_type, {a.name, b.name}));
}

Map concat(Case& c, const Map& a, const Map& b) {
  return {c.node("Concat", {a.name, b.name}, {{"axis", 1}}), a.channels + b.channels, a.height, a.width};
}

Map pad(Case& c, const Map& x, const std::string& mode, std::int64_t amount) {
  const std::string pads = c.integers({0, 0, amount, amount, 0, 0, amount, amount});
  return {c.node("Pad", {x.name, pads}, {{"mode", mode}}), x.channels, x.height + 2 * amount, x.width + 2 * amount};
}

Map pool(Case& c, const Map& x, const std::string& op_type) {
  return {c.node(op_type, {x.name}, {{"kernel_shape", Integers{2, 2}}, {"strides", Integers{2, 2}}}), x.channels,
          x.height / 2, x.width / 2};
}

Map upsample(Case& c, const Map& x, const std::string& mode, std::int64_t factor) {
  const auto scale = static_cast<float>(factor);
  return {c.node("Resize", {x.name, "", c.floats({1, 1, scale, scale})}, {{"mode", mode}}), x.channels,
          x.height * factor, x.width * factor};
}

Map pixel_shuffle(Case& c, const Map& x, const std::string& mode, std::int64_t block) {
  return {c.node("DepthToSpace", {x.name}, {{"blocksize", block}, {"mode", mode}}), x.channels / (block * block),
          x.height * block, x.width * block};
}

Map instance_norm(Case& c, const Map& x) {
  const Shape each{x.channels};
  return x.renamed(c.node("InstanceNormalization", {x.name, c.constant(each, near_one), c.constant(each, near_zero)}));
}

Map batch_norm(Case& c, const Map& x) {
  const Shape each{x.channels};
  return x.renamed(c.node("BatchNormalization", {x.name, c.constant(each, near_one), c.constant(each, near_zero),
                                                 c.constant(each, near_zero), c.constant(each, near_one)}));
}

Map squeeze_and_excite(Case& c, const Map& x) {
  const Map means{c.node("GlobalAveragePool", {x.name}), x.channels, 1, 1};
  return combine(c, "Mul", x, activate(c, conv(c, means, x.channels, 1), "Sigmoid"));
}

}  // namespace inframe::test
