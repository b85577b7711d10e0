#include "plan/barriers.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "core/text.hpp"

namespace inframe {
namespace {

/// A set of the memory that kernels can write: ranges of the arena, and whole outputs.
/// The report is left out, because kernels only store there, and each in words of its own.
class MemorySet {
 public:
  [[nodiscard]] bool touches(const Block& block) const {
    if (block.space == Space::output) return outputs_.contains(block.index);
    if (block.space != Space::arena || block.bytes == 0) return false;
    const auto next = begin_by_end_.upper_bound(block.offset);
    return next != begin_by_end_.end() && next->second < block.offset + block.bytes;
  }

  void add(const Block& block) {
    if (block.space == Space::output) outputs_.insert(block.index);
    if (block.space != Space::arena || block.bytes == 0) return;
    std::size_t begin = block.offset;
    std::size_t end = block.offset + block.bytes;
    for (auto range = begin_by_end_.lower_bound(begin); range != begin_by_end_.end() && range->second <= end;) {
      begin = std::min(begin, range->second);
      end = std::max(end, range->first);
      range = begin_by_end_.erase(range);
    }
    begin_by_end_.emplace(end, begin);
  }

 private:
  std::map<std::size_t, std::size_t> begin_by_end_;  // Disjoint ranges.
  std::set<std::size_t> outputs_;
};

// The checker shares no code with place_barriers, so that one mistake cannot blind both.

bool share_bytes(const Block& one, const Block& other) {
  if (one.space != other.space || one.bytes == 0 || other.bytes == 0) return false;
  if (one.space == Space::output) return one.index == other.index;
  return one.space == Space::arena && one.offset < other.offset + other.bytes && other.offset < one.offset + one.bytes;
}

std::string describe(const Plan& plan, std::size_t step, const Binding& binding) {
  return formatted("dispatch {} ({}) {} block {}", step, plan.dispatches[step].kernel,
                   binding.written ? "writes" : "reads", binding.block);
}

std::optional<std::string> find_race(const Plan& plan) {
  struct Access {
    std::size_t step;
    Binding binding;
  };
  std::vector<Access> unordered;
  for (std::size_t step = 0; step < plan.dispatches.size(); ++step) {
    if (plan.dispatches[step].barrier_before) unordered.clear();
    for (const Binding& binding : plan.dispatches[step].bindings) {
      for (const Access& earlier : unordered) {
        const bool in_place = earlier.step == step && earlier.binding.block == binding.block;
        if (in_place || binding.awaited || !(binding.written || earlier.binding.written)) continue;
        if (share_bytes(plan.blocks[binding.block], plan.blocks[earlier.binding.block])) {
          return formatted("{} and {}, in the same memory, with no barrier between them",
                           describe(plan, earlier.step, earlier.binding), describe(plan, step, binding));
        }
      }
      unordered.push_back({step, binding});
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_lost_contents(const Plan& plan) {
  std::set<std::size_t> intact;
  std::map<std::size_t, std::string> overwritten_by;  // For good: a later write may cover only part of the block.
  for (std::size_t step = 0; step < plan.dispatches.size(); ++step) {
    const std::vector<Binding>& bindings = plan.dispatches[step].bindings;
    for (const Binding& binding : bindings) {
      const Block& block = plan.blocks[binding.block];
      if (binding.written || block.space != Space::arena || block.bytes == 0) continue;
      if (const auto culprit = overwritten_by.find(binding.block); culprit != overwritten_by.end()) {
        return formatted("{}, but before that {} over it", describe(plan, step, binding), culprit->second);
      }
      if (!intact.contains(binding.block)) return describe(plan, step, binding) + ", which nothing has written";
    }
    for (const Binding& binding : bindings) {
      if (!binding.written || plan.blocks[binding.block].space != Space::arena) continue;
      std::erase_if(intact, [&](std::size_t other) {
        const bool lost = other != binding.block && share_bytes(plan.blocks[other], plan.blocks[binding.block]);
        if (lost) overwritten_by.emplace(other, describe(plan, step, binding));
        return lost;
      });
      intact.insert(binding.block);
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_false_arrival(const Plan& plan) {
  std::set<std::size_t> awaited;
  for (const Dispatch& dispatch : plan.dispatches) {
    for (const Binding& binding : dispatch.bindings) {
      if (binding.awaited) awaited.insert(binding.block);
    }
  }
  std::set<std::size_t> written;
  for (std::size_t step = 0; step < plan.dispatches.size(); ++step) {
    for (const Binding& binding : plan.dispatches[step].bindings) {
      for (const std::size_t block : awaited) {
        if (!binding.written || !share_bytes(plan.blocks[block], plan.blocks[binding.block])) continue;
        if (block == binding.block && plan.dispatches[step].overlaps && written.insert(block).second) continue;
        return formatted("{}, which could pass for the awaited block {}", describe(plan, step, binding), block);
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_stray_access(const Plan& plan) {
  for (std::size_t step = 0; step < plan.dispatches.size(); ++step) {
    for (const Binding& binding : plan.dispatches[step].bindings) {
      const Block& block = plan.blocks.at(binding.block);
      if (binding.written && (block.space == Space::input || block.space == Space::constant)) {
        return describe(plan, step, binding) + ", which is read-only";
      }
      if (block.space == Space::arena && block.offset + block.bytes > plan.arena_bytes) {
        return describe(plan, step, binding) + ", which ends outside the arena";
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void place_barriers(Plan& plan, std::int64_t most_overlapped) {
  MemorySet read;
  MemorySet written;
  std::int64_t workgroups = 0;
  for (Dispatch& dispatch : plan.dispatches) {
    const std::int64_t own = std::int64_t{dispatch.workgroups[0]} * dispatch.workgroups[1] * dispatch.workgroups[2];
    dispatch.barrier_before = std::ranges::any_of(dispatch.bindings, [&](const Binding& binding) {
      const Block& block = plan.blocks[binding.block];
      if (binding.awaited) return workgroups + own > most_overlapped;
      return written.touches(block) || (binding.written && read.touches(block));
    });
    if (dispatch.barrier_before) read = written = {};
    workgroups = own + (dispatch.barrier_before ? 0 : workgroups);
    for (const Binding& binding : dispatch.bindings) (binding.written ? written : read).add(plan.blocks[binding.block]);
  }
}

bool awaits_anything(const Plan& plan) {
  return std::ranges::any_of(plan.dispatches, [](const Dispatch& dispatch) {
    return std::ranges::any_of(dispatch.bindings, &Binding::awaited);
  });
}

std::optional<std::string> find_hazard(const Plan& plan) {
  if (auto fault = find_stray_access(plan)) return fault;
  if (auto fault = find_race(plan)) return fault;
  if (auto fault = find_false_arrival(plan)) return fault;
  return find_lost_contents(plan);
}

}  // namespace inframe
