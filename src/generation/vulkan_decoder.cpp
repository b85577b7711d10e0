// Each step is a run of one of a few plans. A drawn token stays on the device as the next step's input, so several
// steps can be in flight, each in a slot of host memory with its control and its result.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <map>

#include "generation/step_graph.hpp"
#include "jit/device_compiler.hpp"
#include "plan/barriers.hpp"

namespace inframe::generation {
namespace {

using vulkan::SharedAllocation;

constexpr std::size_t slot_count = 8;
/// While the host waits for one step, the device has the next.
constexpr std::size_t steps_ahead = 2;
/// A driver resets a device that spends two seconds on one submission.
constexpr double longest_submission = 200;
constexpr std::int64_t shortest_prompt_plan = 16;

// The places in a slot's memory.
constexpr std::size_t result_offset = block_alignment;
constexpr std::size_t tokens_offset = 2 * block_alignment;

struct StepPlan {
  StepKind kind;
  std::shared_ptr<const vulkan::LoadedPlan> loaded;
  Slicer slicer;
  SharedAllocation report;
  std::vector<SharedAllocation> arena;
};

struct Slot {
  SharedAllocation memory;
  Event whole_draw;  ///< Kept by the scheduler.

  StepPlan* plan = nullptr;
  std::size_t cached_after = 0;
  // Its latest slice, the only one in flight.
  RunPosition from;
  RunPosition to;
  std::optional<Event> running;

  [[nodiscard]] bool is_submitted() const { return to == plan->slicer.end(); }
};

class VulkanDecoder final : public Decoder {
 public:
  VulkanDecoder(std::shared_ptr<vulkan::VulkanDevice> device, const DecoderSetup& setup)
      : device_(std::move(device)),
        setup_(setup),
        compiler_(*device_, setup.settings),
        draw_(&plan_for({.draws = true})) {
    last_drawn_ = device_->allocate_bytes(sizeof(std::int32_t), Placement::device);
    for (const CacheTensor& cache : setup.signature.caches) {
      caches_.push_back(device_->allocate_bytes(cache_spec(setup, cache).byte_size(), Placement::device));
    }
    clear_caches();
    give_arena(*draw_);
    if (setup.prompt_chunk != 0) give_arena(*(prompt_ = &plan_for({setup.prompt_chunk})));
    tokens_.reserve(setup.context_length);
    for (Slot& slot : slots_) {
      slot.memory =
          device_->allocate_bytes(tokens_offset + setup.context_length * sizeof(std::int32_t), Placement::staging);
      const auto commands = std::make_shared<vulkan::Commands>(device_->context(), vulkan::Lane::compute);
      const std::array recipes{recipe(slot, *draw_, {}, draw_->slicer.end())};
      commands->record(recipes);
      slot.whole_draw = device_->scheduler().keep(commands, work_of(slot, *draw_));
    }
  }

  void start(std::span<const std::int64_t> prompt, std::size_t count, const Sampling& sampling) override {
    abandon_steps();
    const std::span<const std::int64_t> earlier = prompt.first(prompt.size() - 1);
    cached_ = std::ranges::mismatch(earlier, std::span(tokens_).first(cached_)).in1 - earlier.begin();
    tokens_.assign(prompt.begin(), prompt.end());
    position_ = cached_;
    prompt_length_ = taken_ = prompt.size();
    end_ = earlier.size() + count;
    sampling_ = sampling;
    if (setup_.prompt_chunk != 0 || cached_ == earlier.size()) return;
    const auto padded = static_cast<std::int64_t>(std::bit_ceil(earlier.size() - cached_));
    const std::int64_t length = std::min(std::max(padded, shortest_prompt_plan), setup_.context_length);
    prompt_ = &plan_for({length, cached_ == 0 || length == setup_.context_length});
    give_arena(*prompt_);
  }

  std::int64_t next() override {
    for (collect(); taken_ == tokens_.size(); collect()) {
      while (submit(longest_submission, steps_ahead)) {
      }
      slots_[ended_ % slot_count].running.value().wait();
    }
    return tokens_[taken_++];
  }

  std::optional<std::int64_t> poll() override {
    if (taken_ == tokens_.size()) collect();
    return taken_ < tokens_.size() ? std::optional(tokens_[taken_++]) : std::nullopt;
  }

  void spend(double milliseconds) override {
    if (std::ranges::any_of(slots_, [](const Slot& slot) { return slot.running.has_value(); })) return;
    double left = milliseconds;
    // After the first, a step is begun only if it fits whole.
    while (const std::optional<double> spent = submit(std::min(left, longest_submission), slot_count)) {
      left -= *spent;
      const Slicer& slicer = next_plan().slicer;
      if (slicer.milliseconds_until(slicer.end()) > left) break;
    }
  }

