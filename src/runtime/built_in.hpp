#pragma once

// The runtimes that the registry starts with. Making one opens no library and no device.

#include <memory>

#include "inframe/runtime.hpp"

namespace inframe {

[[nodiscard]] std::shared_ptr<Runtime> make_vulkan_runtime();
[[nodiscard]] std::shared_ptr<Runtime> make_cpu_runtime();

}  // namespace inframe
