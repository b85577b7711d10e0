#pragma once

// Every node of a lowered graph has an Operator, which tells the later passes all that they know of it: how it reads
// its inputs, which layouts it likes and how its result may be stored. There are three kinds.
//
//   element-wise (elementwise.hpp) and moves (moves.hpp)   computed inside some kernel's loads or epilogue
//   kernel operators (kernels/*.hpp)                       each the root of a dispatch, and writes its own shader

#include <memory>
#include <optional>
#include <utility>

#include "graph/graph.hpp"

namespace inframe::compiler {

/// Kernels move tensors in packs: eight neighbouring entries of one axis, the lane axis, usually the channels. A pack
/// starts at a multiple of eight. Its lanes beyond the end of the axis hold anything at all.
inline constexpr std::int64_t pack_width = 8;

using Axis = std::optional<std::size_t>;

[[nodiscard]] inline Axis axis_if(bool kept, std::size_t axis) { return kept ? Axis(axis) : std::nullopt; }

/// A node with the shapes around it.
struct Site {
  const graph::Graph& graph;
  const graph::Node& node;

  [[nodiscard]] Shape input(std::size_t index) const { return graph.shape(node.inputs[index]); }
  [[nodiscard]] Shape result() const { return graph.shape(node.output); }
};

/// How an operator reads one input.
struct Read {
  /// Stands for "again and again". It is no true count, so that fusion is the same at any size.
  static constexpr double often = 1000;

  double times = 1;         ///< For each of the input's entries.
  bool broadcast = false;   ///< The input is small beside the result, so loading it costs nothing.
  bool by_address = false;  ///< Straight from memory, in its plain layout, as a convolution reads its weights.

  [[nodiscard]] static Read small() { return {often, true}; }
};

/// How a result of floats may be stored under fp16.
enum class Width {
  as_inputs,
  half,  ///< It is a feature map.
  full,
};

class Operator : public graph::LoweredOperator {
 public:
  enum class Kind { elementwise, move, kernel };

  [[nodiscard]] virtual Kind kind() const = 0;
  [[nodiscard]] virtual Read read(const Site& /*site*/, std::size_t /*input*/) const { return {}; }
  /// The axis of the input whose packs are the packs along axis `lane` of the result, if there is one.
  [[nodiscard]] virtual Axis axis_in_input(const Site& site, std::size_t input, std::size_t lane) const = 0;
  /// The axis along which it must store packs; none if it follows its neighbours.
  [[nodiscard]] virtual Axis packed_axis(const Site& /*site*/) const { return std::nullopt; }
  [[nodiscard]] virtual Width width() const { return Width::as_inputs; }
  /// Whether a very low entry of its input counts as absent, which is what a mask relies on.
  [[nodiscard]] virtual bool ignores_lowest(const Site& /*site*/) const { return false; }
  /// Whether it is a softmax, or may be the first step of one.
  [[nodiscard]] virtual bool starts_softmax(const Site& /*site*/) const { return false; }
  /// Whether it multiplies rows by a matrix, so that its result may be several projections side by side.
  [[nodiscard]] virtual bool is_projection() const { return false; }
  /// The most entries of its first input that its shader counts in one number.
  [[nodiscard]] virtual std::int64_t counted_entries(const Site& /*site*/) const { return 1; }
};

[[nodiscard]] inline const Operator& operator_of(const graph::Node& node) {
  return static_cast<const Operator&>(*node.lowered);
}

/// Null unless the node's operator is of that type.
template <class Type>
[[nodiscard]] const Type* as(const graph::Node& node) {
  return dynamic_cast<const Type*>(node.lowered.get());
}

[[nodiscard]] inline bool is_elementwise(const graph::Node& node) {
  return operator_of(node).kind() == Operator::Kind::elementwise;
}
[[nodiscard]] inline bool has_kernel(const graph::Node& node) {
  return operator_of(node).kind() == Operator::Kind::kernel;
}

template <class Type>
graph::ValueId add_node(graph::Graph& graph, Type op, std::vector<graph::ValueId> inputs, TensorSpec result) {
  return graph.add_lowered(std::make_shared<const Type>(std::move(op)), std::move(inputs), std::move(result));
}

}  // namespace inframe::compiler
