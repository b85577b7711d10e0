#include "vulkan/device/adapter.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/fail.hpp"

namespace inframe::vulkan {
namespace {

// Calibrated timestamps are enabled only because that makes the timestamps of different queues comparable.
constexpr std::array wanted_extensions{
    VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME, VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME,
    VK_EXT_MEMORY_BUDGET_EXTENSION_NAME,      VK_KHR_CALIBRATED_TIMESTAMPS_EXTENSION_NAME,
    VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME,  VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME};

constexpr std::uint32_t most_push_words = 64;

struct Properties {
  VkPhysicalDeviceProperties base{};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it.
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
};

bool contains(const std::vector<const char*>& extensions, std::string_view name) {
  return std::ranges::any_of(extensions, [&](const char* extension) { return extension == name; });
}

Properties properties_of(const InstanceFunctions& vk, VkPhysicalDevice device) {
  Properties properties;
  vk.vkGetPhysicalDeviceProperties(device, &properties.base);
  if (properties.base.apiVersion < VK_API_VERSION_1_3) return properties;
  VkPhysicalDeviceProperties2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &properties.v11};
  properties.v11.pNext = &properties.v12;
  properties.v12.pNext = &properties.v13;
  vk.vkGetPhysicalDeviceProperties2(device, &head);
  return properties;
}

std::vector<const char*> choose_extensions(const InstanceFunctions& vk, VkPhysicalDevice device) {
  const auto offered = enumerate<VkExtensionProperties>([&](std::uint32_t* count, VkExtensionProperties* items) {
    require_success(vk.vkEnumerateDeviceExtensionProperties(device, nullptr, count, items), "list extensions");
  });
  std::vector<const char*> chosen;
  for (const char* name : wanted_extensions) {
    const auto is_it = [&](const VkExtensionProperties& offer) {
      return std::string_view(offer.extensionName) == name;
    };
    if (std::ranges::any_of(offered, is_it)) chosen.push_back(name);
  }
  return chosen;
}

/// Those of the `offered` features that inframe uses. Adds the names of needed ones that are not there to `missing`.
Features choose_features(const Features& offered, std::vector<std::string_view>& missing) {
  Features chosen;
#define INFRAME_WANT(group, name) chosen.group.name = offered.group.name
#define INFRAME_NEED(group, name) \
  INFRAME_WANT(group, name);      \
  if (offered.group.name == VK_FALSE) missing.emplace_back(#name)
  INFRAME_NEED(v11, storageBuffer16BitAccess);
  INFRAME_NEED(v12, storageBuffer8BitAccess);
  INFRAME_NEED(v12, bufferDeviceAddress);
  INFRAME_NEED(v12, timelineSemaphore);
  INFRAME_NEED(v12, hostQueryReset);
  INFRAME_NEED(v13, synchronization2);
  INFRAME_WANT(base.features, shaderInt16);
  INFRAME_WANT(base.features, shaderInt64);
  INFRAME_WANT(v12, shaderFloat16);
  INFRAME_WANT(v12, shaderInt8);
  INFRAME_WANT(v12, shaderSubgroupExtendedTypes);
  INFRAME_WANT(v12, scalarBlockLayout);
  INFRAME_WANT(v12, vulkanMemoryModel);
  INFRAME_WANT(v12, vulkanMemoryModelDeviceScope);
  INFRAME_WANT(v13, subgroupSizeControl);
  INFRAME_WANT(v13, computeFullSubgroups);
  INFRAME_WANT(v13, maintenance4);
  INFRAME_WANT(matrix, cooperativeMatrix);
  INFRAME_WANT(statistics, pipelineExecutableInfo);
#undef INFRAME_NEED
#undef INFRAME_WANT
  return chosen;
}

/// The largest shape that kernels can use, which is 16x16x16 where the device has it.
void choose_matrix_shapes(const InstanceFunctions& vk, VkPhysicalDevice device, Target& target) {
  const auto offers = enumerate<VkCooperativeMatrixPropertiesKHR>(
      [&](std::uint32_t* count, VkCooperativeMatrixPropertiesKHR* items) {
        require_success(vk.vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR(device, count, items),
                        "list cooperative matrices");
      },
      {.sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR, .scope = VK_SCOPE_SUBGROUP_KHR});
  const auto suits = [](std::uint32_t side) { return side == 8 || side == 16; };
  const auto volume = [](const MatrixShape& shape) { return shape.rows * shape.columns * shape.depth; };
  std::vector<MatrixShape> shapes;
  for (const VkCooperativeMatrixPropertiesKHR& offer : offers) {
    if (offer.scope != VK_SCOPE_SUBGROUP_KHR || offer.saturatingAccumulation == VK_TRUE) continue;
    if (offer.AType != VK_COMPONENT_TYPE_FLOAT16_KHR || offer.BType != VK_COMPONENT_TYPE_FLOAT16_KHR) continue;
    if (offer.CType != VK_COMPONENT_TYPE_FLOAT32_KHR || offer.ResultType != VK_COMPONENT_TYPE_FLOAT32_KHR) continue;
    if (!suits(offer.MSize) || !suits(offer.NSize) || !suits(offer.KSize)) continue;
    shapes.push_back({static_cast<int>(offer.MSize), static_cast<int>(offer.NSize), static_cast<int>(offer.KSize)});
  }
  if (shapes.empty()) return;
  const MatrixShape best = std::ranges::max(shapes, {}, volume);
  target.matrix = best;
  target.narrow_matrix = std::ranges::any_of(shapes, [&](const MatrixShape& shape) {
    return shape.rows == best.rows && shape.columns == 8 && shape.depth == best.depth;
  });
}

Target target_of(const InstanceFunctions& vk, VkPhysicalDevice device, const Properties& properties,
                 const Features& enabled) {
  const VkPhysicalDeviceLimits& limits = properties.base.limits;
  const bool can_pin = enabled.v13.subgroupSizeControl == VK_TRUE && enabled.v13.computeFullSubgroups == VK_TRUE &&
                       (properties.v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  const bool can_pin_32 = can_pin && properties.v13.minSubgroupSize <= 32 && properties.v13.maxSubgroupSize >= 32;
  Target target{
      .subgroup_size = can_pin_32 ? 32 : static_cast<int>(properties.v11.subgroupSize),
      .most_threads =
          static_cast<int>(std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0])),
      .shared_bytes = static_cast<int>(limits.maxComputeSharedMemorySize),
      .push_words = std::min(limits.maxPushConstantsSize / 4, most_push_words),
      .int64 = enabled.base.features.shaderInt64 == VK_TRUE,
      .float16 = enabled.v12.shaderFloat16 == VK_TRUE,
      .can_round_to_even = properties.v12.shaderRoundingModeRTEFloat16 == VK_TRUE &&
                           properties.v12.roundingModeIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE,
      .software = properties.base.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU};
  if (enabled.matrix.cooperativeMatrix == VK_TRUE && enabled.v12.vulkanMemoryModel == VK_TRUE && target.float16 &&
      can_pin) {
    choose_matrix_shapes(vk, device, target);
  }
  return target;
}

/// What only vendors' extensions tell. Both vendors give an invocation up to 256 registers.
void describe_multiprocessors(const InstanceFunctions& vk, VkPhysicalDevice device,
                              const std::vector<const char*>& extensions, Target& target) {
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  VkPhysicalDeviceShaderCoreProperties2AMD amd{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD};
  VkPhysicalDeviceProperties2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  if (contains(extensions, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) head.pNext = &nvidia;
  if (contains(extensions, VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)) head.pNext = &amd;
  if (head.pNext == nullptr) return;
  vk.vkGetPhysicalDeviceProperties2(device, &head);
  target.multiprocessors = static_cast<int>(std::max(nvidia.shaderSMCount, amd.activeComputeUnitCount));
  target.registers = 256;
}

DeviceKind kind_of(VkPhysicalDeviceType type) {
  switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return DeviceKind::discrete_gpu;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: return DeviceKind::integrated_gpu;
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return DeviceKind::software_gpu;
    default: return DeviceKind::other;
  }
}

std::size_t largest_local_heap(const InstanceFunctions& vk, VkPhysicalDevice device) {
  VkPhysicalDeviceMemoryProperties memory{};
  vk.vkGetPhysicalDeviceMemoryProperties(device, &memory);
  VkDeviceSize largest = 0;
  for (const VkMemoryHeap& heap : std::span(memory.memoryHeaps, memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) largest = std::max(largest, heap.size);
  }
  return largest;
}

Adapter examine(const InstanceFunctions& vk, VkPhysicalDevice device, bool single_queue) {
  const Properties properties = properties_of(vk, device);
  const VkPhysicalDeviceProperties& base = properties.base;
  Adapter adapter{.handle = device,
                  .info = {.runtime = "vulkan",
                           .name = base.deviceName,
                           .kind = kind_of(base.deviceType),
                           .memory_bytes = largest_local_heap(vk, device),
                           .chooses_precision = true}};
  std::map<std::string, std::string>& details = adapter.info.details;
  details["api version"] = fmt::format("{}.{}.{}", VK_API_VERSION_MAJOR(base.apiVersion),
                                       VK_API_VERSION_MINOR(base.apiVersion), VK_API_VERSION_PATCH(base.apiVersion));
  if (base.apiVersion < VK_API_VERSION_1_3) {
    adapter.info.unusable = fmt::format("its driver has Vulkan {}, and 1.3 is needed", details["api version"]);
    return adapter;
  }
  details["driver"] = fmt::format("{} {}", properties.v12.driverName, properties.v12.driverInfo);

  adapter.extensions = choose_extensions(vk, device);
  Features offered;
  vk.vkGetPhysicalDeviceFeatures2(device, offered.link(adapter.extensions));
  std::vector<std::string_view> missing;
  adapter.features = choose_features(offered, missing);
  const auto families = enumerate<VkQueueFamilyProperties>([&](std::uint32_t* count, VkQueueFamilyProperties* items) {
    vk.vkGetPhysicalDeviceQueueFamilyProperties(device, count, items);
  });
  if (std::ranges::none_of(families, [](const auto& family) { return family.queueFlags & VK_QUEUE_COMPUTE_BIT; })) {
    missing.emplace_back("a compute queue");
  }
  if (!missing.empty()) {
    adapter.info.unusable = fmt::format("it lacks {}", fmt::join(missing, ", "));
    return adapter;
  }

  adapter.capabilities = {
      .target = target_of(vk, device, properties, adapter.features),
      .queues = choose_queues(families, single_queue),
      .largest_buffer = std::min<VkDeviceSize>(
          {properties.v11.maxMemoryAllocationSize, properties.v13.maxBufferSize, adapter.info.memory_bytes}),
      .nanoseconds_per_tick = base.limits.timestampPeriod,
      .memory_budget = contains(adapter.extensions, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME),
      .pipeline_statistics = adapter.features.statistics.pipelineExecutableInfo == VK_TRUE,
      .driver_identity = fmt::format("{:x} {:x} {:x} {:02x} {}", base.vendorID, base.deviceID, base.driverVersion,
                                     fmt::join(base.pipelineCacheUUID, ""), details["driver"])};
  describe_multiprocessors(vk, device, adapter.extensions, adapter.capabilities.target);
  const std::optional<MatrixShape>& matrix = adapter.capabilities.target.matrix;
  details["cooperative matrices"] =
      matrix ? fmt::format("{}x{}x{}", matrix->rows, matrix->columns, matrix->depth) : "none";
  details["queues"] = to_string(adapter.capabilities.queues);
  return adapter;
}

}  // namespace

