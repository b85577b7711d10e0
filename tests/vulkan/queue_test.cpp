// Choosing queues and reading their clocks, for kinds of hardware that the test machine need not have.

#include <gtest/gtest.h>

#include "vulkan/device/queues.hpp"
#include "vulkan/device/timestamps.hpp"

namespace inframe::vulkan {
namespace {

constexpr VkQueueFlags transfer = VK_QUEUE_TRANSFER_BIT | VK_QUEUE_SPARSE_BINDING_BIT;
constexpr VkQueueFlags compute = transfer | VK_QUEUE_COMPUTE_BIT;
constexpr VkQueueFlags general = compute | VK_QUEUE_GRAPHICS_BIT;
constexpr VkQueueFlags video = transfer | VK_QUEUE_VIDEO_DECODE_BIT_KHR;

std::string chosen(const std::vector<VkQueueFamilyProperties>& families, bool single_queue = false) {
  return to_string(choose_queues(families, single_queue));
}

TEST(Queues, CopiesPreferTransferQueuesThenComputeQueuesAndNeverVideoOnes) {
  EXPECT_EQ(chosen({{general, 16}, {video, 7}, {compute, 8}, {transfer, 2}}), "compute 0.0, upload 3.1, download 3.0");
  EXPECT_EQ(chosen({{general, 1}, {compute, 4}, {transfer, 1}}), "compute 0.0, upload 1.0, download 2.0");
  EXPECT_EQ(chosen({{transfer, 1}, {general, 2}}), "compute 1.0, upload 1.1, download 0.0");
}

TEST(Queues, KernelsPreferAQueueThatCannotDrawIfItHasTimestamps) {
  EXPECT_EQ(chosen({{general, 16, 64}, {transfer, 2, 64}, {compute, 8, 64}}), "compute 2.0, upload 1.1, download 1.0");
  EXPECT_EQ(chosen({{general, 1, 64}, {compute, 1, 0}}, true), "compute 0.0, upload 0.0, download 0.0");
}

TEST(Queues, LanesShareWhereThereAreTooFew) {
  EXPECT_EQ(chosen({{general, 2}}), "compute 0.0, upload 0.0, download 0.1");
  EXPECT_EQ(chosen({{general, 1}, {video, 1}}), "compute 0.0, upload 0.0, download 0.0");
  EXPECT_EQ(chosen({{general, 16}, {transfer, 2}}, true), "compute 0.0, upload 0.0, download 0.0");
}

TEST(DeviceClock, KeepsEveryNanosecondOfLargeTimestamps) {
  DeviceClock clock(1);
  constexpr std::uint64_t start = 1'800'000'000'000'000'000;
  EXPECT_EQ(clock.nanoseconds(start, 64), 0);
  EXPECT_EQ(clock.nanoseconds(start + 3, 64), 3);
  EXPECT_EQ(clock.nanoseconds(start - 2, 64), -2);
}

TEST(DeviceClock, CountsOnWhenTimestampsWrap) {
  DeviceClock clock(52.5);
  EXPECT_EQ(clock.nanoseconds((std::uint64_t{1} << 36) - 4, 36), 0);
  EXPECT_EQ(clock.nanoseconds(6, 36), 525);
}

}  // namespace
}  // namespace inframe::vulkan
