#pragma once

#include <functional>
#include <span>
#include <vector>

#include "compiler/size_trace.hpp"
#include "graph/specialize.hpp"
#include "inframe/runtime.hpp"
#include "plan/plan.hpp"
#include "plan/target.hpp"

namespace inframe::compiler {

/// Switches that force the slower form of an optimisation, for tests and for finding faults.
struct CompileOptions {
  bool cooperative_matrices = true;
  bool resident_weights = true;  ///< Convolutions keep their weights in registers, where they fit.
  bool ordered_weights = true;   ///< Weights are stored in the order in which the driver holds them.
  bool fold_upsampling = true;   ///< A convolution after a 2x nearest upsampling runs on the small picture.
  bool winograd = true;        ///< Without cooperative matrices, fp16 convolutions take fewer products where they can.
  bool split_operands = true;  ///< fp32 convolutions and attention take three products of bfloat16 matrices.
  std::optional<std::string> reference_node;  ///< Nodes of this name never do, so that a trial can check the others.
  bool fuse_loads = true;
  bool fuse_stores = true;
  bool suit_size = true;  ///< A model that runs at its declared size gets kernels made for its small layers.
  bool overlap = true;
  /// For a plan whose runner fills the arena with absent_half before each run, and recovers from a stall. Its brief
  /// dispatches then await one another in place of barriers, if `overlap` is on and the device is known to allow it.
  bool may_await = false;
  /// Which of its candidates a layer takes; one that has too few takes the first.
  std::function<std::size_t(LayerKey)> candidate;
  SizeTrace* trace = nullptr;  ///< Set for a resizable plan, whose shaders and constants must serve every smaller size.

  /// For a choice that follows from a size, and is right at any other, though perhaps not the fastest.
  [[nodiscard]] std::int64_t by_size(std::int64_t choice) const;
  /// divide_up(), for a count of tiles or parts that reaches the plan.
  [[nodiscard]] std::int64_t divide_size(std::int64_t size, std::int64_t divisor) const;

  /// Reads the settings that begin with "vulkan.", such as "vulkan.fuse_loads" -> "off". Throws for unknown ones.
  [[nodiscard]] static CompileOptions from(const RuntimeSettings& settings);
};

/// The dispatches that run `chain` on such inputs, with the arena laid out and the barriers placed. Needs no device.
/// Throws out_of_memory if a tensor is larger than kernels can address, and otherwise as graph::specialize does.
[[nodiscard]] Plan compile(const Chain& chain, std::span<const InputBinding> inputs, const Target& target,
                           const CompileOptions& options);

/// The same for a canonical graph, whose sizes are taken as fixed if `suit_size` is on.
[[nodiscard]] Plan compile(graph::Graph canonical, const Target& target, const CompileOptions& options);

/// The nodes that compile() would refuse, as far as that can be told without the inputs.
[[nodiscard]] std::vector<NodeRefusal> unsupported_nodes(const Model& model, const Target& target);

}  // namespace inframe::compiler
