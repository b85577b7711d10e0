#pragma once

// Rewrites of a canonical graph that hold on any device: each leaves less work, or work in a form that kernels fuse.

#include <functional>
#include <optional>

#include "graph/graph.hpp"
#include "graph/rules/terms.hpp"

namespace inframe::compiler {

/// All of them. The result may hold a Roll, which is a lowered operator.
[[nodiscard]] graph::Graph rewrite(graph::Graph graph);

/// A graph that is being built from another, a node at a time.
struct Rewriting {
  graph::Graph& graph;
  const graph::Graph& source;
  const graph::Users& users;  ///< In the source.
  /// A value of the source, as it is in `graph`.
  std::function<graph::rules::Term(graph::ValueId)> find;
};

/// Gives what replaces a node of the source, or nothing to have it copied.
using Rule = std::function<std::optional<graph::rules::Term>(const Rewriting&, const graph::Node&)>;

/// Nodes that come to be the same are made once, and those that nothing needs are dropped.
[[nodiscard]] graph::Graph rewritten(const graph::Graph& source, const Rule& rule);

/// Replaces the last node of each Softmax, Norm, Gelu or Mish that is spelt out with that operator.
void recognize_spelt_out(graph::Graph& graph);
/// Has a layer give its channels in the pieces, or in the order, in which they are read.
[[nodiscard]] graph::Graph arrange_channels(const graph::Graph& source);
/// Pads the heads of an attention to whole packs, in the weights of the projections around it.
[[nodiscard]] graph::Graph pad_heads(const graph::Graph& source);

}  // namespace inframe::compiler
