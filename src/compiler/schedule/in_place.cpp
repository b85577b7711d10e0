#include "compiler/schedule/in_place.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "compiler/kernels/write_rows.hpp"
#include "plan/barriers.hpp"

namespace inframe::compiler {

std::set<std::size_t> write_caches_in_place(const graph::Graph& graph, Plan& plan) {
  const auto block_of = [&](Space space, std::size_t index) {
    const auto is_it = [&](const Block& block) { return block.space == space && block.index == index; };
    return static_cast<std::size_t>(std::ranges::find_if(plan.blocks, is_it) - plan.blocks.begin());
  };
  std::map<std::size_t, std::size_t> cache_blocks;  // By the output's block.
  for (std::size_t output = 0; output < graph.outputs().size(); ++output) {
    const graph::Node* node = graph.producer(graph.outputs()[output]);
    if (const WriteRows* op = node != nullptr ? as<WriteRows>(*node) : nullptr) {
      cache_blocks[block_of(Space::output, output)] = block_of(Space::input, op->cache);
    }
  }
  if (cache_blocks.empty()) return {};

  // By block, the last dispatch that writes it or, if it is an input, that reads it.
  std::vector<std::size_t> last_steps(plan.blocks.size());
  for (std::size_t step = 0; step < plan.dispatches.size(); ++step) {
    for (const Binding& binding : plan.dispatches[step].bindings) {
      const Space space = plan.blocks[binding.block].space;
      if (binding.written ? space != Space::report : space == Space::input) last_steps[binding.block] = step;
    }
  }
  // A barrier for each write would undo the overlap. A runner may give another output the memory of an input.
  const auto writes_result = [&](const Dispatch& dispatch) {
    return std::ranges::any_of(dispatch.bindings, [&](const Binding& binding) {
      return plan.blocks[binding.block].space == Space::output && !cache_blocks.contains(binding.block);
    });
  };
  const auto results = std::ranges::find_if(plan.dispatches, writes_result) - plan.dispatches.begin();
  const std::size_t earliest = awaits_anything(plan) ? std::max<std::ptrdiff_t>(results - 1, 0) : 0;
  std::vector<std::pair<std::size_t, bool>> places;  // The step that each follows or is, and whether it follows.
  for (const Dispatch& dispatch : plan.dispatches) {
    const auto writes_cache = [&](const Binding& binding) { return cache_blocks.contains(binding.block); };
    const auto output = std::ranges::find_if(dispatch.bindings, writes_cache);
    if (output == dispatch.bindings.end()) {
      places.emplace_back(places.size(), false);
      continue;
    }
    std::size_t last = last_steps[cache_blocks.at(output->block)];
    for (const Binding& binding : dispatch.bindings) {
      if (!binding.written) last = std::max(last, last_steps[binding.block]);
    }
    places.emplace_back(std::max(last, earliest), true);
  }
  std::vector<std::size_t> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t step) { return places[step]; });
  std::vector<Dispatch> dispatches;
  dispatches.reserve(order.size());
  for (const std::size_t step : order) dispatches.push_back(std::move(plan.dispatches[step]));
  plan.dispatches = std::move(dispatches);
  std::set<std::size_t> caches;
  for (const auto& [output, cache] : cache_blocks) {
    plan.blocks[cache] = plan.blocks[output];
    caches.insert(output);
  }
  return caches;
}

void hoist_cache_writes(Plan& plan, const std::set<std::size_t>& caches) {
  std::vector<Dispatch>& all = plan.dispatches;
  if (!awaits_anything(plan)) return;
  const auto is_cache_write = [&](const Binding& binding) { return binding.written && caches.contains(binding.block); };
  for (auto write = all.begin(); write != all.end(); ++write) {
    if (std::ranges::none_of(write->bindings, is_cache_write) || write->barrier_before) continue;
    const auto conflicts = [&](const Binding& other) {
      const Block& block = plan.blocks[other.block];
      return std::ranges::any_of(write->bindings, [&](const Binding& own) {
        const bool is_cache = block.space == Space::output && plan.blocks[own.block].space == Space::output &&
                              block.index == plan.blocks[own.block].index;
        return is_cache || (own.block == other.block && other.written && block.space != Space::report);
      });
    };
    auto place = write;
    while (place != all.begin() && std::ranges::none_of(std::prev(place)->bindings, conflicts)) --place;
    // One barrier must follow the conflict. Dispatches start furthest ahead of their work just before the next.
    place = std::ranges::find_if(place, write, &Dispatch::barrier_before);
    if (place != write) place = std::ranges::find_if(std::next(place), write, &Dispatch::barrier_before);
    std::rotate(place, write, std::next(write));
  }
}

}  // namespace inframe::compiler
