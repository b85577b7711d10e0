#include "vulkan/device/loaded_plan.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"

namespace inframe::vulkan {
namespace {

using Words = std::vector<std::uint32_t>;

constexpr std::size_t word_bytes = sizeof(std::uint32_t);
constexpr std::size_t address_words = 2;
constexpr std::size_t most_words_in_update = 65536 / word_bytes;  // Vulkan's limit for vkCmdUpdateBuffer.

std::size_t padded_bytes(std::size_t words) { return round_up(words * word_bytes, block_alignment); }

std::size_t spilled_words(const Dispatch& dispatch, std::uint32_t push_words) {
  return dispatch.parameters.size() > push_words ? dispatch.parameters.size() - (push_words - address_words) : 0;
}

std::size_t scratch_bytes(const Plan& plan, std::uint32_t push_words) {
  std::size_t bytes = 0;
  for (const Dispatch& dispatch : plan.dispatches) bytes += padded_bytes(spilled_words(dispatch, push_words));
  return bytes;
}

void put_address(Words& words, std::size_t position, VkDeviceAddress address) {
  words.at(position) = static_cast<std::uint32_t>(address);
  words.at(position + 1) = static_cast<std::uint32_t>(address >> 32);
}

void record_update(const Recorder& recorder, VkBuffer buffer, std::size_t offset,
                   std::span<const std::uint32_t> words) {
  for (std::size_t first = 0; first < words.size(); first += most_words_in_update) {
    const auto part = words.subspan(first, std::min(most_words_in_update, words.size() - first));
    recorder.vk.vkCmdUpdateBuffer(recorder.commands, buffer, offset + first * word_bytes, part.size_bytes(),
                                  part.data());
  }
}

}  // namespace

LoadedPlan::LoadedPlan(Plan plan, const Capabilities& capabilities, const std::shared_ptr<Allocator>& allocator,
                       PipelineStore& pipelines, ConstantStore& constants)
    : plan_(std::move(plan)),
      push_words_(capabilities.target.push_words),
      arena_(split_arena(plan_, capabilities.largest_buffer)),
      pipelines_(pipelines.load(plan_.dispatches)),
      constants_(constants.load(plan_.blocks)) {
  if (const std::size_t bytes = scratch_bytes(plan_, push_words_); bytes != 0) {
    scratch_ = std::make_shared<const Allocation>(allocator, bytes, Placement::device);
  }
  for (Block& block : plan_.blocks) block.constant = {};
  for (Dispatch& dispatch : plan_.dispatches) std::string().swap(dispatch.source);
}

std::size_t LoadedPlan::memory_needed(const Plan& plan, const Capabilities& capabilities) {
  const std::vector<std::size_t> parts = split_arena(plan, capabilities.largest_buffer).bytes;
  std::size_t bytes = std::accumulate(parts.begin(), parts.end(), scratch_bytes(plan, capabilities.target.push_words));
  std::set<graph::ConstantKey> counted;
  for (const Block& block : plan.blocks) {
    if (block.space == Space::constant && counted.insert(block.constant.key()).second) {
      bytes += allocation_size(block.bytes);
    }
  }
  return bytes;
}

std::size_t LoadedPlan::overflow_bytes() const { return plan_.overflow_nodes.size() * word_bytes; }

VkDeviceAddress LoadedPlan::address_of(std::size_t block, const Addresses& addresses) const {
  switch (plan_.blocks[block].space) {
    case Space::arena: return addresses.arena.at(arena_.places[block].part) + arena_.places[block].offset;
    case Space::input: return addresses.inputs.at(plan_.blocks[block].index);
    case Space::output: return addresses.outputs.at(plan_.blocks[block].index);
    case Space::constant: return constants_[block]->address();
    case Space::overflow: break;
  }
  return addresses.overflow;
}

/// Fills the tables. Returns the push constants of each dispatch.
std::vector<Words> LoadedPlan::record_scratch(const Recorder& recorder, const Addresses& addresses) const {
  std::size_t table = 0;
  std::vector<Words> pushed;
  for (const Dispatch& dispatch : plan_.dispatches) {
    Words& words = pushed.emplace_back(dispatch.parameters);
    for (const Binding& binding : dispatch.bindings) {
      put_address(words, binding.parameter, address_of(binding.block, addresses));
    }
    const std::size_t spilled = spilled_words(dispatch, push_words_);
    if (spilled == 0) continue;
    record_update(recorder, scratch_->buffer(), table, std::span(words).last(spilled));
    words.resize(push_words_);
    put_address(words, push_words_ - address_words, scratch_->address() + table);
    table += padded_bytes(spilled);
  }
  if (scratch_) recorder.barrier(transfer_scope, kernel_scope);
  return pushed;
}

void LoadedPlan::record(const Recorder& recorder, const Addresses& addresses, const Timestamps* timestamps) const {
  const auto& [vk, commands] = recorder;
  std::vector<Words> pushed = record_scratch(recorder, addresses);
  for (std::uint32_t step = 0; step < plan_.dispatches.size(); ++step) {
    const Dispatch& dispatch = plan_.dispatches[step];
    const Pipeline& pipeline = *pipelines_[step];
    if (timestamps != nullptr) timestamps->write(commands, 2 * step);
    if (dispatch.barrier_before || timestamps != nullptr) recorder.barrier(kernel_scope, kernel_scope);
    vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle.get());
    // The whole range, since a kernel's block of push constants may be padded beyond its parameters.
    pushed[step].resize(push_words_);
    vk.vkCmdPushConstants(commands, pipeline.layout->get(), VK_SHADER_STAGE_COMPUTE_BIT, 0, push_words_ * word_bytes,
                          pushed[step].data());
    vk.vkCmdDispatch(commands, dispatch.workgroups[0], dispatch.workgroups[1], dispatch.workgroups[2]);
    if (timestamps != nullptr) timestamps->write(commands, 2 * step + 1);
  }
}

void LoadedPlan::check_overflow_report(const Allocation& report) const {
  const auto* flags = reinterpret_cast<const std::uint32_t*>(report.mapped());
  for (std::size_t i = 0; i < plan_.overflow_nodes.size(); ++i) {
    if (flags[i] == 0) continue;
    fail(ErrorCode::overflow, "node '{}' gave a value that is too large for fp16; run the model with precision fp32",
         plan_.overflow_nodes[i]);
  }
}

}  // namespace inframe::vulkan
