#include "graph/specialize.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <set>

#include "graph/error_context.hpp"
#include "graph/model_data.hpp"
#include "graph/onnx_node.hpp"
#include "graph/operators.hpp"

namespace inframe::graph {
namespace {

using Names = std::set<std::string, std::less<>>;
using Scope = std::map<std::string, ValueId, std::less<>>;

/// Null unless the node is one of ONNX's own and the table can resolve it.
const Operator* row_of(const NodeInfo& node) {
  const Operator* row = node.domain.empty() ? find_operator(node.op_type) : nullptr;
  return row != nullptr && row->onnx.resolve != nullptr ? row : nullptr;
}

bool contains(InputSet set, std::size_t index) {
  return index < std::numeric_limits<InputSet>::digits && ((set >> index) & 1U) != 0;
}

bool defines_any(const NodeInfo& node, const Names& names) {
  return std::ranges::any_of(node.outputs, [&](const std::string& output) { return names.contains(output); });
}

/// The values that the model's outputs depend on. Nodes that define none of them are ignored.
Names used_values(const Model& model) {
  Names used;
  for (const TensorInfo& output : model.outputs()) used.insert(output.name);
  for (const NodeInfo& node : std::views::reverse(model.nodes())) {
    if (!defines_any(node, used)) continue;
    for (const std::string& input : node.inputs) {
      if (!input.empty()) used.insert(input);
    }
  }
  return used;
}

/// Empty if there is no reason to refuse the node before its shapes are known.
std::string refusal(const Model::Data& model, std::size_t index, const Names& used) {
  const NodeInfo& node = model.nodes[index];
  const NodeDetails& details = model.details[index];
  const Operator* row = row_of(node);
  if (row == nullptr) {
    return node.domain.empty() ? "the operator is not supported"
                               : fmt::format("operators of the domain '{}' are not supported", node.domain);
  }
  const OnnxRules& rules = row->onnx;
  if (model.opset < rules.first_opset || model.opset > rules.last_opset) {
    return fmt::format("the operator is supported in opsets {} to {}, but the model has opset {}", rules.first_opset,
                       rules.last_opset, model.opset);
  }
  if (!details.opaque_attributes.empty()) {
    return fmt::format("the attribute '{}' is of a kind that is not supported", details.opaque_attributes.front());
  }
  for (std::size_t output = 1; output < node.outputs.size() && !rules.many_outputs; ++output) {
    if (used.contains(node.outputs[output])) {
      return fmt::format("only its first output is supported, but '{}' is used", node.outputs[output]);
    }
  }
  for (const std::string& input : node.inputs) {
    const auto initializer = model.initializers.find(input);
    if (initializer != model.initializers.end() && !initializer->second.constant) {
      return fmt::format("its input '{}' is sparse, or of a type that is not supported", input);
    }
  }
  try {
    return rules.refusal != nullptr ? rules.refusal(details.attributes) : "";
  } catch (const Error& error) {
    return error.what();
  }
}

ValueId look_up(const Scope& scope, const std::string& name) {
  const auto entry = scope.find(name);
  if (entry == scope.end()) {
    fail(ErrorCode::invalid_argument, "'{}' is neither an input of the chain nor an output of an earlier stage", name);
  }
  return entry->second;
}

void require_all_bound(const Stage& stage) {
  const Model& model = stage.model;
  if (stage.inputs.size() != model.inputs().size() || stage.outputs.size() != model.outputs().size()) {
    fail(ErrorCode::invalid_argument, "{} has {} inputs and {} outputs, but its stage names {} and {}", model.name(),
         model.inputs().size(), model.outputs().size(), stage.inputs.size(), stage.outputs.size());
  }
}

/// Appends one stage to a graph.
class StageResolver {
 public:
  StageResolver(Graph& graph, const Stage& stage, std::size_t place)
      : graph_(graph), stage_(stage), model_(stage.model.data()), place_(place), used_(used_values(stage.model)) {}

  /// Reads the stage's inputs from the chain's scope, and adds its outputs.
  void run(Scope& chain_scope) {
    for (std::size_t index = 0; index < model_.inputs.size(); ++index) {
      bind_input(model_.inputs[index], look_up(chain_scope, stage_.inputs[index]));
    }
    for (std::size_t index = 0; index < model_.nodes.size(); ++index) {
      const NodeInfo& node = model_.nodes[index];
      if (!defines_any(node, used_)) continue;
      with_context(fmt::format("node '{}' ({})", node.name, node.op_type), [&] { resolve(index); });
    }
    for (std::size_t index = 0; index < model_.outputs.size(); ++index) {
      chain_scope[stage_.outputs[index]] = value_of(model_.outputs[index].name);
    }
  }

 private:
  void bind_input(const TensorInfo& declared, ValueId value) {
    if (declared.type == DataType::other) {
      fail(ErrorCode::unsupported, "the input '{}' is not a tensor of a supported type", declared.name);
    }
    if (graph_.type(value) != declared.type) {
      fail(ErrorCode::invalid_argument, "the input '{}' must be {}, not {}", declared.name,
           inframe::to_string(declared.type), inframe::to_string(graph_.type(value)));
    }
    scope_[declared.name] = value;
  }

