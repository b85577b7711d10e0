#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "inframe/model.hpp"

namespace inframe::graph {

/// The indices of `nodes` in an order in which they can run; the given order, if it is one. `given` names the values
/// that need no node. Throws invalid_model for a cycle, and for a value that is defined twice, or is read or listed
/// in `outputs` but never defined.
[[nodiscard]] std::vector<std::size_t> running_order(std::span<const NodeInfo> nodes,
                                                     const std::set<std::string>& given,
                                                     std::span<const TensorInfo> outputs);

}  // namespace inframe::graph
