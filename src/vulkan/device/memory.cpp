#include "vulkan/device/memory.hpp"

#include <algorithm>
#include <array>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "vulkan/compiler/plan.hpp"

#define VMA_IMPLEMENTATION
#define VMA_STATIC_VULKAN_FUNCTIONS 0
#define VMA_DYNAMIC_VULKAN_FUNCTIONS 1
#define VMA_STATS_STRING_ENABLED 0
#include <vma/vk_mem_alloc.h>

namespace inframe::vulkan {
namespace {

// Buffers of up to half this share blocks, which makes them cheap to allocate and free. Larger ones waste nothing.
constexpr VkDeviceSize largest_shared_block = VkDeviceSize{128} << 20;

VmaAllocationCreateInfo memory_for(Placement placement) {
  if (placement == Placement::device) {
    return {.usage = VMA_MEMORY_USAGE_AUTO_PREFER_DEVICE, .requiredFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  }
  // Random access selects cached memory; the host reads any other kind very slowly.
  return {.flags = VMA_ALLOCATION_CREATE_HOST_ACCESS_RANDOM_BIT | VMA_ALLOCATION_CREATE_MAPPED_BIT,
          .usage = VMA_MEMORY_USAGE_AUTO_PREFER_HOST};
}

}  // namespace

Allocator::Allocator(SharedContext context) : context_(std::move(context)) {
  for (const QueuePlace& queue : context_->capabilities.queues) {
    if (std::ranges::count(queue_families_, queue.family) == 0) queue_families_.push_back(queue.family);
  }
  const InstanceFunctions& loader = context_->instance->functions();
  const VmaVulkanFunctions functions{loader.vkGetInstanceProcAddr, loader.vkGetDeviceProcAddr};
  VmaAllocatorCreateInfo info{.flags = VMA_ALLOCATOR_CREATE_BUFFER_DEVICE_ADDRESS_BIT,
                              .physicalDevice = context_->physical_device,
                              .device = context_->device.get(),
                              .preferredLargeHeapBlockSize = largest_shared_block,
                              .pVulkanFunctions = &functions,
                              .instance = context_->instance->handle(),
                              .vulkanApiVersion = VK_API_VERSION_1_3};
  if (context_->capabilities.memory_budget) info.flags |= VMA_ALLOCATOR_CREATE_EXT_MEMORY_BUDGET_BIT;
  require_success(vmaCreateAllocator(&info, &handle_), "create a memory allocator");
}

Allocator::~Allocator() { vmaDestroyAllocator(handle_); }

MemoryUse Allocator::use() const {
  const VmaAllocationCreateInfo device_memory{.requiredFlags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT};
  std::uint32_t type = 0;
  require_success(vmaFindMemoryTypeIndex(handle_, UINT32_MAX, &device_memory, &type), "find device memory");
  const VkPhysicalDeviceMemoryProperties* properties = nullptr;
  vmaGetMemoryProperties(handle_, &properties);

  vmaSetCurrentFrameIndex(handle_, 0);  // Asks the driver for its budget afresh.
  std::array<VmaBudget, VK_MAX_MEMORY_HEAPS> heaps{};
  vmaGetHeapBudgets(handle_, heaps.data());
  const VmaBudget& heap = heaps.at(properties->memoryTypes[type].heapIndex);
  const VkDeviceSize unclaimed = heap.budget - std::min(heap.usage, heap.budget);
  const VkDeviceSize spare_in_blocks =
      heap.statistics.blockBytes - std::min(heap.statistics.allocationBytes, heap.statistics.blockBytes);

  const std::scoped_lock lock(mutex_);
  return {use_.current_bytes, use_.peak_bytes, unclaimed + spare_in_blocks};
}

void Allocator::count_allocated(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  use_.current_bytes += bytes;
  use_.peak_bytes = std::max(use_.peak_bytes, use_.current_bytes);
}

void Allocator::count_freed(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  use_.current_bytes -= bytes;
}

std::size_t allocation_size(std::size_t bytes) { return round_up(std::max<std::size_t>(bytes, 1), block_alignment); }

Allocation::Allocation(std::shared_ptr<Allocator> allocator, std::size_t bytes, Placement placement)
    : allocator_(std::move(allocator)), size_(allocation_size(bytes)) {
  const Context& context = *allocator_->context_;
  if (size_ > context.capabilities.largest_buffer) {
    fail(ErrorCode::out_of_memory, "a buffer of {} bytes is needed, and the device's largest holds {}", bytes,
         context.capabilities.largest_buffer);
  }
  const std::vector<std::uint32_t>& families = allocator_->queue_families_;
  const VkBufferCreateInfo buffer{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = size_,
      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
      .sharingMode = families.size() > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
      .queueFamilyIndexCount = static_cast<std::uint32_t>(families.size()),
      .pQueueFamilyIndices = families.data()};
  const VmaAllocationCreateInfo memory = memory_for(placement);
  VmaAllocationInfo placed{};
  const VkResult result =
      vmaCreateBufferWithAlignment(allocator_->handle_, &buffer, &memory, block_alignment, &buffer_, &memory_, &placed);
  if (result != VK_SUCCESS) {
    require_success(result, fmt::format("allocate {} bytes of {} memory", bytes,
                                        placement == Placement::device ? "device" : "staging"));
  }

  const VkBufferDeviceAddressInfo address{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer_};
  address_ = context.vk.vkGetBufferDeviceAddress(context.device.get(), &address);
  if (placement == Placement::staging) {
    mapped_ = static_cast<std::byte*>(placed.pMappedData);
  } else {
    allocator_->count_allocated(size_);
  }
}

Allocation::~Allocation() {
  vmaDestroyBuffer(allocator_->handle_, buffer_, memory_);
  if (mapped_ == nullptr) allocator_->count_freed(size_);
}

void Allocation::flush() const {
  if (mapped_ == nullptr) return;
  require_success(vmaFlushAllocation(allocator_->handle_, memory_, 0, VK_WHOLE_SIZE), "flush staging memory");
}

void Allocation::invalidate() const {
  if (mapped_ == nullptr) return;
  require_success(vmaInvalidateAllocation(allocator_->handle_, memory_, 0, VK_WHOLE_SIZE), "read staging memory");
}

}  // namespace inframe::vulkan