  ValueId value_of(const std::string& name) {
    if (const auto known = scope_.find(name); known != scope_.end()) return known->second;
    const Initializer& initializer = model_.initializers.at(name);
    if (!initializer.constant) fail(ErrorCode::unsupported, "'{}' is sparse, or of a type that is not supported", name);
    return scope_[name] = graph_.add_constant(initializer.spec, initializer.constant);
  }

  void resolve(std::size_t index) {
    if (const std::string reason = refusal(model_, index, used_); !reason.empty()) {
      throw Error(ErrorCode::unsupported, reason);
    }
    const NodeInfo& info = model_.nodes[index];
    const NodeDetails& details = model_.details[index];
    OnnxNode node{graph_, *row_of(info), model_.opset, details.attributes, details.key, {}, info.outputs.size()};
    for (const std::string& input : info.inputs) {
      node.inputs.push_back(input.empty() ? std::nullopt : std::optional(value_of(input)));
    }
    graph_.set_origin({info.name, info.op_type, place_, stage_.precision});
    for (; node.output < node.output_count; ++node.output) {
      const std::string& name = info.outputs[node.output];
      if (used_.contains(name)) scope_[name] = node.op.onnx.resolve(node);
    }
  }

  Graph& graph_;
  const Stage& stage_;
  const Model::Data& model_;
  std::size_t place_;
  Names used_;
  Scope scope_;
};

/// Adds to `wanted`, the values of a model that the host must know, all that they and the model's shapes come from.
void add_host_values(const Model& model, Names& wanted) {
  const Names used = used_values(model);
  for (const NodeInfo& node : std::views::reverse(model.nodes())) {
    const Operator* row = row_of(node);
    if (row == nullptr || !defines_any(node, used)) continue;
    const bool on_host = defines_any(node, wanted);
    for (std::size_t index = 0; index < node.inputs.size(); ++index) {
      if (node.inputs[index].empty() || contains(row->onnx.spec_inputs, index)) continue;
      if (on_host || contains(row->onnx.host_inputs, index)) wanted.insert(node.inputs[index]);
    }
  }
}

/// A copy, because a graph may outlive the caller's tensor or see it changed.
Tensor copy_host_values(const std::string& name, const InputBinding& binding) {
  if (!binding.host_values.on_host() || binding.host_values.spec() != binding.spec) {
    fail(ErrorCode::invalid_argument, "the input '{}' decides a shape, so its values must be given on the host", name);
  }
  Tensor copy(binding.spec.type, binding.spec.shape);
  std::ranges::copy(binding.host_values.bytes(), copy.bytes().begin());
  return copy;
}

}  // namespace

Graph specialize(const Chain& chain, std::span<const InputBinding> inputs) {
  if (inputs.size() != chain.inputs.size()) {
    fail(ErrorCode::invalid_argument, "the chain has {} inputs, but {} were given", chain.inputs.size(), inputs.size());
  }
  const std::vector<bool> on_host = shape_inputs(chain);
  Graph graph;
  Scope scope;
  for (const InputBinding& input : inputs) graph.add_input(input.spec);
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const std::string& name = chain.inputs[index];
    scope[name] = on_host[index] ? graph.add_constant(copy_host_values(name, inputs[index])) : graph.inputs()[index];
  }
  for (std::size_t place = 0; place < chain.stages.size(); ++place) {
    const Stage& stage = chain.stages[place];
    with_context(stage.model.name(), [&] { StageResolver(graph, stage, place).run(scope); });
  }
  for (const std::string& output : chain.outputs) graph.add_output(look_up(scope, output));
  graph.remove_unused_nodes();
  return graph;
}

std::vector<bool> shape_inputs(const Chain& chain) {
  Names chain_wanted;
  for (const Stage& stage : std::views::reverse(chain.stages)) {
    require_all_bound(stage);
    const Model& model = stage.model;
    Names wanted;
    for (std::size_t index = 0; index < stage.outputs.size(); ++index) {
      if (chain_wanted.erase(stage.outputs[index]) != 0) wanted.insert(model.outputs()[index].name);
    }
    add_host_values(model, wanted);
    for (std::size_t index = 0; index < stage.inputs.size(); ++index) {
      if (wanted.contains(model.inputs()[index].name)) chain_wanted.insert(stage.inputs[index]);
    }
  }
  std::vector<bool> decides;
  decides.reserve(chain.inputs.size());
  for (const std::string& input : chain.inputs) decides.push_back(chain_wanted.contains(input));
  return decides;
}

std::vector<NodeRefusal> inexpressible_nodes(const Model& model) {
  const Names used = used_values(model);
  std::vector<NodeRefusal> refusals;
  for (std::size_t index = 0; index < model.nodes().size(); ++index) {
    const NodeInfo& node = model.nodes()[index];
    if (!defines_any(node, used)) continue;
    std::string reason = refusal(model.data(), index, used);
    if (!reason.empty()) refusals.push_back({node.name, node.op_type, std::move(reason)});
  }
  return refusals;
}

}  // namespace inframe::graph
