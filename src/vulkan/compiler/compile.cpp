#include "vulkan/compiler/compile.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "inframe/error.hpp"
#include "vulkan/compiler/arena.hpp"
#include "vulkan/compiler/barriers.hpp"
#include "vulkan/compiler/cores.hpp"

namespace inframe::vulkan {
namespace {

using graph::Graph;
using graph::Node;

Launch write_core(const Kernel& kernel) {
  static const std::map<std::string_view, Launch (*)(const Kernel&)> cores{{"DepthwiseConv", write_depthwise_conv},
                                                                           {"MatrixConv", write_matrix_conv},
                                                                           {"Pool", write_pool},
                                                                           {"Reduce", write_reduce},
                                                                           {"TiledConv", write_tiled_conv}};
  return is_core(kernel.node) ? cores.at(kernel.node.op)(kernel) : write_map(kernel);
}

std::vector<std::string> origin_names(const Graph& graph, const std::set<std::size_t>& nodes) {
  std::vector<std::string> names;
  for (const std::size_t index : nodes) {
    const std::string& name = graph.nodes()[index].origin.name;
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

/// Appends a group's dispatch to the plan, whose last block holds the overflow flags.
void add_dispatch(Plan& plan, const Graph& graph, const Schedule& schedule, const Group& group, const Target& target,
                  const CompileOptions& options) {
  const Node& root = graph.nodes()[group.root];
  Shader shader(target);
  Access access(graph, schedule, shader);
  Loads loads(access, root.output);
  const Launch launch = write_core({graph, root, group, target, options, shader, access, loads});

  std::set<std::size_t> nodes = loads.nodes();
  nodes.insert(group.root);
  nodes.insert(group.followers.begin(), group.followers.end());
  std::vector<std::string> names = origin_names(graph, nodes);
  if (shader.checks_range()) {
    shader.address("overflow_flags", plan.blocks.size() - 1, true);
    shader.integer("overflow_index", std::ssize(plan.overflow_nodes));
    plan.overflow_nodes.push_back(fmt::format("{}", fmt::join(names, " + ")));
    plan.blocks.back().bytes += sizeof(std::uint32_t);
  }

  Dispatch dispatch = std::move(shader).finish(launch.file, launch.workgroups, launch.cooperative_matrices);
  dispatch.kernel = launch.file.substr(0, launch.file.find('.')) + (launch.variant.empty() ? "" : " " + launch.variant);
  dispatch.nodes = std::move(names);
  dispatch.operations = launch.operations;
  plan.dispatches.push_back(std::move(dispatch));
}

/// The inputs that the model declares, if it declares every size and none of their values decides a shape.
std::optional<std::vector<graph::InputBinding>> fixed_inputs(const Chain& chain) {
  if (std::ranges::count(graph::shape_inputs(chain), true) != 0) return std::nullopt;
  std::vector<graph::InputBinding> inputs;
  for (const TensorInfo& input : chain.stages.front().model.inputs()) {
    if (!input.dimensions) return std::nullopt;
    inputs.push_back({{input.type, {}}, {}});
    for (const Dimension& dimension : *input.dimensions) {
      if (!dimension.size) return std::nullopt;
      inputs.back().spec.shape.push_back(*dimension.size);
    }
  }
  return inputs;
}

}  // namespace

Plan compile(const Chain& chain, std::span<const graph::InputBinding> inputs, const Target& target,
             const CompileOptions& options) {
  const Graph graph = lower(graph::specialize(chain, inputs), target, options);
  const Schedule scheduled = schedule(graph, options);

  Plan plan{.blocks = scheduled.blocks};
  plan.blocks.push_back({.space = Space::overflow});
  for (const Group& group : scheduled.groups) add_dispatch(plan, graph, scheduled, group, target, options);
  for (const graph::ValueId output : graph.outputs()) plan.outputs.push_back(graph.value(output).spec);
  lay_out_arena(plan);
  place_barriers(plan);
  return plan;
}

std::vector<NodeRefusal> unsupported_nodes(const Model& model, const Target& target) {
  std::vector<NodeRefusal> refusals = graph::inexpressible_nodes(model);
  if (!refusals.empty()) return refusals;
  const Chain chain = Chain::of(model);
  const auto inputs = fixed_inputs(chain);
  if (!inputs) return {};
  try {
    return refusals_of_lowering(graph::specialize(chain, *inputs), target);
  } catch (const Error&) {
    return {};  // Other sizes may fit; if not, the run says why.
  }
}

}  // namespace inframe::vulkan
