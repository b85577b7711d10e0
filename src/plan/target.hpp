#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "plan/architectures.hpp"
#include "plan/constant.hpp"

namespace inframe {

/// A subgroup's product of fp16 matrices with fp32 sums: (rows x depth) by (depth x columns).
struct MatrixShape {
  int rows = 0;
  int columns = 0;
  int depth = 0;

  bool operator==(const MatrixShape&) const = default;
};

/// By a matrix's columns: the elements of a column-major matrix of weights as int32, in the order in which a driver's
/// invocations hold them.
using WeightOrders = std::map<std::int64_t, Constant>;
/// No matrix has so few columns. The entry is there if matrices are held as fragments.glsl expects.
inline constexpr std::int64_t fragment_probe = 2;

/// What the compiler knows of a device. It takes for granted Vulkan 1.3 with buffer device addresses, and 8-bit and
/// 16-bit storage buffer access.
struct Target {
  Architecture architecture = architectures::unknown;
  /// Set if cooperative matrices are enabled, with shaderFloat16, the Vulkan memory model and full subgroups.
  std::optional<MatrixShape> matrix;
  bool narrow_matrix = false;  ///< It also has that shape with 8 columns.
  bool bfloat16 = false;       ///< And with operands of that type, which the architecture was timed with.
  int subgroup_size = 32;      ///< The size that cooperative-matrix kernels pin.
  int most_threads = 128;      ///< In a workgroup.
  int shared_bytes = 16384;
  int multiprocessors = 0;  ///< 0 if unknown.
  std::uint32_t push_words = 32;
  bool int64 = false;                  ///< shaderInt64 is enabled.
  bool float16 = false;                ///< shaderFloat16 is enabled.
  bool can_round_to_even = false;      ///< shaderRoundingModeRTEFloat16, settable apart from wider types.
  bool can_round_all_to_even = false;  ///< That mode for 16 and 32 bits together.
  bool software = false;               ///< It runs on the CPU, where long shaders take very long to compile.
  WeightOrders weight_orders;
};

/// As a convolution sees it: its rows are pixels, and its columns output channels. The target must have matrices.
[[nodiscard]] inline MatrixShape convolution_matrix(const Target& target) {
  const MatrixShape shape = target.matrix.value_or(MatrixShape());
  return target.architecture.transposed ? MatrixShape{shape.columns, shape.rows, shape.depth} : shape;
}

[[nodiscard]] inline std::int64_t multiprocessors_of(const Target& target) {
  constexpr std::int64_t usual = 32;
  return target.multiprocessors > 0 ? target.multiprocessors : usual;
}

}  // namespace inframe
