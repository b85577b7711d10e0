#include "vulkan/device/commands.hpp"

namespace inframe::vulkan {
namespace {

constexpr Scope whole_queue{VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
                            VK_ACCESS_2_MEMORY_READ_BIT | VK_ACCESS_2_MEMORY_WRITE_BIT};
constexpr Scope host_scope{VK_PIPELINE_STAGE_2_HOST_BIT, VK_ACCESS_2_HOST_READ_BIT | VK_ACCESS_2_HOST_WRITE_BIT};

}  // namespace

void Recorder::barrier(const Scope& before, const Scope& after) const {
  const VkMemoryBarrier2 memory{
      VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, nullptr, before.stages, before.accesses, after.stages, after.accesses};
  const VkDependencyInfo dependency{
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &memory};
  vk.vkCmdPipelineBarrier2(commands, &dependency);
}

void Recorder::copy(const Allocation& from, std::size_t offset, const Allocation& to, std::size_t bytes) const {
  const VkBufferCopy region{.srcOffset = offset, .size = bytes};
  vk.vkCmdCopyBuffer(commands, from.buffer(), to.buffer(), 1, &region);
}

Commands::Commands(SharedContext context, Lane lane) : context_(std::move(context)), lane_(lane) {
  const DeviceFunctions& vk = context_->vk;
  const QueuePlace& queue = context_->capabilities.queues[lane];
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = queue.family};
  pool_ = context_->create(vk.vkCreateCommandPool, vk.vkDestroyCommandPool, pool, "create a command pool");
  const VkCommandBufferAllocateInfo buffer{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool_.get(),
                                           .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                           .commandBufferCount = 1};
  require_success(vk.vkAllocateCommandBuffers(context_->device.get(), &buffer, &handle_), "create a command buffer");
  if (queue.timestamp_bits != 0) timestamps_.emplace(context_, lane, 2);
}

void Commands::record(const Recipe& recipe) {
  const DeviceFunctions& vk = context_->vk;
  require_success(vk.vkResetCommandPool(context_->device.get(), pool_.get(), 0), "reset a command buffer");
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  require_success(vk.vkBeginCommandBuffer(handle_, &begin), "begin a command buffer");
  const Recorder recorder{vk, handle_};
  recorder.barrier(whole_queue, whole_queue);
  if (timestamps_) timestamps_->write(handle_, 0);
  recipe(recorder);
  if (timestamps_) timestamps_->write(handle_, 1);
  recorder.barrier(whole_queue, host_scope);
  require_success(vk.vkEndCommandBuffer(handle_), "record a command buffer");
}

}  // namespace inframe::vulkan
