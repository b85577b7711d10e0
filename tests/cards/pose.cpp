#include "cards/pose.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/fail.hpp"
#include "jit/lone_kernels.hpp"
#include "jit/matrix_trial.hpp"
#include "vulkan/vulkan_device.hpp"
#include "vulkan/vulkan_runtime.hpp"

namespace inframe {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MatrixShape, rows, columns, depth)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Architecture, registers, register_file, schedulers, operand_copies, tallest_tile,
                                   lean, fixed_registers, fused_fma, orders_weights, transposed, timed, fragment_lines)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, architecture, narrow_matrix, bfloat16, subgroup_size, most_threads,
                                   shared_bytes, multiprocessors, push_words, int64, float16, can_round_to_even,
                                   can_round_all_to_even)

namespace test {

std::string pose_of(const Target& card) {
  nlohmann::json pose = card;
  if (card.matrix) pose["matrix"] = *card.matrix;
  return pose.dump();
}

std::shared_ptr<Device> open_posing_as(const std::string& pose) {
  const auto parsed = nlohmann::json::parse(pose);
  auto card = parsed.get<Target>();
  if (parsed.contains("matrix")) card.matrix = parsed["matrix"].get<MatrixShape>();
  return open_posing_as(card);
}

std::shared_ptr<Device> open_posing_as(const Target& card) {
  const auto instance = std::make_shared<vulkan::Instance>(vulkan::open_system_loader(), false);
  std::vector<vulkan::Adapter> adapters = vulkan::find_adapters(*instance, false);
  const auto lavapipe = std::ranges::find_if(adapters, [](const vulkan::Adapter& adapter) {
    return adapter.capabilities.target.software && adapter.capabilities.target.matrix;
  });
  if (lavapipe == adapters.end()) fail(ErrorCode::unavailable, "posing needs lavapipe with cooperative matrices");

  Target& target = lavapipe->capabilities.target;
  const Target own = std::exchange(target, card);
  target.software = true;
  target.subgroup_size = own.subgroup_size;
  target.most_threads = std::min(card.most_threads, own.most_threads);
  target.push_words = std::min(card.push_words, own.push_words);
  target.architecture.fused_fma = own.architecture.fused_fma;
  if (card.matrix) target.architecture.registers *= card.subgroup_size / own.subgroup_size;
  lavapipe->capabilities.driver_identity += pose_of(card);

  auto device = std::make_shared<vulkan::VulkanDevice>(vulkan::open_adapter(instance, *lavapipe), lavapipe->info,
                                                       vulkan::RuntimeOptions::from_environment().folders);
  const auto trial = [&] { return jit::matrix_trial(device->probes().target(jit::order_probes(target))); };
  if (card.matrix && !device->probes().matrices_agree([plan = trial()] { return plan; })) {
    fail(ErrorCode::internal, "the matrix kernels for that card fail their trial");
  }
  return device;
}

}  // namespace test
}  // namespace inframe
