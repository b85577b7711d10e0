// The index map of each move.

#include <algorithm>
#include <ranges>

#include "compiler/operators/moves.hpp"

namespace inframe::compiler {
namespace {

/// `from` and `to` are one tensor under two shapes.
IndexMap reshaped(const graph::Graph& graph, graph::ValueId from, graph::ValueId to, IndexMap map, Axis lane) {
  const std::vector<Index> at = std::exchange(map.coordinates, std::vector<Index>(graph.shape(to).size()));
  for (const Segment& segment : reshape_segments(graph.shape(from), graph.shape(to))) {
    // What channels are split into or merged from counts as channels too, and so do the sides of small blocks.
    const bool of_channels = std::ranges::count(segment.from, lane) != 0;
    const auto extent = [&](graph::ValueId value, std::size_t axis) {
      return size_of(graph, value, axis, of_channels || graph.shape(value)[axis] <= pack_width);
    };
    Index index;
    for (const std::size_t axis : segment.from) index = index * extent(from, axis) + at[axis];
    for (const std::size_t axis : segment.to | std::views::drop(1) | std::views::reverse) {
      map.coordinates[axis] = index % extent(to, axis);
      index = index / extent(to, axis);
    }
    map.coordinates[segment.to.front()] =
        index.terms.size() == 1 ? within(index, extent(to, segment.to.front())) : index;
  }
  return map;
}

Factor start_along(const Site& site, std::size_t axis, std::int64_t start, bool fixed) {
  return fixed || start == 0 ? Factor{start} : Factor{1, {{site.node.output, "start", axis, start}}};
}

IndexMap rolled(const Site& site, graph::ValueId to, IndexMap map, std::size_t axis, Parameter start, Axis lane) {
  const Factor size = size_of(site.graph, to, axis, axis == lane);
  const Index place = map.coordinates[axis] + index_of(Factor{1, {start}});
  map.coordinates[axis] = index_of({.kind = IndexAtom::Kind::rolled, .operand = place, .by = size, .bound = size});
  return map;
}

}  // namespace

IndexMap Reshape::source(const Site& site, IndexMap map, Axis lane) const {
  return reshaped(site.graph, site.node.output, site.node.inputs[0], std::move(map), lane);
}

IndexMap Reshape::destination(const Site& site, IndexMap map, Axis lane) const {
  return reshaped(site.graph, site.node.inputs[0], site.node.output, std::move(map), lane);
}

IndexMap Transpose::source(const Site& /*site*/, IndexMap map, Axis /*lane*/) const {
  const std::vector<Index> at = map.coordinates;
  for (std::size_t axis = 0; axis < at.size(); ++axis) map.coordinates[permutation[axis]] = at[axis];
  return map;
}

IndexMap Transpose::destination(const Site& /*site*/, IndexMap map, Axis /*lane*/) const {
  const std::vector<Index> at = map.coordinates;
  for (std::size_t axis = 0; axis < at.size(); ++axis) map.coordinates[axis] = at[permutation[axis]];
  return map;
}

IndexMap Slice::source(const Site& site, IndexMap map, Axis lane) const {
  for (std::size_t axis = 0; axis < starts.size(); ++axis) {
    if (starts[axis] == 0 && steps[axis] == 1) continue;
    Index& index = map.coordinates[axis];
    const Factor step{site.result()[axis] == 1 ? 0 : steps[axis]};
    index = within(index * step + index_of(start_along(site, axis, starts[axis], axis == lane)),
                   size_of(site.graph, site.node.inputs[0], axis, axis == lane));
  }
  return map;
}

IndexMap Slice::destination(const Site& site, IndexMap map, Axis lane) const {
  for (std::size_t axis = 0; axis < starts.size(); ++axis) {
    const Factor size = size_of(site.graph, site.node.output, axis, axis == lane);
    const Factor step{size.value() == 1 ? 1 : steps[axis]};
    if (step.literal == 1 && size.value() == site.input(0)[axis]) continue;
    Index place = map.coordinates[axis] + index_of(start_along(site, axis, starts[axis], axis == lane) * Factor{-1});
    if (step.literal != 1)
      place = index_of({.kind = IndexAtom::Kind::sliced, .operand = place, .by = step, .bound = size});
    map.conditions.push_back({place, size});
    map.coordinates[axis] =
        size.value() == 1 ? Index() : index_of({.kind = IndexAtom::Kind::grouped, .operand = place, .bound = size});
  }
  return map;
}

IndexMap Roll::source(const Site& site, IndexMap map, Axis lane) const {
  return rolled(site, site.node.inputs[0], std::move(map), axis, {site.node.output, "start", axis, start}, lane);
}

IndexMap Roll::destination(const Site& site, IndexMap map, Axis lane) const {
  return rolled(site, site.node.output, std::move(map), axis,
                {site.node.output, "rest", axis, site.result()[axis] - start}, lane);
}

IndexMap Pad::source(const Site& site, IndexMap map, Axis lane) const {
  using enum IndexAtom::Kind;
  const IndexAtom::Kind kind = mode == Mode::reflect ? reflected : mode == Mode::wrap ? wrapped : clamped;
  for (std::size_t axis = 0; axis < before.size(); ++axis) {
    if (site.input(0)[axis] == site.result()[axis]) continue;
    const Factor size = size_of(site.graph, site.node.inputs[0], axis, axis == lane);
    const Index place =
        map.coordinates[axis] + index_of(Factor{-1, {{site.node.output, "before", axis, before[axis]}}});
    if (mode == Mode::constant) map.conditions.push_back({place, size});
    map.coordinates[axis] = index_of({.kind = kind, .operand = place, .by = size, .bound = size});
  }
  return map;
}

IndexMap RegularGather::source(const Site& site, IndexMap map, Axis /*lane*/) const {
  const auto first = map.coordinates.begin() + static_cast<std::ptrdiff_t>(axis);
  Index index = index_of(start_along(site, axis, start, false));
  for (std::size_t own = 0; own < steps.size(); ++own) {
    index = index + map.coordinates[axis + own] * Factor{1, {{site.node.output, "step", own, steps[own]}}};
  }
  map.coordinates.insert(map.coordinates.erase(first, first + std::ssize(steps)),
                         within(index, size_of(site.graph, site.node.inputs[0], axis, false)));
  return map;
}

IndexMap Repeat::source(const Site& /*site*/, IndexMap map, Axis /*lane*/) const {
  map.coordinates[axis] = map.coordinates[axis] / Factor{times};
  return map;
}

}  // namespace inframe::compiler
