#include "compiler/kernels/write_rows.hpp"

#include <fmt/format.h>

#include "compiler/glsl/walk.hpp"
#include "compiler/kernels/map.hpp"

namespace inframe::compiler {

Launch WriteRows::write(const Kernel& kernel) const {
  const graph::ValueId rows = kernel.node.inputs[0];
  Coordinates at = coordinate_names(kernel.graph.shape(rows).size());
  const Lanes lanes{Form::pack, at.size() - 1};
  write_store(kernel.access, kernel.loads, kernel.group, lanes);
  const Walk items = walk(kernel.access, rows, lanes, memory_order(at.size(), lanes.axis), "item");
  const std::string pack = kernel.loads.read(rows, lanes, at);
  at[at.size() - 2] += fmt::format(" + {}[0]", kernel.loads.read(kernel.node.inputs[1], {}, {}));
  kernel.shader.add_function("void load_and_store(uint item)",
                             fmt::format("{}  store({}{});\n", items.statements, with_comma(at), pack));
  kernel.shader.define({{"THREADS", usual_threads}});
  kernel.shader.integer("item_count", items.count);
  return {.file = "map.comp",
          .workgroups = kernel.options.divide_size(items.count, usual_threads),
          .candidates = {"write_rows"}};
}

}  // namespace inframe::compiler
