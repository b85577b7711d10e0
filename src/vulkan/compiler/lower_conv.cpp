// Convolutions of any rank, transposed convolutions and matrix products all become one two-dimensional convolution.

#include <algorithm>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "vulkan/compiler/lanes.hpp"
#include "vulkan/compiler/lower.hpp"

namespace inframe::vulkan {
namespace {

using graph::Graph;
using graph::Integers;
using graph::ValueId;

/// A matrix product's rows are folded into a picture this wide, to fill the convolution's tiles.
constexpr std::int64_t product_width = 16;

struct Convolution {
  ValueId x;        ///< [N, C, spatial...]
  ValueId weights;  ///< [M, C / groups, taps...]
  Window window;
  std::int64_t groups = 1;
};

/// Pads an axis with zeros, or cuts it, to `size`.
ValueId fit_axis(Graph& graph, ValueId x, std::size_t axis, std::int64_t size) {
  return graph.pad(x, axis, 0, size - graph.shape(x)[axis]);
}

/// The same, for each of the equal parts of an axis.
ValueId fit_groups(Graph& graph, ValueId x, std::size_t axis, std::int64_t groups, std::int64_t size) {
  Shape shape = graph.shape(x);
  if (shape[axis] == groups * size) return x;
  Shape split = shape;
  split[axis] /= groups;
  split.insert(split.begin() + static_cast<std::ptrdiff_t>(axis), groups);
  shape[axis] = groups * size;
  return graph.reshape(fit_axis(graph, graph.reshape(x, split), axis + 1, size), shape);
}

ValueId gather(Graph& graph, ValueId x, std::size_t axis, const std::vector<std::int32_t>& table, const Shape& shape) {
  return graph.add("Gather", {x, graph.add_constant(Tensor::from(table, shape))},
                   {{"axis", static_cast<std::int64_t>(axis)}});
}

/// Weights as [group and block of outputs][tap row][tap column][block of inputs][output][input].
ValueId pack_blocks(Graph& graph, const Convolution& convolution, std::int64_t outputs, std::int64_t inputs) {
  const Shape shape = graph.shape(convolution.weights);
  const std::int64_t output_blocks = divide_up(shape[0] / convolution.groups, outputs);
  const std::int64_t input_blocks = divide_up(shape[1], inputs);
  ValueId weights = fit_groups(graph, convolution.weights, 0, convolution.groups, output_blocks * outputs);
  weights = fit_axis(graph, weights, 1, input_blocks * inputs);
  weights =
      graph.reshape(weights, {convolution.groups * output_blocks, outputs, input_blocks, inputs, shape[2], shape[3]});
  return graph.transpose(weights, {0, 4, 5, 2, 1, 3});
}

/// With few input channels, one matrix spans two neighbouring pixels: two taps of 8 channels are one tap of 16.
void pair_taps(Graph& graph, Convolution& convolution) {
  const Shape shape = graph.shape(convolution.weights);
  const std::int64_t pairs = divide_up(shape[3], 2);
  ValueId weights = fit_axis(graph, fit_axis(graph, convolution.weights, 1, pack_width), 3, 2 * pairs);
  weights = graph.transpose(graph.reshape(weights, {shape[0], pack_width, shape[2], pairs, 2}), {0, 4, 1, 2, 3});
  convolution.weights = graph.reshape(weights, {shape[0], 2 * pack_width, shape[2], pairs});
  convolution.window[1].taps = pairs;
  convolution.window[1].dilation = 2;
}

bool uses_half(const Lowering& lowering) {
  const Precision precision = lowering.node.origin.precision;
  if (precision != Precision::automatic) return precision == Precision::fp16;
  return lowering.source.type(lowering.node.output) == DataType::float16;
}

/// Chooses the core and packs the weights for it. Each group must start at a whole pack of channels.
ValueId add_core(const Lowering& lowering, Convolution convolution, bool depthwise) {
  Graph& graph = lowering.graph;
  const Shape weights = graph.shape(convolution.weights);
  const bool half = uses_half(lowering);
  const bool matrices = half && lowering.target.matrix && lowering.options.cooperative_matrices && !depthwise;
  const WindowAxis across = convolution.window[1];
  const bool paired = matrices && lowering.target.matrix->depth == 2 * pack_width && weights[1] <= pack_width &&
                      across.taps > 1 && across.dilation == 1;
  if (paired) pair_taps(graph, convolution);

  ValueId packed = 0;
  if (depthwise) {
    packed = graph.transpose(fit_axis(graph, convolution.weights, 0, round_up(weights[0], pack_width)), {1, 2, 3, 0});
  } else if (matrices) {
    convolution.weights = graph.cast(convolution.weights, DataType::float16);
    packed = pack_blocks(graph, convolution, lowering.target.matrix->columns, lowering.target.matrix->depth);
  } else {
    packed = pack_blocks(graph, convolution, pack_width, pack_width / 2);
  }

  graph::Attributes attributes = attributes_of(convolution.window);
  attributes.set("group", convolution.groups);
  attributes.set("half", std::int64_t{half});
  attributes.set("paired", std::int64_t{paired});
  attributes.set("products", weights[1] * weights[2] * weights[3]);
  const Shape result{graph.shape(convolution.x)[0], weights[0], convolution.window[0].outputs, across.outputs};
  const char* const core = matrices ? "MatrixConv" : "TiledConv";
  return graph.add_unchecked(depthwise ? "DepthwiseConv" : core, {convolution.x, packed}, attributes,
                             {DataType::float32, result});
}

ValueId convolve_plane(const Lowering& lowering, Convolution convolution) {
  Graph& graph = lowering.graph;
  const std::int64_t groups = convolution.groups;
  if (groups == 1) return add_core(lowering, convolution, false);

  const std::int64_t outputs = graph.shape(convolution.weights)[0] / groups;
  const std::int64_t inputs = graph.shape(convolution.weights)[1];
  if (inputs == 1) {
    convolution.x = repeat(graph, convolution.x, 1, outputs);
    convolution.groups = groups * outputs;
    return add_core(lowering, convolution, true);
  }
  convolution.x = fit_groups(graph, convolution.x, 1, groups, round_up(inputs, pack_width));
  convolution.weights = fit_groups(graph, convolution.weights, 0, groups, round_up(outputs, pack_width));
  return fit_groups(graph, add_core(lowering, convolution, false), 1, groups, outputs);
}

ValueId convolve(const Lowering& lowering, Convolution convolution);

/// Moves the first spatial axis out of the way: its taps become channels, and its outputs join the batch.
ValueId convolve_volume(const Lowering& lowering, Convolution convolution) {
  Graph& graph = lowering.graph;
  const WindowAxis depth = convolution.window.front();
  Shape shape = graph.shape(convolution.x);
  const std::int64_t batch = shape[0];

  std::vector<std::int32_t> table;
  for (std::int64_t tap = 0; tap < depth.taps; ++tap) {
    for (std::int64_t output = 0; output < depth.outputs; ++output) {
      table.push_back(static_cast<std::int32_t>(output * depth.stride + tap * depth.dilation));
    }
  }
  ValueId x = graph.pad(convolution.x, 2, depth.pad, depth.span(depth.outputs) - depth.pad - shape[2]);
  x = gather(graph, x, 2, table, {depth.taps, depth.outputs});
  shape[1] *= depth.taps;
  shape[2] = depth.outputs;
  Integers swap(shape.size());
  std::iota(swap.begin(), swap.end(), 0);
  std::swap(swap[1], swap[2]);
  x = graph.transpose(graph.reshape(x, shape), swap);
  shape[0] *= depth.outputs;
  shape.erase(shape.begin() + 2);
  convolution.x = graph.reshape(x, shape);

  Shape weights = graph.shape(convolution.weights);
  weights[1] *= depth.taps;
  weights.erase(weights.begin() + 2);
  convolution.weights = graph.reshape(convolution.weights, weights);
  convolution.window.erase(convolution.window.begin());

  const ValueId result = convolve(lowering, convolution);
  shape = graph.shape(result);
  shape[0] = depth.outputs;
  shape.insert(shape.begin(), batch);
  return graph.transpose(graph.reshape(result, shape), swap);
}

ValueId convolve(const Lowering& lowering, Convolution convolution) {
  Graph& graph = lowering.graph;
  if (graph.type(convolution.x) != DataType::float32) {
    fail(ErrorCode::unsupported, "it takes float32 or float16, not {}", to_string(graph.type(convolution.x)));
  }
  if (convolution.window.size() > 2) return convolve_volume(lowering, convolution);
  if (convolution.window.size() == 2) return convolve_plane(lowering, convolution);

  for (ValueId* line : {&convolution.x, &convolution.weights}) {
    const Shape shape = graph.shape(*line);
    *line = graph.reshape(*line, {shape[0], shape[1], 1, shape[2]});
  }
  convolution.window.insert(convolution.window.begin(), WindowAxis{});
  const ValueId result = convolve_plane(lowering, convolution);
  const Shape shape = graph.shape(result);
  return graph.reshape(result, {shape[0], shape[1], shape[3]});
}

/// Replaces the taps of one axis of a transposed convolution by [phase][tap]: the outputs of one phase, a stride
/// apart, are an ordinary convolution of the input.
ValueId split_phases(Graph& graph, ValueId weights, std::size_t axis, const WindowAxis& transposed) {
  const std::int64_t reach = transposed.span(1);
  const std::int64_t taps = divide_up(reach, transposed.stride);
  std::vector<std::int32_t> table;
  for (std::int64_t phase = 0; phase < transposed.stride; ++phase) {
    for (std::int64_t tap = taps - 1; tap >= 0; --tap) {
      const std::int64_t offset = phase + tap * transposed.stride;
      const bool real = offset < reach && offset % transposed.dilation == 0;
      table.push_back(static_cast<std::int32_t>(real ? offset / transposed.dilation : transposed.taps));
    }
  }
  return gather(graph, graph.pad(weights, axis, 0, 1), axis, table, {transposed.stride, taps});
}

/// From [N, groups x phases x channels, spatial...] to [N, groups x channels, spatial x phases...].
ValueId interleave_phases(Graph& graph, ValueId x, std::int64_t groups, const Integers& phases) {
  const Shape shape = graph.shape(x);
  const auto rank = static_cast<std::int64_t>(phases.size());
  const std::int64_t channels = shape[1] / element_count(phases);
  Shape split{shape[0], groups};
  split.insert(split.end(), phases.begin(), phases.end());
  split.push_back(channels / groups);
  Integers order{0, 1, 2 + rank};
  Shape result{shape[0], channels};
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    split.push_back(shape[2 + axis]);
    order.insert(order.end(), {3 + rank + axis, 2 + axis});
    result.push_back(shape[2 + axis] * phases[axis]);
  }
  return graph.reshape(graph.transpose(graph.reshape(x, split), order), result);
}

}  // namespace

