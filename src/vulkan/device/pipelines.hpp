#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "vulkan/compiler/plan.hpp"
#include "vulkan/device/context.hpp"
#include "vulkan/device/disk_cache.hpp"
#include "vulkan/device/weak_cache.hpp"

namespace inframe::vulkan {

/// A compiled kernel. Its layout, which all kernels of a device share, has push constants and nothing else.
struct Pipeline {
  SharedContext context;
  std::shared_ptr<const Owned<VkPipelineLayout>> layout;
  Owned<VkPipeline> handle;
};

using SharedPipeline = std::shared_ptr<const Pipeline>;

struct ShaderFolders {
  std::optional<std::filesystem::path> cache;  ///< Keeps SPIR-V and the driver's pipelines between processes.
  std::optional<std::filesystem::path> dump;   ///< Gets each kernel's source and statistics.
  std::optional<std::filesystem::path> tuned;  ///< Keeps what tuning chose.
};

/// The kernels that are compiled for a device, each once, for as long as a plan holds them. Safe to use from any
/// thread.
class PipelineStore {
 public:
  PipelineStore(SharedContext context, const ShaderFolders& folders);

  /// The pipeline of each dispatch. Missing ones are compiled on all cores.
  [[nodiscard]] std::vector<SharedPipeline> load(std::span<const Dispatch> dispatches);

 private:
  [[nodiscard]] SharedPipeline build(const Dispatch& dispatch);
  [[nodiscard]] Owned<VkShaderModule> create_module(const Dispatch& dispatch);
  [[nodiscard]] Owned<VkPipeline> create_pipeline(const Dispatch& dispatch, VkPipelineCache cache,
                                                  VkPipelineCreateFlags flags);
  [[nodiscard]] Owned<VkPipeline> create_cached_pipeline(const Dispatch& dispatch);

  SharedContext context_;
  std::shared_ptr<const Owned<VkPipelineLayout>> layout_;
  DiskCache disk_;
  std::optional<std::filesystem::path> dump_folder_;
  std::mutex mutex_;
  WeakCache<std::pair<std::uint32_t, std::string>, const Pipeline> compiled_;  // By subgroup size and source.
};

}  // namespace inframe::vulkan
