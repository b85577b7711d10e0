#include "compiler/schedule/schedule.hpp"

#include <algorithm>
#include <ranges>

#include "compiler/glsl/expressions.hpp"
#include "compiler/lower/magnitudes.hpp"
#include "compiler/schedule/fusion.hpp"
#include "compiler/schedule/lane_axes.hpp"
#include "core/arithmetic.hpp"
#include "core/fail.hpp"

namespace inframe::compiler {
namespace {

using graph::Graph;
using graph::Node;
using graph::ValueId;

/// What may have been masked with numbers far beyond fp16's range, on its way to a softmax, a maximum or a ranking.
/// A mask comes from an input or a constant.
std::vector<bool> find_masked_scores(const Graph& graph) {
  std::vector<bool> scores(graph.values().size());
  for (const Node& node : std::views::reverse(graph.nodes())) {
    if (!operator_of(node).ignores_lowest({graph, node}) && (has_kernel(node) || !scores[node.output])) continue;
    for (const ValueId input : node.inputs) scores[input] = true;
  }
  std::vector<bool> masked(graph.values().size());
  for (const ValueId input : graph.inputs()) masked[input] = is_floating(graph.type(input));
  for (const Node& node : graph.nodes()) {
    if (has_kernel(node) || !scores[node.output] || !is_floating(graph.type(node.output))) continue;
    masked[node.output] = node.op == graph::Opcode::log || std::ranges::any_of(node.inputs, [&](ValueId input) {
                            return masked[input] || magnitudes_of(graph.value(input)).greatest > 65504;
                          });
  }
  // The last step before a softmax is kept wide in any case, since a mask may also be computed.
  for (const Node& node : graph.nodes()) {
    const Node* producer = graph.producer(node.inputs[0]);
    if (producer != nullptr && is_elementwise(*producer) && operator_of(node).starts_softmax({graph, node})) {
      masked[producer->output] = true;
    }
  }
  return masked;
}

/// Feature maps, the results of fp16 convolutions and what is made of them entry by entry, may be stored as fp16.
/// Statistics, coordinates and whatever else is computed beside them may not.
std::vector<bool> find_feature_maps(const Graph& graph) {
  std::vector<bool> features(graph.values().size());
  const std::vector<bool> scores = find_masked_scores(graph);
  for (const Node& node : graph.nodes()) {
    if (scores[node.output]) continue;
    if (const Width width = operator_of(node).width(); width != Width::as_inputs) {
      features[node.output] = width == Width::half;
    } else if (node.origin.precision != Precision::fp32 && graph.type(node.output) == DataType::float32) {
      features[node.output] = std::ranges::any_of(node.inputs, [&](ValueId input) {
        return features[input] && (!is_elementwise(node) || graph.shape(input) == graph.shape(node.output));
      });
    }
  }
  return features;
}

/// Shaders index with 32 bits, and some drivers compute the byte offset with no more.
[[noreturn]] void refuse_size(DataType type, const Shape& shape) {
  fail(ErrorCode::out_of_memory, "a {} {} tensor is past the GPU's limit of 4 GiB and 2^31 entries", to_string(type),
       inframe::to_string(shape));
}

/// A value that is never stored may be larger, unless a shader counts more of its entries in one number.
void require_countable(const Graph& graph, const Node& node) {
  const TensorSpec& input = graph.value(node.inputs[0]).spec;
  const TensorSpec& result = graph.value(node.output).spec;
  const auto is_long = [](std::int64_t count) { return count > limits::gpu_tensor_entries; };
  if (std::ranges::any_of(result.shape, is_long)) refuse_size(result.type, result.shape);
  if (is_long(operator_of(node).counted_entries({graph, node}))) refuse_size(input.type, input.shape);
}

void add_storage(Schedule& schedule, const Graph& graph, ValueId id, Storage storage, Block block) {
  TensorSpec padded{storage.type, graph.shape(id)};
  block.spec = padded;
  if (const Axis axis = storage.packed_axis) padded.shape[*axis] = round_up(padded.shape[*axis], pack_width);
  block.bytes = padded.byte_size();
  if (element_count(padded.shape) > limits::gpu_tensor_entries || block.bytes > limits::gpu_tensor_bytes) {
    refuse_size(padded.type, graph.shape(id));
  }
  storage.block = schedule.blocks.size();
  schedule.blocks.push_back(std::move(block));
  schedule.storage[id] = storage;
}

}  // namespace

bool is_immediate(const graph::Value& value) {
  return value.constant && value.spec.type == DataType::float32 && element_count(value.spec.shape) == 1;
}

Schedule schedule(const Graph& graph, const CompileOptions& options) {
  for (const Node& node : graph.nodes()) require_countable(graph, node);
  std::vector<Axis> lane_axes = choose_lane_axes(graph);
  Fusion fusion = fuse(graph, lane_axes, options);
  Schedule result{.groups = std::move(fusion.groups), .lane_axes = std::move(lane_axes)};
  result.storage.resize(graph.values().size());
  const auto add_plain = [&](ValueId id, Block block) {
    add_storage(result, graph, id, {graph.type(id)}, std::move(block));
  };

  for (std::size_t index = 0; index < graph.inputs().size(); ++index) {
    add_plain(graph.inputs()[index], {.space = Space::input, .index = index});
  }
  for (std::size_t index = 0; index < graph.outputs().size(); ++index) {
    const ValueId output = graph.outputs()[index];
    if (graph.producer(output) != nullptr) add_plain(output, {.space = Space::output, .index = index});
  }
  const std::vector<bool> features = find_feature_maps(graph);
  for (const Node& node : graph.nodes()) {
    for (std::size_t index = 0; index < node.inputs.size(); ++index) {
      const ValueId id = node.inputs[index];
      const graph::Value& value = graph.value(id);
      if (result.storage[id] || is_immediate(value)) continue;
      if (value.constant) {
        add_plain(id, {.space = Space::constant, .constant = value.constant});
      } else if (fusion.stored[id] &&
                 (operator_of(node).read({graph, node}, index).by_address || value.spec.type != DataType::float32)) {
        add_plain(id, {});
      } else if (fusion.stored[id]) {
        const Axis lanes = result.lane_axes[id];
        // Half or more of a pack of fp32 would be padding.
        const bool is_narrow = !features[id] && lanes && value.spec.shape[*lanes] <= pack_width / 2;
        add_storage(result, graph, id,
                    {features[id] ? DataType::float16 : DataType::float32, is_narrow ? std::nullopt : lanes}, {});
      }
    }
  }
  return result;
}

}  // namespace inframe::compiler
