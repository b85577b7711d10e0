#pragma once

// The kernels that work along the last axis.

#include <string>

#include "compiler/glsl/walk.hpp"
#include "compiler/kernels/kernel.hpp"

namespace inframe::compiler {

/// What an invocation of rows.comp can keep in registers, for all of a workgroup.
inline constexpr std::int64_t longest_row = 8192;

/// It reads and writes packs of the last axis.
struct RowOperator : KernelOperator {
  [[nodiscard]] Axis axis_in_input(const Site& site, std::size_t /*input*/, std::size_t lane) const override {
    return axis_if(lane + 1 == site.result().size(), lane);
  }
  [[nodiscard]] Axis packed_axis(const Site& site) const override { return site.result().size() - 1; }
};

/// rows.comp.
struct Softmax final : RowOperator {
  [[nodiscard]] std::string_view name() const override { return "Softmax"; }
  [[nodiscard]] bool ignores_lowest(const Site& /*site*/) const override { return true; }
  [[nodiscard]] bool starts_softmax(const Site& /*site*/) const override { return true; }
  [[nodiscard]] Launch write(const Kernel& kernel) const override;
};

/// rows.comp: LayerNorm or RMSNorm. The scale and the bias are left to the epilogue.
struct Norm final : RowOperator {
  bool centres = true;  ///< The mean is subtracted first, as in LayerNorm.
  float epsilon = 0;
  bool half = false;  ///< Normalised numbers suit fp16, whatever they were made from.

  [[nodiscard]] std::string_view name() const override { return "Norm"; }
  [[nodiscard]] Width width() const override { return half ? Width::half : Width::as_inputs; }
  [[nodiscard]] Launch write(const Kernel& kernel) const override;
};

/// For a canonical Norm.
[[nodiscard]] inline Norm norm_of(const graph::Node& node) {
  Norm norm;
  norm.epsilon = node.attributes.number("epsilon");
  norm.centres = node.attributes.integer("centres") != 0;
  return norm;
}

/// Writes functions that take the leading axes of a kernel's result as one number, and its last `inner` axes singly.
class RowAccess {
 public:
  RowAccess(const Kernel& kernel, std::size_t inner);

  [[nodiscard]] std::int64_t count() const { return outer_.count; }
  void write_load(std::string_view name, std::size_t input, Form form) const;
  void write_store_pack() const;

 private:
  const Kernel& kernel_;
  Walk outer_;
  Coordinates at_;
  std::string arguments_;
};

}  // namespace inframe::compiler
