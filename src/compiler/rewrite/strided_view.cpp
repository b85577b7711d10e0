#include "compiler/rewrite/strided_view.hpp"

#include <cmath>
#include <numeric>
#include <ranges>

#include "compiler/rewrite/pattern.hpp"

namespace inframe::compiler {
namespace {

using graph::Graph;
using graph::Node;
using graph::Opcode;
using graph::ValueId;

constexpr int longest_viewed_run = 16;

StridedView whole_view(const Graph& graph, ValueId value) {
  const Shape shape = graph.shape(value);
  const Integers strides = dense_strides(shape);
  StridedView view{.base = value, .axes = std::vector<std::vector<Digit>>(shape.size())};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) view.axes[axis] = {{shape[axis], strides[axis]}};
  }
  return view;
}

// Each of these changes the view, and gives false if strides cannot tell the result.

bool reshape_view(StridedView& view, const Shape& shape) {
  std::vector<Digit> left;
  for (const Digit& digit : view.axes | std::views::join) {
    if (!left.empty() && left.back().stride == digit.size * digit.stride) {
      left.back() = {left.back().size * digit.size, digit.stride};
    } else {
      left.push_back(digit);
    }
  }
  view.axes.assign(shape.size(), {});
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    for (std::int64_t wanted = shape[axis]; wanted > 1;) {
      Digit& inner = left.back();
      const std::int64_t taken = std::min(wanted, inner.size);
      if (wanted % taken != 0 || inner.size % taken != 0) return false;
      view.axes[axis].insert(view.axes[axis].begin(), {taken, inner.stride});
      wanted /= taken;
      inner = {inner.size / taken, inner.stride * taken};
      if (inner.size == 1) left.pop_back();
    }
  }
  return true;
}

bool cut_view(StridedView& view, std::size_t axis, std::int64_t start, std::int64_t count) {
  std::vector<Digit>& digits = view.axes[axis];
  if (digits.size() != 1) return false;
  view.offset += start * digits[0].stride;
  digits[0].size = count;
  if (count == 1) digits.clear();
  return true;
}

bool take_view_through(const Graph& graph, const Node& node, StridedView& view) {
  const Pattern pattern(graph);
  if (node.op == Opcode::reshape) return reshape_view(view, graph.shape(node.output));
  if (node.op == Opcode::transpose) {
    const std::vector<std::vector<Digit>> before = std::exchange(view.axes, {});
    for (const std::int64_t axis : node.attributes.integers("perm")) view.axes.push_back(before[axis]);
    return true;
  }
  if (node.op == Opcode::slice) {
    const std::optional<Piece> piece = pattern.piece_of(node.output);
    return piece && cut_view(view, piece->axis, piece->start, piece->count);
  }
  const std::optional<float> number = pattern.number(node.inputs[1]);
  if (!number) return false;
  if (node.op == Opcode::gather) {
    const std::int64_t axis = node.attributes.integer("axis");
    const auto size = static_cast<float>(graph.shape(node.inputs[0])[axis]);
    constexpr float exact_below = 0x1p24F;
    return *number >= 0 && *number < std::min(size, exact_below) &&
           cut_view(view, axis, static_cast<std::int64_t>(*number), 1) && reshape_view(view, graph.shape(node.output));
  }
  view.scalings.push_back(&node);
  return std::isnormal(*number) && graph.shape(node.inputs[0]) == graph.shape(node.output);
}

StridedView view_within(const Graph& graph, ValueId value, int steps) {
  const Node* node = graph.producer(value);
  const auto ops = {Opcode::reshape, Opcode::transpose, Opcode::slice, Opcode::gather, Opcode::mul, Opcode::div};
  if (node == nullptr || steps == 0 || std::ranges::count(ops, node->op) == 0) return whole_view(graph, value);
  StridedView view = view_within(graph, node->inputs[0], steps - 1);
  return take_view_through(graph, *node, view) ? view : whole_view(graph, value);
}

}  // namespace

StridedView strided_view_of(const Graph& graph, ValueId value) { return view_within(graph, value, longest_viewed_run); }

graph::rules::Term viewed(const graph::rules::Term& base, const std::vector<std::vector<Digit>>& axes) {
  std::vector<Digit> digits;
  Shape shape;
  for (const std::vector<Digit>& axis : axes) {
    shape.push_back(1);
    for (const Digit& digit : axis) shape.back() *= digits.emplace_back(digit).size;
  }
  Integers in_memory(digits.size());
  std::iota(in_memory.begin(), in_memory.end(), 0);
  std::ranges::sort(in_memory, std::greater(), [&](std::int64_t digit) { return digits[digit].stride; });
  Shape sizes;
  Integers order(digits.size());
  for (const std::int64_t digit : in_memory) {
    order[digit] = std::ssize(sizes);
    sizes.push_back(digits[digit].size);
  }
  return base.reshape(sizes).transpose(order).reshape(shape);
}

}  // namespace inframe::compiler
