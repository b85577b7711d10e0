#include "compiler/schedule/fusion.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/glsl/expressions.hpp"
#include "compiler/glsl/nan_report.hpp"
#include "compiler/kernels/conv.hpp"
#include "compiler/kernels/pool.hpp"
#include "compiler/kernels/reduce.hpp"
#include "compiler/kernels/write_rows.hpp"
#include "compiler/operators/elementwise.hpp"
#include "compiler/operators/moves.hpp"
#include "compiler/schedule/costs.hpp"

namespace inframe::compiler {
namespace {

using graph::Graph;
using graph::Node;
using graph::ValueId;

/// These keep shaders short enough to compile quickly.
constexpr std::size_t longest_epilogue = 32;
constexpr double most_inlined_nodes = 40;
/// Loads in flight take registers. A kernel that reads entries more than once has room for those of one tensor.
constexpr double most_sources = 16;

struct Facts {
  std::vector<std::size_t> users;
  bool is_output = false;
  bool needs_memory = false;
  bool is_held = false;              ///< It is made of what a kernel holds.
  double reads = 0;                  ///< How often its users read each entry.
  std::optional<std::size_t> group;  ///< The one that computes it, if it is not left to loads.
  std::ptrdiff_t ready = -1;         ///< The last group that it depends on.
  /// Values with the same index space have the same coordinates in their group's epilogue. A move starts a new one.
  ValueId index_space = 0;
  LoadCost cost;
};

/// Small layers leave most of the device idle, so those at the same depth are put together, with no barrier between
/// them. That keeps more tensors alive, so large ones stay in the model's order.
std::vector<std::size_t> placing_order(const Graph& graph, const CompileOptions& options) {
  constexpr std::int64_t most_entries = std::int64_t{1} << 22;
  const std::vector<Node>& nodes = graph.nodes();
  std::vector<std::size_t> order(nodes.size());
  std::iota(order.begin(), order.end(), 0);
  const auto is_large = [&](const Node& node) {
    return as<Unfolded>(node) != nullptr || (has_kernel(node) && as<WriteRows>(node) == nullptr &&
                                             element_count(graph.shape(node.output)) > most_entries);
  };
  if (!options.suit_size || std::ranges::any_of(nodes, is_large)) return order;
  std::vector<std::size_t> depths(graph.values().size());
  for (const Node& node : nodes) {
    for (const ValueId input : node.inputs) depths[node.output] = std::max(depths[node.output], depths[input]);
    if (has_kernel(node)) ++depths[node.output];
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return depths[nodes[index].output]; });
  return order;
}

class Fuser {
 public:
  Fuser(const Graph& graph, const std::vector<Axis>& lane_axes, const CompileOptions& options)
      : graph_(graph), lane_axes_(lane_axes), options_(options), facts_(graph.values().size()) {}

  Fusion run() {
    count_uses();
    for (const std::size_t index : placing_order(graph_, options_)) place(index);
    Fusion fusion{std::move(groups_), {}};
    for (const Facts& value : facts_) {
      const bool read_elsewhere = std::ranges::any_of(
          value.users, [&](std::size_t user) { return facts_[graph_.nodes()[user].output].group != value.group; });
      fusion.stored.push_back(value.group && (value.is_output || read_elsewhere));
    }
    return fusion;
  }

 private:
  [[nodiscard]] Read read_of(const Node& node, std::size_t input) const {
    return operator_of(node).read({graph_, node}, input);
  }

  void count_uses() {
    for (const ValueId output : graph_.outputs()) facts_[output].is_output = true;
    for (std::size_t index = 0; index < graph_.nodes().size(); ++index) {
      const Node& node = graph_.nodes()[index];
      facts_[node.output].needs_memory = as<Materialize>(node) != nullptr;
      for (std::size_t input = 0; input < node.inputs.size(); ++input) {
        Facts& value = facts_[node.inputs[input]];
        value.users.push_back(index);
        value.reads += read_of(node, input).times;
        value.needs_memory = value.needs_memory || read_of(node, input).by_address;
      }
    }
  }

