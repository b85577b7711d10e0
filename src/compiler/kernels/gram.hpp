#pragma once

#include "compiler/kernels/rows.hpp"

namespace inframe::compiler {

/// gram.comp: [..., 1, rows, M] and [..., 1, rows, N] give [..., parts, M, N], the sums over each part of the rows.
struct Gram final : RowOperator {
  [[nodiscard]] std::string_view name() const override { return "Gram"; }
  [[nodiscard]] Width width() const override { return Width::full; }
  [[nodiscard]] Launch write(const Kernel& kernel) const override;
};

}  // namespace inframe::compiler
