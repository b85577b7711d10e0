#pragma once

#include "compiler/operators/operator.hpp"

namespace inframe::compiler {

/// Each entry of the result depends only on the same entry of each input, with broadcasting. Its GLSL is the row of its
/// name in glsl/expressions.cpp.
struct Elementwise : Operator {
  explicit Elementwise(std::string_view row) : row_(row) {}

  [[nodiscard]] std::string_view name() const override { return row_; }
  [[nodiscard]] Kind kind() const override { return Kind::elementwise; }
  [[nodiscard]] Read read(const Site& site, std::size_t input) const override {
    return element_count(site.input(input)) != element_count(site.result()) ? Read::small() : Read{};
  }
  [[nodiscard]] Axis axis_in_input(const Site& site, std::size_t input, std::size_t lane) const override {
    const Shape source = site.input(input);
    const std::size_t missing = site.result().size() - source.size();
    return axis_if(lane >= missing && source[lane - missing] == site.result()[lane], lane - missing);
  }
  [[nodiscard]] bool ignores_lowest(const Site& site) const override { return site.node.op == graph::Opcode::exp; }

 private:
  std::string_view row_;
};

/// Changes no entry, but says how the result is stored.
struct Copy : Elementwise {
  explicit Copy(Width width = Width::as_inputs) : Elementwise("Copy"), width_(width) {}

  [[nodiscard]] Width width() const override { return width_; }

 private:
  Width width_;
};

/// Stands for what a kernel has in its registers, `held[slot]`, at the coordinates that it asks for. With it, a
/// kernel's input can be any arithmetic between two of its steps. Nothing that is made of it is ever stored. It ignores
/// its input.
struct Held final : Elementwise {
  explicit Held(std::size_t slot) : Elementwise(slot == 0 ? "Held0" : "Held1") {}
};

/// A Copy that is always stored, and never left to a load.
struct Materialize final : Copy {
  using Copy::Copy;
};

}  // namespace inframe::compiler