ValueId lower_conv(const Lowering& lowering) {
  return convolve(lowering, {lowering.inputs[0], lowering.inputs[1], window_of(lowering.source, lowering.node),
                             lowering.node.attributes.integer("group")});
}

ValueId lower_conv_transpose(const Lowering& lowering) {
  Graph& graph = lowering.graph;
  const Window transposed = window_of(lowering.source, lowering.node);
  const std::int64_t groups = lowering.node.attributes.integer("group");
  const Integers& phases = lowering.node.attributes.integers("strides");
  const Shape shape = graph.shape(lowering.inputs[1]);

  // The weights go from [group][input][output]([phase][tap])... to [group][phase...][output][input][tap...].
  Shape grouped = shape;
  grouped[0] /= groups;
  grouped.insert(grouped.begin(), groups);
  ValueId weights = graph.reshape(lowering.inputs[1], grouped);
  Integers order{0, 2, 1};
  Shape ordinary{groups * element_count(phases) * shape[1], shape[0] / groups};
  Window window;
  Integers starts;
  for (const WindowAxis& axis : transposed) {
    const auto done = static_cast<std::int64_t>(window.size());
    const std::int64_t place = 3 + 2 * done;
    weights = split_phases(graph, weights, place, axis);
    order.insert(order.begin() + 1 + done, place);
    order.push_back(place + 1);
    const std::int64_t taps = graph.shape(weights)[place + 1];
    const std::int64_t skipped = divide_down(axis.pad, axis.stride);
    ordinary.push_back(taps);
    starts.push_back(axis.pad - skipped * axis.stride);
    window.push_back(
        {.taps = taps, .pad = taps - 1 - skipped, .outputs = divide_up(starts.back() + axis.outputs, axis.stride)});
  }
  weights = graph.reshape(graph.transpose(weights, order), ordinary);

  ValueId result =
      interleave_phases(graph, convolve(lowering, {lowering.inputs[0], weights, window, groups}), groups, phases);
  for (std::size_t axis = 0; axis < transposed.size(); ++axis) {
    result = graph.slice(result, 2 + axis, starts[axis], transposed[axis].outputs);
  }
  return result;
}

