#pragma once

#include "graph/graph.hpp"
#include "plan/plan.hpp"

namespace inframe::compiler {

/// Makes each cache that a WriteRows of the lowered graph changes one block with its output, and moves that dispatch to
/// just after the last one that reads the cache or makes the rows, or to the end if any overlap. The plan has no arena
/// or barriers yet.
void write_caches_in_place(const graph::Graph& graph, Plan& plan);

/// Moves the writes that were left to the end up to where they need no barrier, and delay nothing by starting.
void hoist_cache_writes(Plan& plan);

}  // namespace inframe::compiler
