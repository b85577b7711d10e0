#pragma once

// What a run of Reshapes, Transposes and Slices comes to: strides into the tensor before them.

#include <vector>

#include "graph/rules/terms.hpp"

namespace inframe::compiler {

/// A part of an axis along which entries are evenly spaced.
struct Digit {
  std::int64_t size = 1;
  std::int64_t stride = 0;
};

struct StridedView {
  graph::ValueId base = 0;
  std::int64_t offset = 0;
  std::vector<std::vector<Digit>> axes;      ///< The digits of each, outermost first. None has a size of 1.
  std::vector<const graph::Node*> scalings;  ///< The multiplications and divisions by a number on the way.
};

/// Follows a value back as far as strides can tell where its entries come from.
[[nodiscard]] StridedView strided_view_of(const graph::Graph& graph, graph::ValueId value);

/// The view of `base` that has these digits, which must reach each of its entries once. Only the order of their strides
/// counts.
[[nodiscard]] graph::rules::Term viewed(const graph::rules::Term& base, const std::vector<std::vector<Digit>>& axes);

}  // namespace inframe::compiler
