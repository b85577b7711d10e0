#pragma once

#include <cstddef>
#include <vector>

#include "inframe/model.hpp"

namespace inframe::graph {

/// The model's bytes with every declared size made dynamic, for a runtime that would otherwise enforce them.
/// Types and ranks stay.
[[nodiscard]] std::vector<std::byte> serialize_with_free_sizes(const Model& model);

}  // namespace inframe::graph
