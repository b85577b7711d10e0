#include "vulkan/device/loaded_plan.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "core/arithmetic.hpp"
#include "core/nan_in_result.hpp"
#include "core/text.hpp"
#include "plan/barriers.hpp"

namespace inframe::vulkan {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint32_t);
constexpr std::size_t address_words = 2;
constexpr std::size_t words_an_update = 1024;

std::size_t padded_bytes(std::size_t words) { return round_up(words * word_bytes, block_alignment); }

std::size_t spilled_words(const Dispatch& dispatch, std::uint32_t push_words) {
  return dispatch.parameters.size() > push_words ? dispatch.parameters.size() - (push_words - address_words) : 0;
}

std::size_t scratch_bytes(const Plan& plan) {
  std::size_t bytes = 0;
  for (const Dispatch& dispatch : plan.dispatches) bytes += padded_bytes(spilled_words(dispatch, plan.push_words));
  return bytes;
}

Plan checked(Plan plan, Instance& instance) {
  if (const std::optional<std::string> hazard = instance.validates() ? find_hazard(plan) : std::nullopt) {
    instance.validation().add("the barrier checker: " + *hazard);
    instance.validation().throw_if_any_new();
  }
  return plan;
}

/// Writes those halves of the address, whose place is `position`, that fall among the words from `first` on.
void put_address(std::span<std::uint32_t> words, std::size_t first, std::size_t position, VkDeviceAddress address) {
  for (std::size_t half = 0; half < address_words; ++half) {
    if (position + half >= first && position + half < first + words.size()) {
      words[position + half - first] = static_cast<std::uint32_t>(address >> (32 * half));
    }
  }
}

/// Null for the flags that need more than the node's name.
const char* fault_of(std::int32_t flag) {
  switch (flag) {
    case zero_divisor_flag: return "integer division by zero";
    case length_flag: return "an index or a size does not fit the length that the data gave";
    case threshold_flag: return "iou_threshold must be from 0 to 1";
    case comparisons_flag: return "it has too many boxes to compare; give it a score threshold, or keep fewer";
    default: return nullptr;
  }
}

}  // namespace

LoadedPlan::LoadedPlan(Plan plan, const Context& context, const std::shared_ptr<Allocator>& allocator,
                       PipelineStore& pipelines, std::vector<SharedAllocation> constants)
    : plan_(checked(std::move(plan), *context.instance)),
      push_words_(plan_.push_words),
      seed_bytes_(std::ranges::count(plan_.blocks, Space::seed, &Block::space) != 0 ? sizeof(RunSeed) : 0),
      arena_(split_arena(plan_, context.capabilities.largest_buffer)),
      pipelines_(pipelines.load(plan_.dispatches)),
      constants_(std::move(constants)) {
  std::size_t bytes = 0;
  for (const Dispatch& dispatch : plan_.dispatches) {
    table_offsets_.push_back(bytes);
    labels_.push_back(context.vk.vkCmdBeginDebugUtilsLabelEXT != nullptr ? listed(dispatch.nodes, " + ") : "");
    bytes += padded_bytes(spilled_words(dispatch, push_words_));
  }
  if (bytes != 0) scratch_ = std::make_shared<const Allocation>(allocator, bytes, Placement::device);
  for (Block& block : plan_.blocks) block.constant = {};
  for (Dispatch& dispatch : plan_.dispatches) {
    std::string().swap(dispatch.source);
    dispatch.spirv = {};
  }
}

std::size_t LoadedPlan::memory_needed(const Plan& plan, const Capabilities& capabilities) {
  const std::vector<std::size_t> parts = split_arena(plan, capabilities.largest_buffer).bytes;
  std::size_t bytes = std::accumulate(parts.begin(), parts.end(), scratch_bytes(plan));
  std::set<ConstantKey> counted;
  for (const Block& block : plan.blocks) {
    if (block.space == Space::constant && counted.insert(block.constant.key()).second) {
      bytes += allocation_size(block.bytes);
    }
  }
  return bytes;
}

std::size_t LoadedPlan::report_bytes() const { return plan_.reported_nodes.size() * word_bytes + seed_bytes_; }

void LoadedPlan::start_report(std::byte* report, const RunSeed& seed) const {
  std::byte* end = std::fill_n(report, report_bytes() - seed_bytes_, std::byte{0});
  std::copy_n(reinterpret_cast<const std::byte*>(&seed), seed_bytes_, end);
}