VkPhysicalDeviceFeatures2* Features::link(const std::vector<const char*>& extensions) {
  base.pNext = &v11;
  v11.pNext = &v12;
  v12.pNext = &v13;
  v13.pNext = nullptr;
  const auto add = [&](auto& features, const char* extension) {
    if (contains(extensions, extension)) features.pNext = std::exchange(v13.pNext, &features);
  };
  add(matrix, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
  add(statistics, VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME);
  return &base;
}

std::vector<Adapter> find_adapters(const Instance& instance, bool single_queue) {
  std::vector<Adapter> adapters;
  for (VkPhysicalDevice device : instance.physical_devices()) {
    adapters.push_back(examine(instance.functions(), device, single_queue));
    adapters.back().info.index = static_cast<int>(adapters.size()) - 1;
  }
  return adapters;
}

SharedContext open_adapter(const std::shared_ptr<Instance>& instance, const Adapter& adapter) {
  if (!adapter.info.unusable.empty()) {
    fail(ErrorCode::unavailable, "{} cannot be used: {}", adapter.info.name, adapter.info.unusable);
  }
  std::map<std::uint32_t, std::uint32_t> queue_counts;
  for (const QueuePlace& queue : adapter.capabilities.queues) {
    queue_counts[queue.family] = std::max(queue_counts[queue.family], queue.index + 1);
  }
  PerLane<float> priorities;
  priorities.fill(0.5F);
  std::vector<VkDeviceQueueCreateInfo> queues;
  queues.reserve(queue_counts.size());
  for (const auto& [family, count] : queue_counts) {
    queues.push_back({.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                      .queueFamilyIndex = family,
                      .queueCount = count,
                      .pQueuePriorities = priorities.data()});
  }

  Features features = adapter.features;
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = features.link(adapter.extensions),
                                .queueCreateInfoCount = static_cast<std::uint32_t>(queues.size()),
                                .pQueueCreateInfos = queues.data(),
                                .enabledExtensionCount = static_cast<std::uint32_t>(adapter.extensions.size()),
                                .ppEnabledExtensionNames = adapter.extensions.data()};
  const InstanceFunctions& vk = instance->functions();
  VkDevice device = VK_NULL_HANDLE;
  require_success(vk.vkCreateDevice(adapter.handle, &info, nullptr, &device), "open " + adapter.info.name);
  return std::make_shared<const Context>(
      Context{.instance = instance,
              .physical_device = adapter.handle,
              .device = {device, [destroy = vk.vkDestroyDevice](VkDevice handle) { destroy(handle, nullptr); }},
              .vk = load_functions(vk.vkGetDeviceProcAddr, device),
              .capabilities = adapter.capabilities});
}

}  // namespace inframe::vulkan
