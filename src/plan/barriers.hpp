#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "plan/plan.hpp"

namespace inframe {

/// Puts a barrier before each dispatch that conflicts with one since the last barrier. The arena must be laid out.
/// One that awaits also gets a barrier if it would make more than `most_overlapped` workgroups since the last.
void place_barriers(Plan& plan, std::int64_t most_overlapped = 0);

[[nodiscard]] bool awaits_anything(const Plan& plan);

/// The barrier checker, which stands in for the validation layers: they cannot see through buffer addresses.
/// Describes the first fault: two dispatches with no barrier between them that touch the same bytes, one of them
/// writing and the other not awaiting that; a read of arena bytes that do not hold the block's contents; or an awaited
/// block whose bytes anything writes but its one overlapping dispatch. Empty if the plan is sound.
[[nodiscard]] std::optional<std::string> find_hazard(const Plan& plan);

}  // namespace inframe