VkDeviceAddress LoadedPlan::address_of(std::size_t block, const Addresses& addresses) const {
  switch (plan_.blocks[block].space) {
    case Space::arena: return addresses.arena.at(arena_.places[block].part) + arena_.places[block].offset;
    case Space::input: return addresses.inputs.at(plan_.blocks[block].index);
    case Space::output: return addresses.outputs.at(plan_.blocks[block].index);
    case Space::constant: return constants_[block]->address();
    case Space::seed: return addresses.report + report_bytes() - seed_bytes_;
    case Space::report: break;
  }
  return addresses.report;
}

void LoadedPlan::fill_parameters(const Dispatch& dispatch, const Addresses& addresses, std::size_t first,
                                 std::span<std::uint32_t> words) const {
  std::ranges::copy(std::span(dispatch.parameters).subspan(first, words.size()), words.begin());
  for (const Binding& binding : dispatch.bindings) {
    put_address(words, first, binding.parameter, address_of(binding.block, addresses));
  }
}

void LoadedPlan::record_tables(const Recorder& recorder, const Addresses& addresses, std::size_t first,
                               std::size_t end) const {
  if (!scratch_) return;
  std::array<std::uint32_t, words_an_update> buffer{};
  for (std::size_t step = first; step < end; ++step) {
    const Dispatch& dispatch = plan_.dispatches[step];
    const std::size_t spilled = spilled_words(dispatch, push_words_);
    for (std::size_t done = 0; done < spilled; done += words_an_update) {
      const auto words = std::span(buffer).first(std::min(words_an_update, spilled - done));
      fill_parameters(dispatch, addresses, push_words_ - address_words + done, words);
      recorder.vk.vkCmdUpdateBuffer(recorder.commands, scratch_->buffer(), table_offsets_[step] + done * word_bytes,
                                    words.size_bytes(), words.data());
    }
  }
  recorder.barrier(transfer_scope, kernel_scope);
}

void LoadedPlan::record(const Recorder& recorder, const Addresses& addresses, const StepPiece& piece,
                        bool continues) const {
  const Dispatch& dispatch = plan_.dispatches[piece.step];
  std::array<std::uint32_t, most_push_words> buffer{};
  const auto words = std::span(buffer).first(push_words_);
  fill_parameters(dispatch, addresses, 0, words.first(std::min(words.size(), dispatch.parameters.size())));
  if (spilled_words(dispatch, push_words_) != 0) {
    put_address(words, 0, push_words_ - address_words, scratch_->address() + table_offsets_[piece.step]);
  }
  if (dispatch.barrier_before && piece.first == 0) recorder.barrier(kernel_scope, kernel_scope);
  const DebugLabel label(recorder, labels_[piece.step].c_str());
  const SharedPipeline& pipeline = pipelines_[piece.step];
  if (!continues || pipeline != pipelines_[piece.step - 1]) pipeline->bind(recorder.commands);
  pipeline->record(recorder.commands, dispatch, words, piece.first, piece.end);
}

std::optional<Error> LoadedPlan::find_fault(const std::byte* report, std::string_view overflow_advice) const {
  const auto* words = reinterpret_cast<const std::int32_t*>(report);
  for (std::size_t i = 0; i < plan_.reported_nodes.size(); ++i) {
    if (words[i] == 0) continue;
    const std::string& node = plan_.reported_nodes[i];
    const auto range = plan_.index_ranges.find(i);
    if (range == plan_.index_ranges.end()) {
      if (words[i] == nan_flag) return nan_in_result(node);
      if (words[i] == stall_flag)
        return Error(ErrorCode::internal, formatted("node '{}' gave up waiting for the dispatch before it", node));
      if (const char* fault = fault_of(words[i])) {
        return Error(words[i] == comparisons_flag ? ErrorCode::unsupported : ErrorCode::invalid_argument,
                     formatted("node '{}': {}", node, fault));
      }
      return Error(ErrorCode::overflow,
                   formatted("node '{}' gave a value that is too large for fp16; {}", node, overflow_advice));
    }
    const bool is_saturated = words[i] == INT32_MAX || words[i] == -INT32_MAX;
    return Error(ErrorCode::invalid_argument,
                 formatted("node '{}' was given the index {}{}, which is out of its range, {} to {}", node, words[i],
                           is_saturated ? " or beyond" : "", range->second.lowest, range->second.highest));
  }
  return std::nullopt;
}

}  // namespace inframe::vulkan
