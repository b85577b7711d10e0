#include "compiler/rewrite/rewrite.hpp"

#include <cmath>
#include <map>
#include <tuple>

#include "compiler/operators/moves.hpp"
#include "compiler/rewrite/pattern.hpp"
#include "graph/budget.hpp"
#include "graph/geometry/statistics.hpp"

namespace inframe::compiler {
namespace {

using graph::Graph;
using graph::Node;
using graph::Opcode;
using graph::ValueId;
using graph::rules::Term;

/// What decides a node's result.
using NodeKey = std::tuple<std::string_view, std::vector<ValueId>, std::string, Precision, bool>;

/// torch.roll is exported as the two ends of an axis, joined the other way round.
std::optional<Term> as_roll(const Rewriting& rewriting, const Node& node) {
  const Graph& source = rewriting.source;
  if (node.op != Opcode::concat || node.inputs.size() != 2) return std::nullopt;
  const auto axis = static_cast<std::size_t>(node.attributes.integer("axis"));
  const std::optional<Piece> tail = Pattern(source).piece_of(node.inputs[0]);
  const std::optional<Piece> head = Pattern(source).piece_of(node.inputs[1]);
  if (!tail || !head || tail->whole != head->whole || tail->axis != axis || head->axis != axis || head->start != 0 ||
      tail->start != head->count || source.shape(tail->whole) != source.shape(node.output)) {
    return std::nullopt;
  }
  Roll roll;
  roll.axis = axis;
  roll.start = tail->start;
  return Term(rewriting.graph,
              add_node(rewriting.graph, roll, {rewriting.find(tail->whole).id()}, source.value(node.output).spec));
}

/// A division by a power of two is exactly a multiplication, and one by 1 is nothing.
std::optional<Term> as_plainer_scaling(const Rewriting& rewriting, const Node& node) {
  const Graph& source = rewriting.source;
  if ((node.op != Opcode::div && node.op != Opcode::mul) || source.type(node.output) != DataType::float32 ||
      source.shape(node.inputs[0]) != source.shape(node.output)) {
    return std::nullopt;
  }
  const std::optional<float> by = Pattern(source).number(node.inputs[1]);
  if (by == 1.0F) return rewriting.find(node.inputs[0]);
  int exponent = 0;
  if (node.op == Opcode::mul || !by || std::frexp(*by, &exponent) != 0.5F || !std::isnormal(1 / *by))
    return std::nullopt;
  return rewriting.find(node.inputs[0]) * (1 / *by);
}

}  // namespace

Graph rewritten(const Graph& source, const Rule& rule) {
  Graph graph({.nodes = INT64_MAX, .entries = source.budget().allowance().entries});
  std::vector<std::optional<ValueId>> found(source.values().size());
  std::map<ConstantKey, ValueId> constants;
  const auto find = [&](ValueId id) {
    if (const graph::Value& value = source.value(id); !found[id]) {
      const auto [known, is_new] = constants.try_emplace(value.constant.key());
      if (is_new) known->second = graph.add_constant(value.spec, value.constant);
      found[id] = known->second;
    }
    return Term(graph, *found[id]);
  };
  std::map<NodeKey, ValueId> made;
  const auto copy = [&](const Node& node) {
    std::vector<ValueId> inputs;
    inputs.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) inputs.push_back(find(input).id());
    const TensorSpec& spec = source.value(node.output).spec;
    if (node.lowered) return graph.add_lowered(node.lowered, inputs, spec);
    const auto holds_tensor = [](const auto& entry) { return std::holds_alternative<Tensor>(entry.second); };
    if (std::ranges::any_of(node.attributes.entries(), holds_tensor)) {
      return graph.add_unchecked(node.name, inputs, node.attributes, spec);
    }
    // Only a Cast that the model itself asks for is sure to round.
    const auto [known, is_new] =
        made.try_emplace({node.name, inputs, to_string(node.attributes) + inframe::to_string(spec.shape),
                          node.origin.precision, node.op == Opcode::cast && node.origin.op_type.starts_with("Cast")});
    if (is_new) known->second = graph.add_unchecked(node.name, inputs, node.attributes, spec);
    return known->second;
  };

  for (const ValueId input : source.inputs()) found[input] = graph.add_input(source.value(input).spec);
  const graph::Users users = source.users();
  const Rewriting rewriting{graph, source, users, find};
  for (const Node& node : source.nodes()) {
    graph.set_origin(node.origin);
    const std::optional<Term> replacement = rule(rewriting, node);
    found[node.output] = replacement ? replacement->id() : copy(node);
  }
  for (const ValueId output : source.outputs()) graph.add_output(find(output).id());
  graph.remove_unused_nodes();
  return graph;
}

Graph rewrite(Graph graph) {
  graph::leave_expanding_to_broadcasts(graph);
  graph = rewritten(graph, as_roll);
  recognize_spelt_out(graph);
  return pad_heads(arrange_channels(rewritten(graph, as_plainer_scaling)));
}

}  // namespace inframe::compiler
