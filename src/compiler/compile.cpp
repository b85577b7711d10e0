#include "compiler/compile.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include "compiler/glsl/nan_report.hpp"
#include "compiler/kernels/map.hpp"
#include "compiler/kernels/per_element.hpp"
#include "compiler/lower/lower.hpp"
#include "compiler/schedule/arena.hpp"
#include "compiler/schedule/in_place.hpp"
#include "compiler/spirv/spirv.hpp"
#include "plan/barriers.hpp"
#include "plan/random_runs.hpp"
#include "plan/strips.hpp"

namespace inframe::compiler {
namespace {

using graph::Graph;
using graph::Node;

Launch write_kernel(const Kernel& kernel) {
  const auto* op = as<KernelOperator>(kernel.node);
  return op != nullptr ? op->write(kernel) : write_map(kernel);
}

bool checks_its_input(const Node& node) { return as<PerElement>(node) != nullptr && as<PerElement>(node)->reports; }

bool reads_seed(const Node& node) { return as<PerElement>(node) != nullptr && as<PerElement>(node)->reads_seed; }

std::vector<std::string> origin_names(const Graph& graph, const std::set<std::size_t>& nodes) {
  std::vector<std::string> names;
  for (const std::size_t index : nodes) {
    const std::string& name = graph.nodes()[index].origin.name;
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

/// The models whose results these nodes check for NaN, as one name; nothing if there is none.
std::optional<std::string> checked_models(const Graph& graph, const std::set<std::size_t>& nodes) {
  std::vector<std::string> models;
  for (const std::size_t index : nodes) {
    if (is_nan_check(graph.nodes()[index])) models.push_back(graph.nodes()[index].attributes.text("model"));
  }
  if (models.empty()) return std::nullopt;
  return fmt::format("{}", fmt::join(models, "' or '"));
}

/// Between two barriers, while some of them wait.
constexpr std::int64_t overlapped_workgroups_a_multiprocessor = 32;

/// Cooperative matrices come with the Vulkan memory model, which a wait needs.
bool can_overlap(const Target& target, const CompileOptions& options) {
  return options.may_await && options.overlap && target.architecture.starts_in_order && target.matrix;
}

/// Writes each group's dispatch, for a plan whose last block is the report, with the seed before it if one is read.
struct DispatchWriter {
  const Graph& graph;
  const Schedule& schedule;
  const Target& target;
  const CompileOptions& options;
  std::set<std::size_t> published;  ///< The blocks that overlapping dispatches have written.

  struct Written {
    Dispatch dispatch;
    std::optional<std::string> checked_models;
  };

  void append(Plan& plan, const Group& group) {
    auto [dispatch, checked] = write(plan, group, 0);
    const std::size_t candidate =
        options.candidate && dispatch.candidate_count > 1 ? options.candidate(dispatch.layer) : 0;
    if (candidate != 0 && candidate < dispatch.candidate_count) {
      const LayerKey layer = dispatch.layer;
      dispatch = write(plan, group, candidate).dispatch;
      dispatch.layer = layer;
    }
    if (std::ranges::count(dispatch.bindings, plan.blocks.size() - 1, &Binding::block) != 0) {
      plan.reported_nodes.push_back(fmt::format("{}", fmt::join(dispatch.nodes, " + ")));
    }
    const Node& root = graph.nodes()[group.root];
    if (const auto* check = as<PerElement>(root); check != nullptr && check->valid_indices) {
      plan.index_ranges[plan.reported_nodes.size()] = *check->valid_indices;
    }
    if (checks_its_input(root)) plan.reported_nodes.push_back(root.origin.name);
    if (checked) plan.reported_nodes.push_back(*checked);
    plan.blocks.back().bytes = plan.reported_nodes.size() * sizeof(std::uint32_t);
    for (const Binding& binding : dispatch.bindings) {
      if (dispatch.overlaps && binding.written) published.insert(binding.block);
    }
    plan.dispatches.push_back(std::move(dispatch));
  }

  [[nodiscard]] Written write(const Plan& plan, const Group& group, std::size_t candidate) const {
    const Node& root = graph.nodes()[group.root];
    Shader shader(target);
    Awaits awaits(schedule, shader, published, can_overlap(target, options));
    Access access(graph, schedule, shader, awaits);
    Loads loads(access, root.output);
    const Launch launch = write_kernel({graph, root, group, target, options, shader, access, loads, candidate});
    std::set<std::size_t> nodes = loads.nodes();
    nodes.insert(group.root);
    nodes.insert(group.epilogue.begin(), group.epilogue.end());
    const std::optional<std::string> checked = checked_models(graph, nodes);
    if (reads_seed(root)) shader.address("seed_memory", plan.blocks.size() - 2, false);
    if (checked) shader.define({{"NAN_REPORT_OFFSET", checks_its_input(root) ? 2 : 1}});
    awaits.write();
    if (shader.checks_range() || awaits.waits() || checks_its_input(root) || checked) {
      shader.address("overflow_flags", plan.blocks.size() - 1, true);
      shader.integer("overflow_index", std::ssize(plan.reported_nodes));
      if (checks_its_input(root)) shader.integer("own_report", std::ssize(plan.reported_nodes) + 1);
    }

    Dispatch dispatch = std::move(shader).finish(launch.file, launch.workgroups, launch.cooperative_matrices);
    dispatch.kernel = launch.candidates.empty() ? launch.file : launch.candidates.at(candidate);
    dispatch.nodes = origin_names(graph, nodes);
    dispatch.operations = launch.operations;
    dispatch.overlaps = awaits.overlaps();
    dispatch.strips = launch.strips;
    dispatch.candidate_count = std::max<std::size_t>(launch.candidates.size(), 1);
    if (candidate == 0 && dispatch.candidate_count > 1) {
      dispatch.layer =
          std::hash<std::string>()(fmt::format("{}{}", fmt::join(launch.candidates, "\n"), dispatch.source));
    }
    return {std::move(dispatch), checked};
  }
};

/// Whether each input has the sizes that the model fixes for it, the batch aside.
bool at_declared_size(const Chain& chain, std::span<const InputBinding> inputs) {
  const auto is_declared = [](const TensorInfo& declared, const InputBinding& given) {
    return declared.dimensions && std::ranges::equal(*declared.dimensions | std::views::drop(1),
                                                     given.spec.shape | std::views::drop(1), {}, &Dimension::size);
  };
  return chain.stages.size() == 1 && std::ranges::equal(chain.stages.front().model.inputs(), inputs, is_declared);
}

}  // namespace

std::int64_t CompileOptions::by_size(std::int64_t choice) const {
  if (trace == nullptr) return choice;
  const std::size_t place = trace->choices.size();
  return trace->choices.emplace_back(place < trace->to_repeat.size() ? trace->to_repeat[place] : choice);
}

std::int64_t CompileOptions::divide_size(std::int64_t size, std::int64_t divisor) const {
  if (trace != nullptr) trace->divisions.push_back({size, divisor});
  return divide_up(size, divisor);
}

Plan compile(const Chain& chain, std::span<const InputBinding> inputs, const Target& target,
             const CompileOptions& options) {
  CompileOptions suited = options;
  suited.suit_size = options.suit_size && options.trace == nullptr && at_declared_size(chain, inputs);
  return compile(graph::specialize(chain, inputs), target, suited);
}

Plan compile(Graph canonical, const Target& target, const CompileOptions& options) {
  std::vector<OutputLength> lengths = canonical.lengths();
  const Graph graph = lower(std::move(canonical), target, options);
  const Schedule scheduled = schedule(graph, options);

  Plan plan{.blocks = scheduled.blocks, .push_words = target.push_words, .lengths = std::move(lengths)};
  if (std::ranges::any_of(graph.nodes(), reads_seed)) plan.blocks.push_back({Space::seed, sizeof(RunSeed)});
  plan.blocks.push_back({.space = Space::report});
  DispatchWriter writer{graph, scheduled, target, options};
  for (const Group& group : scheduled.groups) writer.append(plan, group);
  for (const graph::ValueId output : graph.outputs()) plan.outputs.push_back(graph.value(output).spec);
  const std::set<std::size_t> caches = write_caches_in_place(graph, plan);
  attach_spirv(plan.dispatches);
  fit_strips(plan, target);
  lay_out_arena(plan);
  place_barriers(plan, overlapped_workgroups_a_multiprocessor * multiprocessors_of(target));
  hoist_cache_writes(plan, caches);
  return plan;
}

}  // namespace inframe::compiler
