#pragma once

#include <set>

#include "graph/graph.hpp"
#include "plan/plan.hpp"

namespace inframe::compiler {

/// Makes each cache that a WriteRows of the lowered graph changes one block with its output, and moves that dispatch to
/// just after the last one that reads the cache or makes the rows, or else, if anything is awaited, as late as it can
/// stand before the other outputs are written. Gives the caches' blocks. The plan has no arena or barriers yet.
std::set<std::size_t> write_caches_in_place(const graph::Graph& graph, Plan& plan);

/// Moves the writes that were left late up to where they need no barrier, and delay nothing by starting.
void hoist_cache_writes(Plan& plan, const std::set<std::size_t>& caches);

}  // namespace inframe::compiler
