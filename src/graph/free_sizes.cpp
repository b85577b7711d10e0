#include "graph/free_sizes.hpp"

#include <onnx/onnx_pb.h>

#include <set>

#include "core/fail.hpp"

namespace inframe::graph {
namespace {

void free_sizes(onnx::ValueInfoProto& value) {
  if (!value.type().tensor_type().has_shape()) return;
  for (auto& axis : *value.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim()) axis.clear_value();
}

void free_sizes(onnx::GraphProto& graph) {
  std::set<std::string_view> weights;
  for (const onnx::TensorProto& initializer : graph.initializer()) weights.insert(initializer.name());
  for (onnx::ValueInfoProto& input : *graph.mutable_input()) {
    if (!weights.contains(input.name())) free_sizes(input);
  }
  for (onnx::ValueInfoProto& output : *graph.mutable_output()) free_sizes(output);
  graph.clear_value_info();
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) free_sizes(*attribute.mutable_g());
    }
  }
}

}  // namespace

std::vector<std::byte> serialize_with_free_sizes(const Model& model) {
  onnx::ModelProto proto;
  if (!proto.ParseFromArray(model.bytes().data(), static_cast<int>(model.bytes().size()))) {
    fail(ErrorCode::invalid_model, "{} has changed since it was loaded", model.name());
  }
  free_sizes(*proto.mutable_graph());
  std::vector<std::byte> bytes(proto.ByteSizeLong());
  if (!proto.SerializeToArray(bytes.data(), static_cast<int>(bytes.size()))) {
    fail(ErrorCode::internal, "could not serialise {}", model.name());
  }
  return bytes;
}

}  // namespace inframe::graph
