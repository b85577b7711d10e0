#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <memory>

#include "inframe/tensor.hpp"

namespace inframe::graph {

/// Identifies a constant's contents within the process: equal keys mean equal type, shape and bytes.
struct ConstantKey {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const ConstantKey&) const = default;
};

/// A host tensor that is computed when first asked for. Its key is known before that, so a device that already holds
/// some repacked weights never has them repacked again. An immutable handle, safe to share between threads.
class Constant {
 public:
  /// No constant; converts to false.
  Constant() = default;
  /// Keyed by a hash of the contents.
  explicit Constant(Tensor tensor);
  Constant(ConstantKey key, std::function<Tensor()> compute);

  explicit operator bool() const { return state_ != nullptr; }
  [[nodiscard]] ConstantKey key() const;
  [[nodiscard]] const Tensor& tensor() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace inframe::graph
