#pragma once

#include "plan/plan.hpp"

namespace inframe::compiler {

/// Sets the offset of each arena block and the arena's size. Blocks share memory only if their lifetimes, from the
/// first dispatch that binds them to the last, do not overlap. An awaited block lives for the whole run.
void lay_out_arena(Plan& plan);

}  // namespace inframe::compiler
