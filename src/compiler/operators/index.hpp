#pragma once

// Coordinates as data: sums that can be composed, simplified and costed. glsl/indices.cpp prints them.

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "graph/graph.hpp"

namespace inframe::compiler {

/// A number that a shader takes as a push constant, so that other sizes share its source.
struct Parameter {
  graph::ValueId value = 0;
  std::string_view role;  ///< Such as "size" or "start".
  std::size_t axis = 0;
  std::int64_t number = 0;
};

/// A literal times parameters. An Index is simplified only by what holds for other parameters too, as long as those
/// that are equal stay so.
struct Factor {
  std::int64_t literal = 1;
  std::vector<Parameter> parameters;

  [[nodiscard]] std::int64_t value() const;
  [[nodiscard]] bool is_literal() const { return parameters.empty(); }
};

[[nodiscard]] Factor operator*(Factor left, const Factor& right);

struct IndexAtom;

/// A factor times an atom, or the factor alone.
struct IndexTerm {
  Factor factor;
  std::shared_ptr<const IndexAtom> atom;
};

struct Index {
  std::vector<IndexTerm> terms;
};

/// What a sum cannot express.
struct IndexAtom {
  enum class Kind {
    coordinate,
    grouped,  ///< The operand itself, which is known to be below `bound` though its terms do not show that.
    quotient,
    remainder,
    // The functions of indices.glsl, of the operand and `by`.
    clamped,
    reflected,
    wrapped,
    rolled,
    sliced,
  };

  Kind kind = Kind::coordinate;
  std::size_t axis = 0;  ///< Of a coordinate.
  Index operand;
  Factor by;
  std::optional<Factor> bound;  ///< It is below this, and never negative.
};

[[nodiscard]] Index index_of(IndexAtom atom);
[[nodiscard]] Index index_of(const Factor& constant);
[[nodiscard]] Index operator+(Index left, const Index& right);
[[nodiscard]] Index operator*(Index index, const Factor& factor);
// No term of these two's operands may be negative; see within().
[[nodiscard]] Index operator/(const Index& index, const Factor& divisor);
[[nodiscard]] Index operator%(const Index& index, const Factor& divisor);
/// The same index, which the caller knows to lie from 0 up to `bound`, with no negative term.
[[nodiscard]] Index within(Index index, const Factor& bound);

/// Roughly the instructions that it takes. A division by a parameter is most of any such count.
[[nodiscard]] double cost_of(const Index& index);

}  // namespace inframe::compiler
