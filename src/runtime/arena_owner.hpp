#pragma once

#include <cstddef>
#include <span>

#include "inframe/tensor.hpp"

namespace inframe {

struct MemoryEstimate {
  std::size_t total = 0;    ///< As Executable::estimate_memory() gives it.
  std::size_t weights = 0;  ///< The part of that which stays when the arena is handed on.
};

/// What an Executable also is if its intermediate tensors lie in memory that it can hand on. Several that run in turn
/// can then all stay ready, in the memory of one.
class ArenaOwner {
 public:
  virtual ~ArenaOwner() = default;

  /// `other` is of the same device. It allocates again if it runs before it has taken an arena back.
  virtual void take_arena_of(ArenaOwner& other) = 0;
  [[nodiscard]] virtual MemoryEstimate estimate_in_parts(std::span<const TensorSpec> inputs) = 0;
};

}  // namespace inframe
