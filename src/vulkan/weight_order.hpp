#pragma once

#include "vulkan/vulkan_device.hpp"

namespace inframe::vulkan {

/// Runs a small kernel to fill Target::weight_orders. Where the driver shares out a matrix in a way that kernels cannot
/// use, that entry is left out.
void find_weight_orders(const std::shared_ptr<VulkanDevice>& device, Target& target);

}  // namespace inframe::vulkan
