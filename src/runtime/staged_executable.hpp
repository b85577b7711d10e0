#pragma once

#include <functional>
#include <memory>

#include "inframe/runtime.hpp"

namespace inframe {

using PrepareStage = std::function<std::unique_ptr<Executable>(const Stage&)>;

/// Runs a chain a stage at a time, passing the device's tensors from each to the next.
[[nodiscard]] std::unique_ptr<Executable> make_staged_executable(std::shared_ptr<Device> device, const Chain& chain,
                                                                 const PrepareStage& prepare);

}  // namespace inframe
