#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "inframe/runtime.hpp"
#include "vulkan/device/context.hpp"

struct VmaAllocator_T;
struct VmaAllocation_T;

namespace inframe::vulkan {

/// Hands out a device's memory and counts it. Safe to use from any thread.
class Allocator {
 public:
  explicit Allocator(SharedContext context);
  ~Allocator();
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;

  [[nodiscard]] MemoryUse use() const;

 private:
  friend class Allocation;

  void count_allocated(std::size_t bytes);
  void count_freed(std::size_t bytes);

  SharedContext context_;
  std::vector<std::uint32_t> queue_families_;
  VmaAllocator_T* handle_ = nullptr;
  mutable std::mutex mutex_;
  MemoryUse use_;
};

/// A buffer with its memory, which every lane and every kernel can use. Its address and size are multiples of
/// block_alignment, and its size is never 0.
class Allocation {
 public:
  /// Throws Error(out_of_memory), with the size asked for.
  Allocation(std::shared_ptr<Allocator> allocator, std::size_t bytes, Placement placement);
  ~Allocation();
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  [[nodiscard]] VkBuffer buffer() const { return buffer_; }
  [[nodiscard]] VkDeviceAddress address() const { return address_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Null unless it is staging memory.
  [[nodiscard]] std::byte* mapped() const { return mapped_; }

  /// Staging memory need not be coherent: flush it before the device uses it, and invalidate it after the device has
  /// written it. Both do nothing for other memory.
  void flush() const;
  void invalidate() const;

 private:
  std::shared_ptr<Allocator> allocator_;
  std::size_t size_;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VmaAllocation_T* memory_ = nullptr;
  VkDeviceAddress address_ = 0;
  std::byte* mapped_ = nullptr;
};

using SharedAllocation = std::shared_ptr<const Allocation>;

/// The size of an Allocation for that many bytes.
[[nodiscard]] std::size_t allocation_size(std::size_t bytes);

}  // namespace inframe::vulkan
