#pragma once

// What the kernels that slide a window over [N,C,H,W] share.

#include <vector>

#include "compiler/kernels/kernel.hpp"

namespace inframe::compiler {

/// How a window slides along one axis. Output i reads input i * stride - pad + tap * dilation; what lies outside the
/// input is padding.
struct WindowAxis {
  std::int64_t taps = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t pad = 0;
  std::int64_t outputs = 1;

  /// The inputs that `count` neighbouring outputs span.
  [[nodiscard]] std::int64_t span(std::int64_t count) const { return (count - 1) * stride + (taps - 1) * dilation + 1; }
  bool operator==(const WindowAxis&) const = default;
};

using Window = std::vector<WindowAxis>;

/// It reads and writes packs of channels.
struct WindowOperator : KernelOperator {
  Window window;
  std::int64_t groups = 1;

  [[nodiscard]] Axis axis_in_input(const Site& /*site*/, std::size_t input, std::size_t lane) const override {
    return axis_if(input != 1 && lane == 1, lane);
  }
  [[nodiscard]] Axis packed_axis(const Site& /*site*/) const override { return 1; }
  /// How often each entry is read by a kernel that stages nothing.
  [[nodiscard]] double overlap() const;
};

/// Writes a function that gives a pack of channels of an input.
void write_window_load(const Kernel& kernel, std::string_view name, std::size_t input);
/// Writes the window, the sizes, `store`, `weights` if any, and `load` or, for halves, a split load.
/// `early_operands` is as for write_store().
void write_window(const Kernel& kernel, Form input, std::size_t early_operands = 0);
/// The same for a kernel that includes columns.glsl, in which an invocation computes `rows` packs, one above the other.
/// Gives the count of workgroups.
[[nodiscard]] std::int64_t write_columns(const Kernel& kernel, std::int64_t rows);

}  // namespace inframe::compiler