 private:
  StepPlan& plan_for(const StepKind& kind) {
    if (const auto known = plans_.find(kind); known != plans_.end()) return known->second;
    Plan plan = compiler_.plan([&](const Target& target, compiler::CompileOptions options) {
      options.may_await = kind.draws && setup_.may_await;
      return compiler::compile(step_graph(setup_, kind), target, options);
    });
    const std::shared_ptr<const vulkan::LoadedPlan> loaded = device_->load(std::move(plan)).plan();
    const Target& target = compiler_.target();
    const SharedAllocation report = device_->allocate_bytes(loaded->report_bytes(), Placement::staging);
    std::fill_n(report->mapped(), report->size(), std::byte{0});
    return plans_.emplace(kind, StepPlan{kind, loaded, {guess_steps(loaded->plan(), target), target}, report})
        .first->second;
  }

  void give_arena(StepPlan& plan) const {
    if (!plan.arena.empty()) return;
    std::vector<SharedAllocation> parts;
    for (const std::size_t bytes : plan.loaded->arena_parts())
      parts.push_back(device_->allocate_bytes(bytes, Placement::device));
    plan.arena = std::move(parts);
  }

  /// A prompt's working memory may be as large as the cache, and is not kept between prompts of any length.
  void release_prompt_arena() {
    if (setup_.prompt_chunk == 0 && prompt_ != nullptr) prompt_->arena.clear();
  }

  /// Padding is masked, but must be finite.
  void clear_caches() {
    const auto clear = [&](const vulkan::Recorder& recorder) {
      for (const SharedAllocation& cache : caches_)
        recorder.vk.vkCmdFillBuffer(recorder.commands, cache->buffer(), 0, cache->size(), 0);
    };
    device_->scheduler().submit_once(vulkan::Lane::compute, clear, {.written = caches_});
    cached_ = 0;
  }

  [[nodiscard]] vulkan::Work work_of(const Slot& slot, const StepPlan& plan) const {
    vulkan::Work work{.written = caches_, .held = {plan.loaded}};
    work.written.insert(work.written.end(), plan.arena.begin(), plan.arena.end());
    work.written.insert(work.written.end(), {slot.memory, last_drawn_, plan.report});
    return work;
  }

  static void mark_absent(const vulkan::Recorder& recorder, const StepPlan& plan) {
    if (!awaits_anything(plan.loaded->plan())) return;
    for (const SharedAllocation& part : plan.arena)
      recorder.vk.vkCmdFillBuffer(recorder.commands, part->buffer(), 0, part->size(), absent_half << 16 | absent_half);
    recorder.barrier(vulkan::transfer_scope, vulkan::kernel_scope);
  }

  [[nodiscard]] vulkan::Recipe recipe(const Slot& slot, const StepPlan& plan, RunPosition from, RunPosition to) const {
    const VkDeviceAddress own = slot.memory->address();
    vulkan::Addresses addresses{.inputs = {own, own + tokens_offset, last_drawn_->address()},
                                .report = plan.report->address()};
    for (const SharedAllocation& cache : caches_) addresses.outputs.push_back(cache->address());
    addresses.outputs.insert(addresses.outputs.end(), {last_drawn_->address(), own + result_offset});
    for (const SharedAllocation& part : plan.arena) addresses.arena.push_back(part->address());
    return [&plan, addresses, from, to](const vulkan::Recorder& recorder) {
      if (from == RunPosition()) mark_absent(recorder, plan);
      plan.loaded->record_slice(recorder, addresses, plan.slicer, from, to, 0,
                                [](const StepPiece& /*piece*/, const auto& record) { record(); });
    };
  }

  [[nodiscard]] StepPlan& next_plan() const { return position_ + 1 < prompt_length_ ? *prompt_ : *draw_; }

  /// The prompt's last token is left to the step that draws the first.
  void begin_step(Slot& slot) {
    slot.plan = &next_plan();
    slot.from = slot.to = {};
    const auto count = static_cast<std::size_t>(slot.plan->kind.tokens);
    // Padding must lie within the cache too, so a late part of a prompt takes earlier tokens again.
    const std::size_t first = std::min(position_, static_cast<std::size_t>(setup_.context_length) - count);
    slot.cached_after = position_ = slot.plan->kind.draws ? first + 1 : std::min(first + count, prompt_length_ - 1);
    const Control control{sampling_.at(first + 1), static_cast<std::int32_t>(first),
                          static_cast<std::int32_t>(position_ - 1)};
    std::memcpy(slot.memory->mapped(), &control, sizeof control);
    const std::span tokens(reinterpret_cast<std::int32_t*>(slot.memory->mapped() + tokens_offset), count);
    for (std::size_t index = 0; index < count; ++index) {
      const bool is_drawn = slot.plan->kind.draws && first >= prompt_length_;
      tokens[index] = is_drawn ? -1 : static_cast<std::int32_t>(tokens_[std::min(first + index, prompt_length_ - 1)]);
    }
    ++begun_;
  }

