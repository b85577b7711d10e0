#include "compiler/schedule/arena.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/packing.hpp"
#include "plan/barriers.hpp"

namespace inframe::compiler {

void lay_out_arena(Plan& plan) {
  constexpr std::size_t most_unshared_bytes = 4096;
  const bool overlaps = awaits_anything(plan);
  std::vector<Lifetime> buffers;
  std::vector<std::optional<std::size_t>> lifetime_of(plan.blocks.size());
  for (std::size_t step = 0; step < plan.dispatches.size(); ++step) {
    for (const Binding& binding : plan.dispatches[step].bindings) {
      const Block& block = plan.blocks.at(binding.block);
      if (block.space != Space::arena) continue;
      std::optional<std::size_t>& buffer = lifetime_of[binding.block];
      if (!buffer) {
        buffer = buffers.size();
        buffers.push_back({.bytes = round_up(block.bytes, block_alignment), .first_step = step});
      }
      // Sharing a few bytes would cost a barrier.
      const bool is_kept = binding.awaited || (overlaps && block.bytes <= most_unshared_bytes);
      Lifetime& lifetime = buffers[*buffer];
      if (is_kept) lifetime.first_step = 0;
      lifetime.last_step = std::max(lifetime.last_step, is_kept ? plan.dispatches.size() : step);
    }
  }

  const Packing packing = pack(buffers);
  plan.arena_bytes = packing.bytes;
  for (std::size_t block = 0; block < plan.blocks.size(); ++block) {
    if (lifetime_of[block]) plan.blocks[block].offset = packing.offsets[*lifetime_of[block]];
  }
}

}  // namespace inframe::compiler
