#pragma once

// Arithmetic on the results of one layer or two, which a kernel can do while it has them in registers.

#include <optional>
#include <vector>

#include "compiler/lower/lower.hpp"
#include "graph/rules/terms.hpp"

namespace inframe::compiler {

/// Nodes of the source. Nothing else reads what they make, but for the last.
struct LayerTree {
  std::vector<const graph::Node*> layers;  ///< One, or twins: both dense on one input, or depthwise with one window.
  std::vector<const graph::Node*> nodes;   ///< In the order in which they run.
};

/// The tree that ends in a value of the source, if there is one in the precision of the node that is being lowered.
[[nodiscard]] std::optional<LayerTree> layer_tree_of(const Lowering& lowering, graph::ValueId value);

/// Stands for what a node of the source makes, as its kernel holds it in that slot.
[[nodiscard]] graph::ValueId held_for(const Lowering& lowering, const graph::Node& node, std::size_t slot);
/// The tree's value, made of what a kernel holds for each of its layers.
[[nodiscard]] graph::rules::Term from_held_sums(const Lowering& lowering, const LayerTree& tree);

}  // namespace inframe::compiler
