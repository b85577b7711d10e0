#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "vulkan/compiler/plan.hpp"
#include "vulkan/device/arena_parts.hpp"
#include "vulkan/device/commands.hpp"
#include "vulkan/device/constants.hpp"
#include "vulkan/device/pipelines.hpp"

namespace inframe::vulkan {

/// Where one run's memory is. Commands recorded for these addresses hold no other reference to that memory.
struct Addresses {
  std::vector<VkDeviceAddress> inputs;
  std::vector<VkDeviceAddress> outputs;
  std::vector<VkDeviceAddress> arena;  ///< One for each part.
  /// In host memory. Kernels write there only on overflow, so that a run needs no transfer, which a busy bus delays.
  VkDeviceAddress overflow = 0;

  bool operator==(const Addresses&) const = default;
};

/// A plan with its kernels compiled and its constants on the device. Its runs must not overlap.
class LoadedPlan {
 public:
  LoadedPlan(Plan plan, const Capabilities& capabilities, const std::shared_ptr<Allocator>& allocator,
             PipelineStore& pipelines, ConstantStore& constants);

  /// The device memory that loading and running `plan` takes, without its inputs and outputs. Throws as split_arena.
  [[nodiscard]] static std::size_t memory_needed(const Plan& plan, const Capabilities& capabilities);

  /// Without its shader sources and constants.
  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] const std::vector<std::size_t>& arena_parts() const { return arena_.bytes; }
  /// The size of the report at Addresses::overflow; 0 if nothing can overflow.
  [[nodiscard]] std::size_t overflow_bytes() const;

  /// If `timestamps` are given, each dispatch runs alone, between a pair of them.
  void record(const Recorder& recorder, const Addresses& addresses, const Timestamps* timestamps = nullptr) const;

  /// Throws Error(overflow), naming the first node that a finished run flagged.
  void check_overflow_report(const Allocation& report) const;

 private:
  [[nodiscard]] VkDeviceAddress address_of(std::size_t block, const Addresses& addresses) const;
  [[nodiscard]] std::vector<std::vector<std::uint32_t>> record_scratch(const Recorder& recorder,
                                                                       const Addresses& addresses) const;

  Plan plan_;
  std::uint32_t push_words_;
  ArenaParts arena_;
  std::vector<SharedPipeline> pipelines_;
  std::vector<SharedAllocation> constants_;
  SharedAllocation scratch_;  // Each dispatch's table of spilled parameters. May be null.
};

}  // namespace inframe::vulkan
