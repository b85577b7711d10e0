#include "graph/node_order.hpp"

#include <string_view>
#include <unordered_map>

#include "core/fail.hpp"

namespace inframe::graph {
namespace {

using Producers = std::unordered_map<std::string_view, std::size_t>;

Producers find_producers(std::span<const NodeInfo> nodes, const std::set<std::string>& given) {
  Producers producers;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    for (const std::string& output : nodes[index].outputs) {
      if (output.empty()) continue;
      if (given.contains(output) || !producers.emplace(output, index).second) {
        fail(ErrorCode::invalid_model, "node '{}' defines '{}', which is already defined", nodes[index].name, output);
      }
    }
  }
  return producers;
}

}  // namespace

std::vector<std::size_t> running_order(std::span<const NodeInfo> nodes, const std::set<std::string>& given,
                                       std::span<const TensorInfo> outputs) {
  const Producers producers = find_producers(nodes, given);
  for (const TensorInfo& output : outputs) {
    if (!given.contains(output.name) && !producers.contains(output.name)) {
      fail(ErrorCode::invalid_model, "the output '{}' is never defined", output.name);
    }
  }

  enum class Mark { unseen, waiting, placed };
  struct Visit {
    std::size_t node;
    std::size_t next_input = 0;
  };
  std::vector<Mark> marks(nodes.size(), Mark::unseen);
  std::vector<std::size_t> order;
  std::vector<Visit> path;
  for (std::size_t root = 0; root < nodes.size(); ++root) {
    if (marks[root] == Mark::unseen) path.push_back({root});
    while (!path.empty()) {
      const std::size_t index = path.back().node;
      const NodeInfo& node = nodes[index];
      marks[index] = Mark::waiting;
      if (path.back().next_input == node.inputs.size()) {
        marks[index] = Mark::placed;
        order.push_back(index);
        path.pop_back();
        continue;
      }
      const std::string& input = node.inputs[path.back().next_input++];
      if (input.empty() || given.contains(input)) continue;
      const auto producer = producers.find(input);
      if (producer == producers.end()) {
        fail(ErrorCode::invalid_model, "node '{}' reads '{}', which is never defined", node.name, input);
      }
      if (marks[producer->second] == Mark::waiting) {
        fail(ErrorCode::invalid_model, "the graph has a cycle through node '{}' and its input '{}'", node.name, input);
      }
      if (marks[producer->second] == Mark::unseen) path.push_back({producer->second});
    }
  }
  return order;
}

}  // namespace inframe::graph
