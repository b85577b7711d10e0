#include "vulkan/compiler/arena.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "core/arithmetic.hpp"

namespace inframe::vulkan {
namespace {

/// An arena block that some dispatch binds.
struct Tenant {
  std::size_t block = 0;
  std::size_t last_dispatch = 0;
  std::vector<std::size_t> contemporaries;  ///< The blocks whose lifetimes overlap its own.
};

/// In order of first use. The cost follows the number of overlapping pairs, which is small in a network.
std::vector<Tenant> find_tenants(const Plan& plan) {
  std::vector<std::size_t> last_use(plan.blocks.size());
  for (std::size_t step = 0; step < plan.dispatches.size(); ++step) {
    for (const Binding& binding : plan.dispatches[step].bindings) last_use.at(binding.block) = step;
  }

  std::vector<Tenant> tenants;
  std::vector<bool> seen(plan.blocks.size());
  std::vector<std::size_t> living;
  for (std::size_t step = 0; step < plan.dispatches.size(); ++step) {
    std::erase_if(living, [&](std::size_t tenant) { return tenants[tenant].last_dispatch < step; });
    for (const Binding& binding : plan.dispatches[step].bindings) {
      if (plan.blocks[binding.block].space != Space::arena || seen[binding.block]) continue;
      seen[binding.block] = true;
      Tenant newcomer{.block = binding.block, .last_dispatch = last_use[binding.block]};
      for (const std::size_t other : living) {
        newcomer.contemporaries.push_back(tenants[other].block);
        tenants[other].contemporaries.push_back(binding.block);
      }
      living.push_back(tenants.size());
      tenants.push_back(std::move(newcomer));
    }
  }
  return tenants;
}

using Range = std::pair<std::size_t, std::size_t>;

/// The start of the tightest gap between the `taken` ranges that holds `bytes`, or else their end.
std::size_t best_fit(std::vector<Range> taken, std::size_t bytes) {
  std::ranges::sort(taken);
  std::size_t best = 0;
  std::size_t best_gap = SIZE_MAX;
  std::size_t free_from = 0;
  for (const auto& [begin, end] : taken) {
    if (begin >= free_from + bytes && begin - free_from < best_gap) {
      best = free_from;
      best_gap = begin - free_from;
    }
    free_from = std::max(free_from, end);
  }
  return best_gap == SIZE_MAX ? free_from : best;
}

}  // namespace

void lay_out_arena(Plan& plan) {
  const auto padded_bytes = [&](std::size_t block) { return round_up(plan.blocks[block].bytes, block_alignment); };
  std::vector<Tenant> tenants = find_tenants(plan);
  std::ranges::stable_sort(tenants, std::greater(), [&](const Tenant& tenant) { return padded_bytes(tenant.block); });

  plan.arena_bytes = 0;
  std::vector<bool> placed(plan.blocks.size());
  for (const Tenant& tenant : tenants) {
    std::vector<Range> taken;
    for (const std::size_t other : tenant.contemporaries) {
      if (placed[other]) taken.emplace_back(plan.blocks[other].offset, plan.blocks[other].offset + padded_bytes(other));
    }
    const std::size_t offset = best_fit(std::move(taken), padded_bytes(tenant.block));
    plan.blocks[tenant.block].offset = offset;
    placed[tenant.block] = true;
    plan.arena_bytes = std::max(plan.arena_bytes, offset + padded_bytes(tenant.block));
  }
}

}  // namespace inframe::vulkan
