// Every test program runs under Vulkan validation, and a message from it fails the test that caused it.

#include <gtest/gtest.h>

#include <memory>
#include <utility>

#include "core/platform.hpp"
#include "vulkan/vulkan_runtime.hpp"

namespace {

/// An Error for a message can be caught, and none is thrown while a device is destroyed, so this counts them.
class ValidationWatch final : public testing::EmptyTestEventListener {
 public:
  ValidationWatch() {
    for (const auto& runtime : inframe::runtimes()) {
      if (!vulkan_) vulkan_ = std::dynamic_pointer_cast<inframe::vulkan::VulkanRuntime>(runtime);
    }
  }

  void OnTestEnd(const testing::TestInfo& /*test*/) override { expect_silence(); }
  void OnEnvironmentsTearDownEnd(const testing::UnitTest& /*tests*/) override { expect_silence(); }

 private:
  void expect_silence() {
    const std::size_t before = std::exchange(messages_, vulkan_->validation_messages());
    if (messages_ != before) ADD_FAILURE() << messages_ - before << " Vulkan validation messages; see standard error";
  }

  std::shared_ptr<inframe::vulkan::VulkanRuntime> vulkan_;
  std::size_t messages_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  inframe::platform::set_environment_default("INFRAME_VALIDATE", "1");
  inframe::platform::set_environment_default("INFRAME_CACHE", INFRAME_TEST_CACHE);
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new ValidationWatch);
  return RUN_ALL_TESTS();
}
