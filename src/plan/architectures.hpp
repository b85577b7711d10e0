#pragma once

// What no query tells of a family of GPUs. vulkan/device/target_query.cpp tells the families apart.

#include <string_view>

namespace inframe {

struct Architecture {
  std::string_view name = "unknown";
  int subgroup_size = 32;     ///< The one to pin for cooperative matrices, if the device has it.
  int registers = 128;        ///< The 32-bit registers that an invocation should have at most, at that size.
  int register_file = 65536;  ///< Those of a multiprocessor.
  int schedulers = 4;         ///< How many subgroups of a multiprocessor issue instructions at a time.
  /// How many invocations of a subgroup hold each element of an fp16 matrix. A probe may find more.
  int operand_copies = 1;
  int tallest_tile = 8;  ///< The most rows of sums in an invocation.
  /// With few registers, a kernel loads nothing early and leaves its loops rolled, since a compiler starts all the
  /// loads of an unrolled one at once. Other subgroups hide its waits.
  bool lean = false;
  bool fixed_registers = false;  ///< A subgroup takes them all, however few it uses.
  bool fused_fma = false;        ///< A `precise` fma() rounds once. Vulkan allows twice.
  bool orders_weights = false;   ///< It loads a matrix from an address in small pieces, so weights are ordered.
  bool transposed = false;       ///< As in operands.glsl.
  bool timed = false;            ///< Its tiles come from lists that were timed, and not from an estimate.
  /// Dispatches with no barrier between them start in order, and a running workgroup goes on while others spin.
  bool starts_in_order = false;
  /// LINES of fragments.glsl, if its order of elements is expected. A probe must confirm that.
  int fragment_lines = 0;
};

namespace architectures {

/// Of any other card, little is assumed.
inline constexpr Architecture unknown{.lean = true};

/// The CUDA programming guide's table of compute capabilities. The loads were seen in the machine code, and the
/// fragments are those of PTX's mma.m16n8k16.
inline constexpr Architecture nvidia{.name = "NVIDIA",
                                     .registers = 256,
                                     .fused_fma = true,
                                     .orders_weights = true,
                                     .timed = true,
                                     .starts_in_order = true,
                                     .fragment_lines = 2};

// Mesa's ac_gpu_info.c has AMD's register files and SIMDs, here of one compute unit. Its radv_shader.c splits an fma
// before RDNA2, and after it for some programs.

/// An invocation could have 256 registers, but a SIMD would then hold a single subgroup.
inline constexpr Architecture gcn{.name = "AMD GCN", .lean = true};
inline constexpr Architecture rdna{.name = "AMD RDNA or RDNA2", .registers = 256, .schedulers = 2};
/// Mesa's radv_nir_lower_cooperative_matrix.c: each half of a subgroup holds the whole of an operand.
inline constexpr Architecture rdna3{.name = "AMD RDNA3", .registers = 256, .schedulers = 2, .operand_copies = 2};
inline constexpr Architecture rdna4{.name = "AMD RDNA4", .registers = 256, .schedulers = 2};

// Mesa's intel_device_info.c and brw_reg.h: a vector engine has 8 threads, and each has 128 registers of 8 words, or
// from Xe2 on of 16, however wide its subgroup is. So the narrowest leaves an invocation the most. Its
// brw_nir_lower_cooperative_matrix.c loads a matrix word by word.
inline constexpr Architecture xe{.name = "Intel Xe",
                                 .subgroup_size = 8,
                                 .register_file = 131072,
                                 .schedulers = 16,
                                 .lean = true,
                                 .fixed_registers = true,
                                 .orders_weights = true,
                                 .transposed = true};
inline constexpr Architecture xe2{.name = "Intel Xe2",
                                  .subgroup_size = 16,
                                  .register_file = 131072,
                                  .schedulers = 8,
                                  .lean = true,
                                  .fixed_registers = true,
                                  .orders_weights = true,
                                  .transposed = true};

/// Lavapipe takes seconds to compile a tall tile. It otherwise goes NVIDIA's way, so that the tests cover that.
inline constexpr Architecture software{.name = "software",
                                       .subgroup_size = 8,
                                       .tallest_tile = 2,
                                       .orders_weights = true,
                                       .timed = true,
                                       .starts_in_order = true,
                                       .fragment_lines = 8};

}  // namespace architectures
}  // namespace inframe
