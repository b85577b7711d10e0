#pragma once

// The mask of a picture's windows is as large as their scores, but only a few of its windows differ.

#include <optional>
#include <vector>

#include "graph/rules/terms.hpp"

namespace inframe::compiler {

/// Tensors with each entry of one axis kept only if no earlier one is the same in all of them.
struct WithoutRepeats {
  std::size_t axis = 0;
  Integers places;  ///< Where each entry of the axis now is.
  std::vector<graph::rules::Term> tensors;

  /// Gives the axis back to what is made of the tensors, by a Gather that is left to its reader.
  [[nodiscard]] graph::rules::Term repeated(const graph::rules::Term& made) const;
};

/// For tensors of one rank that broadcast together, along one of the first `axes`. Nothing unless they are large, and
/// those that span it are constants, or made of constants entry by entry, which mostly repeat.
[[nodiscard]] std::optional<WithoutRepeats> without_repeats(const std::vector<graph::rules::Term>& tensors,
                                                            std::size_t axes);

}  // namespace inframe::compiler