ValueId lower_matmul(const Lowering& lowering) {
  Graph& graph = lowering.graph;
  ValueId left = lowering.inputs[0];
  ValueId right = lowering.inputs[1];
  const std::int64_t depth = graph.shape(left).back();
  const std::int64_t columns = lowering.shape.back();

  // Where each matrix of the batch has a right side of its own, it is a group of the convolution.
  std::int64_t groups = 1;
  if (element_count(graph.shape(right)) != depth * columns) {
    Shape shape = lowering.shape;
    shape.back() = depth;
    left = graph.add("Expand", {left}, {{"shape", shape}});
    shape.back() = columns;
    shape[shape.size() - 2] = depth;
    right = graph.add("Expand", {right}, {{"shape", shape}});
    groups = element_count(shape) / (depth * columns);
  }
  const std::int64_t rows = element_count(lowering.shape) / (groups * columns);
  const std::int64_t height = divide_up(rows, product_width);

  left = fit_axis(graph, graph.reshape(left, {groups, rows, depth}), 1, height * product_width);
  left = graph.reshape(graph.transpose(left, {0, 2, 1}), {1, groups * depth, height, product_width});
  right = graph.transpose(graph.reshape(right, {groups, depth, columns}), {0, 2, 1});
  right = graph.reshape(right, {groups * columns, depth, 1, 1});
  ValueId result = convolve(lowering, {left, right, {{.outputs = height}, {.outputs = product_width}}, groups});
  result = graph.transpose(graph.reshape(result, {groups, columns, height * product_width}), {0, 2, 1});
  return graph.reshape(graph.slice(result, 1, 0, rows), lowering.shape);
}

}  // namespace inframe::vulkan
