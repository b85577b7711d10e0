// Softmax and the normalisations.

#include "graph/rules/checks.hpp"
#include "graph/rules/rules.hpp"

namespace inframe::graph::rules {
namespace {

struct SoftmaxParts {
  ValueId shifted;  ///< The input less its maximum, so that no power overflows.
  ValueId powers;
  ValueId total;
};

SoftmaxParts softmax_parts(const OnnxNode& node) {
  Graph& graph = node.graph;
  const std::size_t rank = node.shape(0).size();
  const bool flattens = node.opset < 13;
  const std::int64_t axis = resolve_axis(node.attributes.integer("axis", flattens ? 1 : -1), rank);
  const Attributes over{{"axes", flattens ? axis_range(axis, rank) : Integers{axis}}};
  const ValueId shifted = graph.add("Sub", {node.input(0), graph.add("ReduceMax", {node.input(0)}, over)});
  const ValueId powers = graph.add("Exp", {shifted});
  return {shifted, powers, graph.add("ReduceSum", {powers}, over)};
}

void require_parameter_shape(const Shape& found, const Shape& expected) {
  if (found != expected) misfit("a parameter is {}, but must be {}", to_string(found), to_string(expected));
}

/// `x` with a mean of 0 and a variance of 1 over the axes. Squares would overflow fp16, so it works in a wider type.
ValueId standardized(const OnnxNode& node, ValueId x, const Integers& axes) {
  Graph& graph = node.graph;
  const DataType type = graph.type(x);
  require_floating(type);
  const DataType wide = type == DataType::float64 ? type : DataType::float32;
  const Attributes over{{"axes", axes}};
  x = graph.cast(x, wide);
  const ValueId centred = graph.add("Sub", {x, graph.add("ReduceMean", {x}, over)});
  const ValueId variance = graph.add("ReduceMean", {graph.add("Mul", {centred, centred})}, over);
  const ValueId epsilon = graph.scalar(node.attributes.number("epsilon", 1e-5F), wide);
  return graph.cast(graph.add("Div", {centred, graph.add("Sqrt", {graph.add("Add", {variance, epsilon})})}), type);
}

}  // namespace

ValueId resolve_softmax(const OnnxNode& node) {
  const SoftmaxParts parts = softmax_parts(node);
  return node.graph.add("Div", {parts.powers, parts.total});
}

ValueId resolve_log_softmax(const OnnxNode& node) {
  const SoftmaxParts parts = softmax_parts(node);
  return node.graph.add("Sub", {parts.shifted, node.graph.add("Log", {parts.total})});
}

ValueId resolve_instance_normalization(const OnnxNode& node) {
  return node.graph.add(node.op.name, node.all_inputs(), {{"epsilon", node.attributes.number("epsilon", 1e-5F)}});
}

std::string refuse_batch_normalization(const Attributes& attributes) {
  return attributes.integer("training_mode", 0) != 0 ? "training mode is not supported" : "";
}

ValueId resolve_batch_normalization(const OnnxNode& node) {
  Graph& graph = node.graph;
  const Shape shape = node.shape(0);
  const DataType type = node.type(0);
  require_floating(type);
  require_rank_from(shape, 1);
  Shape expected(shape.begin() + 1, shape.end());
  if (node.attributes.integer("spatial", 1) != 0) expected.resize(1, 1);

  const DataType wide = type == DataType::float64 ? type : DataType::float32;
  const auto parameter = [&](std::size_t index) {
    require_parameter_shape(node.shape(index), expected);
    return graph.cast(node.input(index), wide);
  };
  const ValueId epsilon = graph.scalar(node.attributes.number("epsilon", 1e-5F), wide);
  const ValueId deviation = graph.add("Sqrt", {graph.add("Add", {parameter(4), epsilon})});
  const ValueId factor = graph.add("Div", {parameter(1), deviation});
  const ValueId offset = graph.add("Sub", {parameter(2), graph.add("Mul", {parameter(3), factor})});
  const auto fitted = [&](ValueId values) { return along_channels(graph, graph.cast(values, type), shape.size()); };
  return graph.add("Add", {graph.add("Mul", {node.input(0), fitted(factor)}), fitted(offset)});
}

ValueId resolve_layer_normalization(const OnnxNode& node) {
  const Shape shape = node.shape(0);
  const std::int64_t axis = resolve_axis(node.attributes.integer("axis", -1), shape.size());
  require_broadcast_to(node.shape(1), shape);
  const ValueId result =
      node.graph.add("Mul", {standardized(node, node.input(0), axis_range(axis, shape.size())), node.input(1)});
  if (!node.has(2)) return result;
  require_broadcast_to(node.shape(2), shape);
  return node.graph.add("Add", {result, node.input(2)});
}

ValueId resolve_group_normalization(const OnnxNode& node) {
  Graph& graph = node.graph;
  const Shape shape = node.shape(0);
  require_rank_from(shape, 2);
  const std::int64_t groups = node.attributes.integer("num_groups", 0);
  if (groups < 1 || shape[1] % groups != 0) misfit("{} channels do not divide into {} groups", shape[1], groups);
  Shape grouped = shape;
  grouped[1] /= groups;
  grouped.insert(grouped.begin() + 1, groups);
  const ValueId x = standardized(node, graph.reshape(node.input(0), grouped), axis_range(2, grouped.size()));
  const auto parameter = [&](std::size_t index) {
    require_parameter_shape(node.shape(index), {shape[1]});
    return along_channels(graph, node.input(index), shape.size());
  };
  return graph.add("Add", {graph.add("Mul", {graph.reshape(x, shape), parameter(1)}), parameter(2)});
}

TensorSpec instance_normalization_shape(const Operands& operands) {
  require_inputs(operands, 3);
  require_one_type(operands);
  require_floating(operands.type(0));
  require_rank_from(operands.shape(0), 3);
  require_parameter_shape(operands.shape(1), {operands.shape(0)[1]});
  require_parameter_shape(operands.shape(2), {operands.shape(0)[1]});
  return operands.spec(0);
}

}  // namespace inframe::graph::rules
