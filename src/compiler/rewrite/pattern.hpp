#pragma once

#include <algorithm>
#include <optional>

#include "compiler/operators/piece.hpp"
#include "core/host_tensor.hpp"
#include "graph/graph.hpp"
#include "graph/operators.hpp"

namespace inframe::compiler {

/// Questions about how a canonical graph's values were made.
class Pattern {
 public:
  explicit Pattern(const graph::Graph& source) : source_(source) {}

  [[nodiscard]] const graph::Graph& source() const { return source_; }

  [[nodiscard]] const graph::Node* made_by(graph::ValueId value, graph::Opcode op) const {
    const graph::Node* node = source_.producer(value);
    return node != nullptr && node->op == op ? node : nullptr;
  }

  [[nodiscard]] bool is_constant(graph::ValueId id) const { return static_cast<bool>(source_.value(id).constant); }

  [[nodiscard]] std::optional<float> number(graph::ValueId id) const {
    const graph::Value& value = source_.value(id);
    if (!value.constant || element_count(value.spec.shape) != 1) return std::nullopt;
    return static_cast<float>(read_all<double>(value.constant.tensor()).front());
  }

  [[nodiscard]] std::optional<Piece> piece_of(graph::ValueId value) const { return compiler::piece_of(source_, value); }

  /// Whether the node is element-wise, and takes and gives only floating-point numbers.
  [[nodiscard]] bool is_arithmetic(const graph::Node& node) const {
    const auto floats = [&](graph::ValueId id) { return is_floating(source_.type(id)); };
    return node.op != graph::Opcode::lowered && node.op != graph::Opcode::expand &&
           node.op != graph::Opcode::check_nan && graph::is_elementwise(node.name) && floats(node.output) &&
           std::ranges::all_of(node.inputs, floats);
  }

  /// The axis of the channels, if the node is a MatMul by one constant matrix or a Conv by constant weights.
  [[nodiscard]] std::optional<std::size_t> channels_of_layer(const graph::Node& node) const {
    if ((node.op != graph::Opcode::conv && node.op != graph::Opcode::matmul) || !is_constant(node.inputs[1]) ||
        !is_floating(source_.type(node.output))) {
      return std::nullopt;
    }
    if (node.op == graph::Opcode::conv) return 1;
    const Shape weights = source_.shape(node.inputs[1]);
    const bool is_one_matrix = element_count({weights.begin(), weights.end() - 2}) == 1;
    return is_one_matrix ? std::optional(weights.size() - 1) : std::nullopt;
  }

  /// Whether it is a layer that multiplies the channels of each place by one matrix.
  [[nodiscard]] bool is_dense(const graph::Node& node) const {
    if (!channels_of_layer(node)) return false;
    if (node.op == graph::Opcode::matmul) return true;
    const Shape weights = source_.shape(node.inputs[1]);
    const auto all_are = [&](const char* name, std::int64_t value) {
      return std::ranges::all_of(node.attributes.integers(name), [&](std::int64_t each) { return each == value; });
    };
    return node.attributes.integer("group") == 1 && element_count({weights.begin() + 2, weights.end()}) == 1 &&
           all_are("strides", 1) && all_are("pads", 0);
  }

  /// Whether it is a layer in which each channel of a picture has a window of its own.
  [[nodiscard]] bool is_depthwise(const graph::Node& node) const {
    if (node.op != graph::Opcode::conv || !channels_of_layer(node)) return false;
    const Shape weights = source_.shape(node.inputs[1]);
    return weights.size() == 4 && weights[0] > 1 && weights[1] == 1 && node.attributes.integer("group") == weights[0];
  }

 private:
  const graph::Graph& source_;
};

}  // namespace inframe::compiler
