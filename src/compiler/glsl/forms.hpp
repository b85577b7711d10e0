#pragma once

#include "compiler/operators/operator.hpp"

namespace inframe::compiler {

/// What a piece of generated code handles at a time.
enum class Form {
  entry,   ///< One entry, as T[1].
  pack,    ///< A pack, as T[8].
  halves,  ///< A pack as eight fp16 numbers, in a uvec4[1]. Moving these needs no conversion.
};

struct Lanes {
  Form form = Form::entry;
  /// The axis of the pack; without one, its lanes are all equal. Even for one entry, the size of this axis is taken to
  /// be a number of channels, which may be compiled in.
  Axis axis;

  [[nodiscard]] int width() const { return form == Form::pack ? pack_width : 1; }
  [[nodiscard]] Lanes along(Axis other) const { return {form, other}; }
  [[nodiscard]] Lanes as(Form other) const { return {other, axis}; }
};

}  // namespace inframe::compiler
