#pragma once

#include <memory>
#include <vector>

#include "inframe/runtime.hpp"
#include "vulkan/device/context.hpp"

namespace inframe::vulkan {

/// The features that inframe knows of. `link` chains them, so a copy must be linked again.
struct Features {
  VkPhysicalDeviceFeatures2 base{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrix{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR};

  /// The head of a chain of the core structures and those of `extensions`.
  [[nodiscard]] VkPhysicalDeviceFeatures2* link(const std::vector<const char*>& extensions);
};

/// A physical device, and what inframe would enable on it. If `info.unusable` is set, only `info` is complete.
struct Adapter {
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  DeviceInfo info;
  std::vector<const char*> extensions;
  Features features;
  Capabilities capabilities;
};

[[nodiscard]] std::vector<Adapter> find_adapters(const Instance& instance, bool single_queue);

/// Creates a logical device. Throws Error(unavailable) if the adapter is unusable.
[[nodiscard]] SharedContext open_adapter(const std::shared_ptr<Instance>& instance, const Adapter& adapter);

}  // namespace inframe::vulkan
