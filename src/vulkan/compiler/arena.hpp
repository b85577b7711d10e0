#pragma once

#include "vulkan/compiler/plan.hpp"

namespace inframe::vulkan {

/// Sets the offset of each arena block and the arena's size. Blocks share memory only if their lifetimes, from the
/// first dispatch that binds them to the last, do not overlap.
void lay_out_arena(Plan& plan);

}  // namespace inframe::vulkan
