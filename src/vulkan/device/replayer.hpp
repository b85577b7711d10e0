#pragma once

#include <list>
#include <memory>

#include "vulkan/device/loaded_plan.hpp"
#include "vulkan/device/scheduler.hpp"

namespace inframe::vulkan {

/// Runs one plan from command buffers that are recorded once for each set of addresses. For one thread at a time.
class Replayer {
 public:
  Replayer(SharedContext context, std::shared_ptr<Allocator> allocator, std::shared_ptr<const LoadedPlan> plan)
      : context_(std::move(context)), allocator_(std::move(allocator)), plan_(std::move(plan)) {}

  [[nodiscard]] const std::shared_ptr<const LoadedPlan>& plan() const { return plan_; }

  /// Submits a run to the compute lane. `work` holds the memory at `addresses`, and the events to wait for.
  Event run(Scheduler& scheduler, const Addresses& addresses, Work work);

 private:
  struct Recording {
    std::shared_ptr<Commands> commands;
    SharedAllocation overflow_report;
    Addresses addresses;
    Event last_run;
  };

  /// An idle recording for `addresses`, moved to the end of the list.
  Recording& recording_for(const Addresses& addresses);

  SharedContext context_;
  std::shared_ptr<Allocator> allocator_;
  std::shared_ptr<const LoadedPlan> plan_;
  std::list<Recording> recordings_;  // In the order of their last runs, so the idle ones come first.
};

}  // namespace inframe::vulkan
