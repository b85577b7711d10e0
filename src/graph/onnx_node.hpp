#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "graph/graph.hpp"
#include "graph/operators.hpp"

namespace inframe::graph {

/// An ONNX node on its way into a canonical graph, in which its inputs already are.
struct OnnxNode {
  Graph& graph;
  const Operator& op;
  int opset = 0;
  const Attributes& attributes;
  ConstantKey key;                             ///< For a constant that the attributes alone decide.
  std::vector<std::optional<ValueId>> inputs;  ///< Empty where an optional input is left out.
  std::size_t output_count = 1;
  std::size_t output = 0;  ///< The one that is asked for.

  [[nodiscard]] bool has(std::size_t index) const { return index < inputs.size() && inputs[index]; }
  /// Throws invalid_model if the input is left out.
  [[nodiscard]] ValueId input(std::size_t index) const;
  /// At least one, and none left out.
  [[nodiscard]] std::vector<ValueId> all_inputs() const;
  [[nodiscard]] Shape shape(std::size_t index) const { return graph.shape(input(index)); }
  [[nodiscard]] DataType type(std::size_t index) const { return graph.type(input(index)); }

  /// The values of one of the row's `host_inputs`. Throws unsupported if the host cannot know them.
  [[nodiscard]] Integers integers(std::size_t index) const;
  [[nodiscard]] std::vector<double> numbers(std::size_t index) const;
  /// A list that was an attribute in older opsets and is an input in newer ones; empty if it is neither.
  [[nodiscard]] Integers list(std::string_view attribute, std::size_t index) const;
};

}  // namespace inframe::graph
