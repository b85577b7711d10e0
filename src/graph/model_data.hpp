#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/attributes.hpp"
#include "graph/constant.hpp"
#include "inframe/model.hpp"

namespace inframe::graph {

struct Initializer {
  TensorSpec spec;
  Constant constant;  ///< Unset for what no Tensor can hold: sparse tensors, strings and the like.
};

/// What NodeInfo leaves out of a node.
struct NodeDetails {
  Attributes attributes;
  /// The attributes that Attributes cannot hold: subgraphs, sparse tensors, lists of strings and the like.
  std::vector<std::string> opaque_attributes;
  /// Unique to the node, for a constant that its attributes alone decide.
  ConstantKey key;
};

}  // namespace inframe::graph

namespace inframe {

struct Model::Data {
  std::string name;
  std::vector<std::byte> bytes;
  std::map<std::string, ExternalData> external_data;
  std::map<std::string, std::string> metadata;
  int opset = 0;

  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::map<std::string, graph::Initializer> initializers;
  std::vector<NodeInfo> nodes;
  std::vector<graph::NodeDetails> details;  ///< One for each of `nodes`.
};

}  // namespace inframe
