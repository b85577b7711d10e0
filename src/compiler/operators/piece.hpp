#pragma once

#include <optional>

#include "graph/graph.hpp"

namespace inframe::compiler {

/// A range of one axis of a value.
struct Piece {
  graph::ValueId whole = 0;
  std::size_t axis = 0;
  std::int64_t start = 0;
  std::int64_t count = 0;
};

/// What the value is a piece of, if a Slice makes it so.
[[nodiscard]] inline std::optional<Piece> piece_of(const graph::Graph& graph, graph::ValueId value) {
  const graph::Node* slice = graph.producer(value);
  if (slice == nullptr || slice->op != graph::Opcode::slice) return std::nullopt;
  const Shape whole = graph.shape(slice->inputs[0]);
  const Shape shape = graph.shape(value);
  std::optional<Piece> piece;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (slice->attributes.integers("steps")[axis] != 1 || (piece && shape[axis] != whole[axis])) return std::nullopt;
    if (shape[axis] != whole[axis])
      piece = {slice->inputs[0], axis, slice->attributes.integers("starts")[axis], shape[axis]};
  }
  return piece;
}

}  // namespace inframe::compiler
