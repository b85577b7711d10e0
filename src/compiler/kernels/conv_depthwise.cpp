#include <fmt/format.h>

#include "compiler/kernels/conv.hpp"

namespace inframe::compiler {

Launch DepthwiseConv::write(const Kernel& kernel) const {
  std::vector<std::int64_t> rows{4, 2, 1};
  if (kernel.graph.shape(kernel.node.output)[2] == 1) rows = {1};
  const bool gates = kernel.node.inputs.size() > 2;
  if (gates) {
    kernel.shader.add_global("float[8]", "held[2]");
    write_window_load(kernel, "load_twin", 2);
    write_window_load(kernel, "load_gated", 3);
  }
  kernel.shader.define({{"TWINS", gates ? 2 : 1}});
  Launch launch{.file = "conv_depthwise.comp",
                .workgroups = write_columns(kernel, rows.at(kernel.candidate)),
                .operations = operations(kernel) * (gates ? 2 : 1)};
  for (const std::int64_t count : rows) {
    launch.candidates.push_back(fmt::format("conv_depthwise 1x{}{}", count, gates ? ", gate" : ""));
  }
  return launch;
}

}  // namespace inframe::compiler
