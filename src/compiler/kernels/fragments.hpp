#pragma once

// What the host must know of fragments.glsl.

#include <optional>

#include "compiler/glsl/shader.hpp"
#include "compiler/operators/operator.hpp"

namespace inframe::compiler {

/// How a subgroup's invocations share a square matrix. The names are those of fragments.glsl.
struct Fragments {
  std::int64_t side = 0;
  std::int64_t sharers = 0;

  [[nodiscard]] std::int64_t places() const { return side / sharers; }
  [[nodiscard]] std::int64_t matrices() const { return pack_width / places(); }
  [[nodiscard]] std::int64_t span() const { return side * matrices(); }
};

/// What the architecture is expected to do, if its matrices are square and give each invocation a pack.
[[nodiscard]] inline std::optional<Fragments> expected_fragments(const Target& target) {
  const int side = target.matrix ? target.matrix->rows : 0;
  const int lines = target.architecture.fragment_lines;
  if (lines == 0 || target.matrix != MatrixShape{side, side, side} ||
      side * side != pack_width * target.subgroup_size) {
    return std::nullopt;
  }
  return Fragments{side, target.subgroup_size * lines / side};
}

/// The same, if the probes have found it to be so.
[[nodiscard]] inline std::optional<Fragments> fragments_of(const Target& target) {
  const std::optional<Fragments> expected = expected_fragments(target);
  const bool is_probed =
      expected && target.weight_orders.contains(fragment_probe) && target.weight_orders.contains(expected->side);
  return is_probed ? expected : std::nullopt;
}

inline void write_fragments(Shader& shader, const Target& target) {
  shader.define({{"SIDE", target.matrix.value_or(MatrixShape()).rows},
                 {"LINES", target.architecture.fragment_lines},
                 {"SUBGROUP_SIZE", target.subgroup_size}});
}

}  // namespace inframe::compiler
