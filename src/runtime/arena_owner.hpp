#pragma once

#include <cstddef>
#include <span>

#include "inframe/tensor.hpp"

namespace inframe {

/// What an Executable also is if its intermediate tensors lie in memory that it can hand on. Several that run in turn
/// can then all stay ready, in the memory of one.
class ArenaOwner {
 public:
  virtual ~ArenaOwner() = default;

  /// `other` is of the same device. It allocates again if it runs before it has taken an arena back.
  virtual void take_arena_of(ArenaOwner& other) = 0;
  /// The part of estimate_memory() that stays with it.
  [[nodiscard]] virtual std::size_t estimate_weights(std::span<const TensorSpec> inputs) = 0;
};

}  // namespace inframe
