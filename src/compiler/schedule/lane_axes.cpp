#include "compiler/schedule/lane_axes.hpp"

#include <ranges>

#include "compiler/operators/lanes.hpp"
#include "compiler/schedule/costs.hpp"

namespace inframe::compiler {
namespace {

/// What each axis would save. Of equals, the first to be proposed is taken.
class Savings {
 public:
  void add(Axis axis, double cost) {
    if (!axis) return;
    auto known = std::ranges::find(savings_, axis, &Saving::axis);
    if (known == savings_.end()) known = savings_.insert(known, {axis});
    known->cost += cost;
  }

  [[nodiscard]] Axis best() const {
    return savings_.empty() ? std::nullopt : std::ranges::max_element(savings_, {}, &Saving::cost)->axis;
  }

 private:
  struct Saving {
    Axis axis;
    double cost = 0;
  };

  std::vector<Saving> savings_;
};

}  // namespace

std::vector<Axis> choose_lane_axes(const graph::Graph& graph) {
  std::vector<Axis> axes(graph.values().size());
  for (const graph::Node& node : graph.nodes()) {
    Savings savings;
    for (std::size_t input = 0; input < node.inputs.size(); ++input) {
      savings.add(axis_in_output(graph, node, input, axes[node.inputs[input]]), cost_of_tearing({graph, node}, input));
    }
    const Axis own = operator_of(node).packed_axis({graph, node});
    axes[node.output] = own ? own : savings.best();
  }
  std::vector<Savings> wishes(axes.size());
  for (const graph::Node& node : std::views::reverse(graph.nodes())) {
    if (!axes[node.output]) axes[node.output] = wishes[node.output].best();
    for (std::size_t input = 0; input < node.inputs.size(); ++input) {
      wishes[node.inputs[input]].add(axis_in_input(graph, node, input, axes[node.output]),
                                     cost_of_tearing({graph, node}, input));
    }
  }
  for (graph::ValueId id = 0; id < axes.size(); ++id) {
    if (!axes[id]) axes[id] = wishes[id].best();
    if (axes[id] && graph.shape(id)[*axes[id]] == 1) axes[id].reset();
  }
  return axes;
}

Axis lane_axis_from_kernel(const graph::Graph& graph, graph::ValueId value) {
  constexpr std::size_t most_steps = 24;
  std::vector<const graph::Node*> way;
  for (const graph::Node* node = graph.producer(value); node != nullptr && way.size() < most_steps;
       node = graph.producer(node->inputs[0])) {
    if (!has_kernel(*node)) {
      way.push_back(node);
      continue;
    }
    Axis axis = operator_of(*node).packed_axis({graph, *node});
    for (const graph::Node* step : std::views::reverse(way)) axis = axis_in_output(graph, *step, 0, axis);
    return axis;
  }
  return std::nullopt;
}

}  // namespace inframe::compiler