  void place(std::size_t index) {
    const Node& node = graph_.nodes()[index];
    Facts& result = facts_[node.output];
    const Facts& last =
        facts_[*std::ranges::max_element(node.inputs, {}, [&](ValueId id) { return facts_[id].ready; })];
    result.is_held =
        as<Held>(node) != nullptr ||
        (!has_kernel(node) && std::ranges::any_of(node.inputs, [&](ValueId id) { return facts_[id].is_held; }));
    if (result.is_held) {
      result.ready = last.ready;
      return;
    }
    if (has_kernel(node) ? can_pool_in_epilogue(node, last) || can_reduce_in_epilogue(node, last)
                         : fits_epilogue(node, last)) {
      if (as<Pool>(node) != nullptr) groups_[*last.group].pool = index;
      if (as<Reduce>(node) != nullptr) groups_[*last.group].moments = index;
      groups_[*last.group].epilogue.push_back(index);
      result.group = last.group;
      result.ready = last.ready;
      result.index_space = is_elementwise(node) ? last.index_space : node.output;
      return;
    }
    const LoadCost cost = cost_in_a_load(node);
    if (!has_kernel(node) && can_leave_to_loads(node.output, cost)) {
      result.ready = last.ready;
      result.cost = cost;
      return;
    }
    result.group = groups_.size();
    result.ready = std::ssize(groups_);
    result.index_space = node.output;
    groups_.push_back({.root = index});
  }

  /// A check for NaN counts neither here nor in a load's cost, so that it causes no dispatch.
  [[nodiscard]] bool is_full(const Group& group) const {
    const auto counts = [&](std::size_t index) { return !is_nan_check(graph_.nodes()[index]); };
    return std::cmp_greater_equal(std::ranges::count_if(group.epilogue, counts), longest_epilogue);
  }

  /// Whether the node can be computed in the store of `last`, the input that is ready last.
  [[nodiscard]] bool fits_epilogue(const Node& node, const Facts& last) const {
    if (!options_.fuse_stores || !last.group || (is_full(groups_[*last.group]) && !is_nan_check(node))) return false;
    if (!is_elementwise(node)) {
      return as<InvertibleMove>(node) != nullptr && !last.is_output && !last.needs_memory &&
             (last.users.size() == 1 || takes_a_moment(node) || is_fused_projection(last));
    }
    return std::ranges::all_of(node.inputs, [&](ValueId id) {
      const Facts& input = facts_[id];
      return input.ready < last.ready || (input.group == last.group && input.index_space == last.index_space &&
                                          graph_.shape(id) == graph_.shape(node.output));
    });
  }

  /// Whether the node is a plain 2x2 pooling of what a convolution on cooperative matrices stores.
  [[nodiscard]] bool can_pool_in_epilogue(const Node& node, const Facts& input) const {
    if (!options_.fuse_stores || as<Pool>(node) == nullptr || !input.group || groups_[*input.group].pool) return false;
    const Node& root = graph_.nodes()[groups_[*input.group].root];
    const Shape shape = graph_.shape(node.inputs[0]);
    const Window& window = as<Pool>(node)->window;
    const auto halves = [&](std::size_t axis) {
      const WindowAxis& along = window[axis];
      return along.taps == 2 && along.stride == 2 && along.dilation == 1 && along.pad == 0 &&
             along.outputs == shape[2 + axis] / 2;
    };
    const auto* conv = as<MatrixConv>(root);
    return conv != nullptr && element_count(conv->spreads) == 1 && input.index_space == root.output && halves(0) &&
           halves(1);
  }

  /// Whether the node takes the moments of what a convolution stores, in the blocks that it can.
  [[nodiscard]] bool can_reduce_in_epilogue(const Node& node, const Facts& input) const {
    const auto* reduce = as<Reduce>(node);
    if (reduce == nullptr || reduce->block.empty() || !input.group || groups_[*input.group].moments) return false;
    const Node& root = graph_.nodes()[groups_[*input.group].root];
    const auto* conv = as<MatrixConv>(root);
    return conv != nullptr && conv->moment_block == reduce->block && input.index_space == root.output;
  }

  /// The slices that take a normalisation's moments apart, with all that follows them, are too small for a dispatch.
  [[nodiscard]] bool takes_a_moment(const Node& node) const {
    const Node* producer = graph_.producer(node.inputs[0]);
    return as<Slice>(node) != nullptr && producer != nullptr && as<Reduce>(*producer) != nullptr;
  }

