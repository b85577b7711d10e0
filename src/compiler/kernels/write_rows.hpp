#pragma once

#include "compiler/kernels/kernel.hpp"

namespace inframe::compiler {

/// (rows, start of int32) on map.comp: puts rows in a cache, along its last axis but one, and touches no other. The
/// result must be an output that nothing reads, and a run must be given the cache's memory for it.
struct WriteRows final : KernelOperator {
  std::size_t cache = 0;  ///< The graph's input that has the cache as it was.

  [[nodiscard]] std::string_view name() const override { return "WriteRows"; }
  /// Computing the rows again costs less than a dispatch that would store them first.
  [[nodiscard]] Read read(const Site& /*site*/, std::size_t input) const override {
    return input == 0 ? Read{0} : Read::small();
  }
  [[nodiscard]] Axis axis_in_input(const Site& site, std::size_t input, std::size_t lane) const override {
    return axis_if(input == 0 && lane + 1 == site.result().size(), lane);
  }
  [[nodiscard]] Axis packed_axis(const Site& site) const override { return site.result().size() - 1; }
  [[nodiscard]] Launch write(const Kernel& kernel) const override;
};

}  // namespace inframe::compiler
