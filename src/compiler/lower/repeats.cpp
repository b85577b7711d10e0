#include "compiler/lower/repeats.hpp"

#include <map>
#include <string_view>

#include "compiler/operators/elementwise.hpp"
#include "compiler/operators/moves.hpp"
#include "graph/budget.hpp"
#include "graph/operators.hpp"

namespace inframe::compiler {
namespace {

using graph::Graph;
using graph::Node;
using graph::ValueId;
using graph::rules::Term;

/// Follows one axis from values back to the constants that they are made of.
class ConstantTree {
 public:
  explicit ConstantTree(Graph& graph) : graph_(graph) {}

  /// Finds where the entries of the axis differ. False if the value is not made of constants alone.
  bool compare(ValueId value, std::size_t axis) {
    constexpr std::size_t most_visits = 64;
    if (graph_.value(value).constant) {
      tell_apart(graph_.value(value).constant.tensor(), axis);
      return true;
    }
    const Node* node = graph_.producer(value);
    if (node == nullptr || ++visits_ > most_visits || node->op == graph::Opcode::lowered) return false;
    if (node->op != graph::Opcode::reshape && !graph::is_elementwise(node->name)) return false;
    return std::ranges::all_of(node->inputs, [&](ValueId input) {
      const Axis own = axis_in(*node, input, axis);
      return own ? compare(input, *own) : node->op != graph::Opcode::reshape;
    });
  }

  /// Equal entries have the same number, and the numbers appear in order.
  [[nodiscard]] const Integers& places() const { return places_; }

  [[nodiscard]] Term only(const Term& entries, ValueId value, std::size_t axis) const {
    if (graph_.value(value).constant) return Term(graph_, value).gather(axis, entries);
    Node node = *graph_.producer(value);
    for (ValueId& input : node.inputs) {
      if (const Axis own = axis_in(node, input, axis)) input = only(entries, input, *own).id();
    }
    Shape shape = graph_.shape(value);
    shape[axis] = entries.count();
    if (node.op == graph::Opcode::reshape) node.attributes.set("shape", shape);
    return {graph_, graph_.add(node.name, node.inputs, node.attributes)};
  }

 private:
  [[nodiscard]] Axis axis_in(const Node& node, ValueId input, std::size_t axis) const {
    const Shape result = graph_.shape(node.output);
    const Shape shape = graph_.shape(input);
    if (node.op != graph::Opcode::reshape) {
      const std::size_t missing = result.size() - shape.size();
      return axis_if(axis >= missing && shape[axis - missing] > 1, axis - missing);
    }
    for (const Segment& segment : reshape_segments(result, shape)) {
      if (segment.from == std::vector{axis} && segment.to.size() == 1) return segment.to.front();
    }
    return std::nullopt;
  }

  void tell_apart(const Tensor& tensor, std::size_t axis) {
    const std::int64_t count = tensor.shape()[axis];
    const std::int64_t outer = graph::rules::count_between(tensor.shape(), 0, axis);
    const std::size_t bytes = tensor.byte_size() / (outer * count);
    const std::string_view all(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.byte_size());
    places_.resize(count);
    for (std::int64_t first = 0; first < outer * count; first += count) {
      std::map<std::pair<std::int64_t, std::string_view>, std::int64_t> seen;
      for (std::int64_t entry = 0; entry < count; ++entry) {
        places_[entry] =
            seen.try_emplace({places_[entry], all.substr((first + entry) * bytes, bytes)}, std::ssize(seen))
                .first->second;
      }
    }
  }

  Graph& graph_;
  Integers places_;
  std::size_t visits_ = 0;
};

}  // namespace

Term WithoutRepeats::repeated(const Term& made) const {
  if (made.size(axis) == 1) return made;
  Shape shape = made.shape();
  shape[axis] = std::ssize(places);
  Graph& graph = made.graph();
  const ValueId table = graph.value(made.id()).constant
                            ? made.id()
                            : add_node(graph, Materialize(), {made.id()}, {made.type(), made.shape()});
  return {graph, graph.add_unchecked("Gather", {table, graph::rules::index_table(graph, places, {shape[axis]}).id()},
                                     {{"axis", static_cast<std::int64_t>(axis)}}, {made.type(), shape})};
}

std::optional<WithoutRepeats> without_repeats(const std::vector<Term>& tensors, std::size_t axes) {
  constexpr std::int64_t fewest_entries = std::int64_t{1} << 16;
  if (tensors.empty() || axes == 0) return std::nullopt;
  const Term largest = std::ranges::max(tensors, {}, &Term::count);
  const Shape shape = largest.shape();
  WithoutRepeats found{
      static_cast<std::size_t>(std::ranges::max_element(std::span(shape).first(axes)) - std::span(shape).begin())};
  if (largest.count() < fewest_entries || shape[found.axis] == 1) return std::nullopt;

  Graph& graph = largest.graph();
  ConstantTree tree(graph);
  const auto spans = [&](const Term& tensor) { return tensor.size(found.axis) > 1; };
  if (!std::ranges::all_of(
          tensors, [&](const Term& tensor) { return !spans(tensor) || tree.compare(tensor.id(), found.axis); })) {
    return std::nullopt;
  }
  found.places = tree.places();
  Integers kept;
  for (std::int64_t entry = 0; entry < std::ssize(found.places); ++entry) {
    if (found.places[entry] == std::ssize(kept)) kept.push_back(entry);
  }
  if (2 * kept.size() > found.places.size()) return std::nullopt;
  const Term entries = graph::rules::index_table(graph, kept, {std::ssize(kept)});
  for (const Term& tensor : tensors)
    found.tensors.push_back(spans(tensor) ? tree.only(entries, tensor.id(), found.axis) : tensor);
  return found;
}

}  // namespace inframe::compiler