  /// Whether a matrix product is only read in slices, each of which may go its own way through the store.
  [[nodiscard]] bool is_fused_projection(const Facts& value) const {
    const std::vector<Node>& nodes = graph_.nodes();
    const auto is_slice = [&](std::size_t user) {
      return as<Slice>(nodes[user]) != nullptr &&
             axis_in_output(graph_, nodes[user], 0, lane_axes_[nodes[user].inputs[0]]);
    };
    return operator_of(nodes[groups_[*value.group].root]).is_projection() && std::ranges::all_of(value.users, is_slice);
  }

  /// Whether a load of `later` computes `value` on its way, as that of an activation's factor does with its input.
  [[nodiscard]] bool is_step_toward(ValueId value, ValueId later) const {
    const Node* node = graph_.producer(later);
    if (later <= value || node == nullptr || !is_elementwise(*node) || facts_[later].group || facts_[later].is_held)
      return false;
    return std::ranges::any_of(node->inputs,
                               [&](ValueId input) { return input == value || is_step_toward(value, input); });
  }

  [[nodiscard]] LoadCost cost_in_a_load(const Node& node) const {
    if (is_nan_check(node)) return facts_[node.inputs[0]].cost;
    if (as<MappedMove>(node) != nullptr) return cost_of_moves(node.output);
    LoadCost cost{.nodes = 1, .sources = 0};
    for (std::size_t index = 0; index < node.inputs.size(); ++index) {
      const LoadCost& input = facts_[node.inputs[index]].cost;
      cost.nodes += input.nodes;
      // A driver computes it once, though the shader's text has it twice.
      const auto includes = [&](ValueId other) { return is_step_toward(node.inputs[index], other); };
      if (is_elementwise(node) && std::ranges::any_of(node.inputs, includes)) continue;
      const double sources = read_of(node, index).broadcast ? 0 : input.sources;
      const bool alternatives = as<Concat>(node) != nullptr;
      cost.indexing += input.indexing;
      cost.work = alternatives ? std::max(cost.work, input.work) : cost.work + input.work;
      cost.sources = alternatives ? std::max(cost.sources, sources) : cost.sources + sources;
    }
    const auto* move = as<Move>(node);
    const auto taps = static_cast<double>(move != nullptr ? move->weighed_entries({graph_, node}) : 1);
    if (taps > 0) {
      cost.work = (cost.work + 1) * taps;
      cost.sources *= taps;
    }
    return cost;
  }

  /// A run of moves costs what its index map does, which a pack's lanes share.
  [[nodiscard]] LoadCost cost_of_moves(ValueId value) const {
    const Axis lane = lane_axes_[value];
    const MoveRun run =
        moves_before(graph_, value, lane, false, [&](ValueId id) { return facts_[id].group.has_value(); });
    LoadCost cost = facts_[run.end].cost;
    cost.nodes += static_cast<double>(run.nodes.size());
    cost.indexing += cost_of(run.map) / (run.lane ? pack_width : 1);
    return cost;
  }

  /// Sizes count only where the model fixes them, so that other sizes get the same shaders.
  [[nodiscard]] bool can_leave_to_loads(ValueId id, const LoadCost& cost) const {
    const Facts& value = facts_[id];
    if (!options_.fuse_loads || value.is_output || value.needs_memory) return false;
    if (cost.nodes > most_inlined_nodes || cost.sources > (value.reads > 1 ? 1 : most_sources)) return false;
    const auto entries = static_cast<double>(element_count(graph_.shape(id)));
    const bool is_counted = options_.suit_size && value.reads < Read::often;
    return is_cheaper_in_loads(cost, value.reads, is_counted ? dispatch_cost / entries : 0);
  }

  const Graph& graph_;
  const std::vector<Axis>& lane_axes_;
  const CompileOptions& options_;
  std::vector<Facts> facts_;
  std::vector<Group> groups_;
};

}  // namespace

Fusion fuse(const Graph& graph, const std::vector<Axis>& lane_axes, const CompileOptions& options) {
  return Fuser(graph, lane_axes, options).run();
}

}  // namespace inframe::compiler
