#pragma once

#include <vector>

#include "compiler/operators/operator.hpp"

namespace inframe::compiler {

/// By value, the axis along which it is best moved in packs. Each kernel's own axis spreads down the graph and then up
/// it, as far as packs stay whole. Where two meet, the one wins that would cost more to tear.
[[nodiscard]] std::vector<Axis> choose_lane_axes(const graph::Graph& graph);

/// The axis along which a value's packs come from the kernel before it, if they stay whole on the way.
[[nodiscard]] Axis lane_axis_from_kernel(const graph::Graph& graph, graph::ValueId value);

}  // namespace inframe::compiler
