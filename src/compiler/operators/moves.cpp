#include "compiler/operators/moves.hpp"

#include <algorithm>

#include "compiler/operators/elementwise.hpp"

namespace inframe::compiler {
namespace {

Pad::Mode pad_mode(const std::string& name) {
  using enum Pad::Mode;
  return name == "constant" ? constant : name == "reflect" ? reflect : name == "wrap" ? wrap : edge;
}

Axis axis_before_gather(std::size_t axis, std::size_t index_rank, std::size_t lane) {
  return lane < axis ? lane : axis_if(lane >= axis + index_rank, lane + 1 - index_rank);
}

}  // namespace

Axis Reshape::axis_in_input(const Site& site, std::size_t /*input*/, std::size_t lane) const {
  const Shape result = site.result();
  const Shape source = site.input(0);
  for (const Segment& segment : reshape_segments(result, source)) {
    if (segment.from.back() != lane) continue;
    const std::int64_t size = source[segment.to.back()];
    return axis_if(size == result[lane] || (size % pack_width == 0 && result[lane] % pack_width == 0),
                   segment.to.back());
  }
  return std::nullopt;
}

Axis Transpose::axis_in_input(const Site& /*site*/, std::size_t /*input*/, std::size_t lane) const {
  return permutation[lane];
}

Axis Slice::axis_in_input(const Site& /*site*/, std::size_t /*input*/, std::size_t lane) const {
  return axis_if(steps[lane] == 1 && starts[lane] % pack_width == 0, lane);
}

Axis Roll::axis_in_input(const Site& site, std::size_t /*input*/, std::size_t lane) const {
  return axis_if(axis != lane || (start % pack_width == 0 && site.result()[axis] % pack_width == 0), lane);
}

Axis Pad::axis_in_input(const Site& site, std::size_t input, std::size_t lane) const {
  return axis_if(input == 0 && site.input(0)[lane] == site.result()[lane], lane);
}

Axis Concat::axis_in_input(const Site& site, std::size_t /*input*/, std::size_t lane) const {
  const auto is_whole_packs = [&](graph::ValueId part) { return site.graph.shape(part)[lane] % pack_width == 0; };
  return axis_if(axis != lane || std::all_of(site.node.inputs.begin(), site.node.inputs.end() - 1, is_whole_packs),
                 lane);
}

Axis Gather::axis_in_input(const Site& site, std::size_t input, std::size_t lane) const {
  return input == 0 ? axis_before_gather(axis, site.input(1).size(), lane) : std::nullopt;
}

Axis RegularGather::axis_in_input(const Site& /*site*/, std::size_t /*input*/, std::size_t lane) const {
  return axis_before_gather(axis, steps.size(), lane);
}

Axis Repeat::axis_in_input(const Site& /*site*/, std::size_t /*input*/, std::size_t lane) const {
  return axis_if(axis != lane, lane);
}

// A reduction skips entries. Two linear ones take four loads, which cost less than a tensor between them.
Read Resample::read(const Site& site, std::size_t input) const {
  if (input != 0) return Read::small();
  const graph::Node* before = site.graph.producer(site.node.inputs[0]);
  const Resample* first = before != nullptr ? as<Resample>(*before) : nullptr;
  const bool joins = first != nullptr && first->taps * taps <= 4;
  return {joins || site.result()[axis] * taps <= site.input(0)[axis] ? 1 : static_cast<double>(taps)};
}

std::int64_t GridSample::weighed_entries(const Site& site) const {
  return element_count(Shape(site.input(1).back(), taps));
}

Axis Resample::axis_in_input(const Site& /*site*/, std::size_t input, std::size_t lane) const {
  return axis_if(input == 0 && axis != lane, lane);
}

std::shared_ptr<const Operator> operator_for(const graph::Node& canonical) {
  const graph::Attributes& attributes = canonical.attributes;
  const auto along_axis = [&](auto op) {
    op->axis = static_cast<std::size_t>(attributes.integer("axis"));
    return op;
  };
  switch (canonical.op) {
    case graph::Opcode::reshape: return std::make_shared<Reshape>();
    case graph::Opcode::concat: return along_axis(std::make_shared<Concat>());
    case graph::Opcode::gather: return along_axis(std::make_shared<Gather>());
    case graph::Opcode::transpose: {
      const auto transpose = std::make_shared<Transpose>();
      transpose->permutation = attributes.integers("perm");
      return transpose;
    }
    case graph::Opcode::slice: {
      const auto slice = std::make_shared<Slice>();
      slice->starts = attributes.integers("starts");
      slice->steps = attributes.integers("steps");
      return slice;
    }
    case graph::Opcode::pad: {
      const auto pad = std::make_shared<Pad>();
      pad->mode = pad_mode(attributes.text("mode"));
      pad->before = attributes.integers("pads");
      pad->before.resize(pad->before.size() / 2);
      return pad;
    }
    default: return std::make_shared<Elementwise>(canonical.name);
  }
}

std::vector<Segment> reshape_segments(const Shape& from, const Shape& to) {
  std::vector<Segment> segments;
  std::size_t to_axis = 0;
  std::int64_t from_count = 1;
  std::int64_t to_count = 1;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1) continue;
    if (from_count == to_count) segments.emplace_back();
    segments.back().from.push_back(axis);
    for (from_count *= from[axis]; to_count < from_count; to_count *= to[to_axis++]) {
      if (to[to_axis] != 1) segments.back().to.push_back(to_axis);
    }
  }
  return segments;
}

}  // namespace inframe::compiler
