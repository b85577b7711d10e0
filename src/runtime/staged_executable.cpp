#include "runtime/staged_executable.hpp"

#include <algorithm>
#include <cstdint>
#include <map>

#include "core/fail.hpp"
#include "runtime/events.hpp"
#include "runtime/forecast.hpp"

namespace inframe {
namespace {

/// The forecast or, where there is none, the declared outputs with dynamic axes as large as the first input's.
std::vector<TensorSpec> likely_outputs(const Model& model, std::span<const TensorSpec> inputs) {
  if (const std::optional<Forecast> known = forecast(Chain::of(model), inputs)) return known->outputs;
  const Shape first = inputs.empty() ? Shape{} : inputs.front().shape;
  std::vector<TensorSpec> outputs;
  for (const TensorInfo& output : model.outputs()) {
    Shape shape = first;
    if (output.dimensions) {
      shape.resize(output.dimensions->size(), 1);
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        shape[axis] = (*output.dimensions)[axis].size.value_or(shape[axis]);
      }
    }
    outputs.push_back({output.type, shape});
  }
  return outputs;
}

/// Each value of the chain has a slot: first the chain's inputs, then the stages' outputs in turn.
class StagedExecutable final : public Executable {
 public:
  StagedExecutable(std::shared_ptr<Device> device, const Chain& chain, const PrepareStage& prepare)
      : device_(std::move(device)), input_count_(chain.inputs.size()) {
    std::map<std::string, std::size_t> slots;
    const auto define = [&](const std::vector<std::string>& names) {
      for (const std::string& name : names) slots[name] = slot_count_++;
    };
    const auto find = [&](const std::vector<std::string>& names) {
      std::vector<std::size_t> found;
      for (const std::string& name : names) {
        if (!slots.contains(name)) fail(ErrorCode::invalid_argument, "the chain reads '{}' before it has one", name);
        found.push_back(slots.at(name));
      }
      return found;
    };

    define(chain.inputs);
    for (const Stage& stage : chain.stages) {
      const Model& model = stage.model;
      if (stage.inputs.size() != model.inputs().size() || stage.outputs.size() != model.outputs().size()) {
        fail(ErrorCode::invalid_argument, "{} has {} inputs and {} outputs, but its stage names {} and {}",
             model.name(), model.inputs().size(), model.outputs().size(), stage.inputs.size(), stage.outputs.size());
      }
      steps_.push_back({model, find(stage.inputs), slot_count_, prepare(stage)});
      define(stage.outputs);
    }
    outputs_ = find(chain.outputs);
  }

  Run run(std::span<const Tensor> inputs, std::span<const Tensor> outputs) override {
    require_counts(inputs.size(), outputs.size());
    std::vector<Tensor> values(inputs.begin(), inputs.end());
    values.resize(slot_count_);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (written_in_place(i)) values[outputs_[i]] = outputs[i];
    }

    std::vector<Event> events;
    events.reserve(steps_.size());
    for (std::size_t step = 0; step < steps_.size(); ++step) events.push_back(run_step(step, values));

    std::vector<Tensor> results;
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      results.push_back(values[outputs_[i]]);
      if (written_in_place(i)) continue;
      const Tensor from = to_device(results[i], *device_);
      results[i] = !outputs.empty() && outputs[i] ? outputs[i] : device_->allocate(from.spec(), Placement::device);
      events.push_back(device_->copy(from, results[i]));
    }
    const Event done = all_of(std::move(events));
    for (Tensor& result : results) result = result.written_by(done);
    return make_run(done, std::move(results));
  }

  [[nodiscard]] bool reads_on_host(std::size_t input) const override {
    return std::ranges::any_of(steps_, [&](const Step& step) {
      for (std::size_t i = 0; i < step.inputs.size(); ++i) {
        if (step.inputs[i] == input && step.executable->reads_on_host(i)) return true;
      }
      return false;
    });
  }

  [[nodiscard]] std::size_t estimate_memory(std::span<const TensorSpec> inputs) override {
    require_counts(inputs.size(), 0);
    std::vector<TensorSpec> values(inputs.begin(), inputs.end());
    std::size_t total = 0;
    for (const Step& step : steps_) {
      std::vector<TensorSpec> given;
      given.reserve(step.inputs.size());
      for (const std::size_t slot : step.inputs) given.push_back(values[slot]);
      const std::size_t own = step.executable->estimate_memory(given);
      if (own == SIZE_MAX) return SIZE_MAX;
      total += own;
      for (const TensorSpec& made : likely_outputs(step.model, given)) {
        if (!is_output(values.size())) total += made.byte_size();
        values.push_back(made);
      }
    }
    return total;
  }

 private:
  struct Step {
    Model model;
    std::vector<std::size_t> inputs;
    std::size_t first_output = 0;
    std::unique_ptr<Executable> executable;
  };

  void require_counts(std::size_t inputs, std::size_t outputs) const {
    if (inputs != input_count_ || (outputs != 0 && outputs != outputs_.size())) {
      fail(ErrorCode::invalid_argument, "the chain has {} inputs and {} outputs, but was given {} and {}", input_count_,
           outputs_.size(), inputs, outputs);
    }
  }

  [[nodiscard]] bool is_output(std::size_t slot) const { return std::ranges::count(outputs_, slot) > 0; }

  /// False for an output that repeats an input or an earlier output, and so has to be copied.
  [[nodiscard]] bool written_in_place(std::size_t output) const {
    const std::size_t slot = outputs_[output];
    return slot >= input_count_ && std::ranges::count(std::span(outputs_).first(output), slot) == 0;
  }

  [[nodiscard]] bool needed_after(std::size_t step, std::size_t slot) const {
    const auto reads = [&](const Step& later) { return std::ranges::count(later.inputs, slot) > 0; };
    return is_output(slot) || std::ranges::any_of(std::span(steps_).subspan(step + 1), reads);
  }

  Event run_step(std::size_t index, std::vector<Tensor>& values) {
    const Step& step = steps_[index];
    std::vector<Tensor> inputs;
    for (const std::size_t slot : step.inputs) {
      const bool on_host = step.executable->reads_on_host(inputs.size());
      inputs.push_back(on_host ? to_host(values[slot]) : to_device(values[slot], *device_));
    }
    const std::span<Tensor> outputs = std::span(values).subspan(step.first_output, step.model.outputs().size());
    const Run started = step.executable->run(inputs, outputs);
    std::ranges::copy(started.outputs.get(), outputs.begin());
    for (const std::size_t slot : step.inputs) {
      if (!needed_after(index, slot)) values[slot] = {};
    }
    return started.done;
  }

  std::shared_ptr<Device> device_;
  std::size_t input_count_;
  std::size_t slot_count_ = 0;
  std::vector<Step> steps_;
  std::vector<std::size_t> outputs_;
};

}  // namespace

std::unique_ptr<Executable> make_staged_executable(std::shared_ptr<Device> device, const Chain& chain,
                                                   const PrepareStage& prepare) {
  return std::make_unique<StagedExecutable>(std::move(device), chain, prepare);
}

}  // namespace inframe
