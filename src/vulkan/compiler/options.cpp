#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "core/fail.hpp"
#include "vulkan/compiler/compile.hpp"

namespace inframe::vulkan {

CompileOptions CompileOptions::from(const RuntimeSettings& settings) {
  CompileOptions options;
  const std::map<std::string, bool*> switches{{"vulkan.cooperative_matrices", &options.cooperative_matrices},
                                              {"vulkan.resident_weights", &options.resident_weights},
                                              {"vulkan.fold_upsampling", &options.fold_upsampling},
                                              {"vulkan.fuse_loads", &options.fuse_loads},
                                              {"vulkan.fuse_stores", &options.fuse_stores}};
  for (const auto& [name, value] : settings) {
    if (!name.starts_with("vulkan.")) continue;
    const auto found = switches.find(name);
    if (found == switches.end()) {
      fail(ErrorCode::invalid_argument, "there is no setting '{}'; vulkan has {}", name,
           fmt::join(std::views::keys(switches), ", "));
    }
    if (value != "on" && value != "off") {
      fail(ErrorCode::invalid_argument, "the setting {} is 'on' or 'off', not '{}'", name, value);
    }
    *found->second = value == "on";
  }
  return options;
}

}  // namespace inframe::vulkan