  /// Submits one more slice, if there is one and it need not wait, and gives its estimated time.
  std::optional<double> submit(double budget, std::size_t most_steps) {
    if (begun_ == ended_ || slots_[(begun_ - 1) % slot_count].is_submitted()) {
      if (position_ == end_ || begun_ - ended_ >= most_steps) return std::nullopt;
      begin_step(slots_[begun_ % slot_count]);
    }
    Slot& slot = slots_[(begun_ - 1) % slot_count];
    if (slot.running) return std::nullopt;
    const StepPlan& plan = *slot.plan;
    const RunPosition from = slot.to;
    const RunPosition to = plan.slicer.end_of_slice(from, budget, 0.5);
    vulkan::Scheduler& scheduler = device_->scheduler();
    if (plan.kind.draws && from == RunPosition() && to == plan.slicer.end()) {
      scheduler.repeat(slot.whole_draw);
      slot.running = slot.whole_draw;
    } else {
      slot.running = scheduler.submit_once(vulkan::Lane::compute, recipe(slot, plan, from, to), work_of(slot, plan));
    }
    slot.from = from;
    slot.to = to;
    return plan.slicer.milliseconds_until(to) - plan.slicer.milliseconds_until(from);
  }

  /// Takes in the slices that have finished, in order, up to the first token.
  void collect() {
    while (ended_ < begun_ && taken_ == tokens_.size()) {
      Slot& slot = slots_[ended_ % slot_count];
      if (!slot.running || !slot.running->ready()) return;
      if (const std::optional<Interval> interval = std::exchange(slot.running, std::nullopt)->interval()) {
        slot.plan->slicer.measure_slice(slot.from, slot.to, interval->milliseconds());
      }
      if (const std::optional<Error> fault = fault_of(*slot.plan)) {
        if (fault->code() == ErrorCode::internal) throw Stall(*fault);
        throw Error(*fault);
      }
      if (!slot.is_submitted()) return;
      cached_ = slot.cached_after;
      ++ended_;
      if (!slot.plan->kind.draws) continue;
      release_prompt_arena();
      std::int32_t token = 0;
      std::memcpy(&token, slot.memory->mapped() + result_offset, sizeof token);
      tokens_.push_back(token);
    }
  }

  [[nodiscard]] static std::optional<Error> fault_of(const StepPlan& plan) {
    return plan.loaded->find_fault(plan.report->mapped(), "generate with precision fp32");
  }

  void abandon_steps() {
    for (Slot& slot : slots_) {
      if (slot.running) std::exchange(slot.running, std::nullopt)->wait();
    }
    begun_ = ended_ = 0;
    release_prompt_arena();
    bool spoilt = std::ranges::count(tokens_, -1) != 0;
    for (const auto& [kind, plan] : plans_) {
      spoilt = spoilt || fault_of(plan).has_value();
      std::fill_n(plan.report->mapped(), plan.report->size(), std::byte{0});
    }
    if (spoilt) clear_caches();
  }

  std::shared_ptr<vulkan::VulkanDevice> device_;
  DecoderSetup setup_;
  jit::DeviceCompiler compiler_;
  std::map<StepKind, StepPlan> plans_;
  StepPlan* draw_;
  StepPlan* prompt_ = nullptr;
  SharedAllocation last_drawn_;
  std::vector<SharedAllocation> caches_;
  std::array<Slot, slot_count> slots_;
  std::size_t begun_ = 0;  ///< Steps, as is the next.
  std::size_t ended_ = 0;

  Sampling sampling_;
  std::vector<std::int64_t> tokens_;  ///< The prompt, and those drawn.
  std::size_t prompt_length_ = 0;
  std::size_t taken_ = 0;     ///< By the caller.
  std::size_t cached_ = 0;    ///< By the steps that have ended.
  std::size_t position_ = 0;  ///< Of the next step, and `end_` after the last.
  std::size_t end_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> make_vulkan_decoder(std::shared_ptr<vulkan::VulkanDevice> device, const DecoderSetup& setup) {
  return std::make_unique<VulkanDecoder>(std::move(device), setup);
}

}  // namespace inframe::generation
