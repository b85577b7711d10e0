#pragma once

// Checks a caller's tensors against what a model declares.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inframe/session.hpp"

namespace inframe {

/// A tensor for each of the model's inputs and outputs, in its order. An output that is not bound has a default one.
struct Arguments {
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

/// Throws invalid_argument for a wrong name, type or rank, a missing input, or an output that shares memory.
[[nodiscard]] Arguments arrange(const Model& model, const Bindings& inputs, const Bindings& outputs);

/// Throws invalid_argument, listing the outputs, if there is none of that name.
[[nodiscard]] std::size_t output_position(const Model& model, std::string_view name);

/// Whether the shape has the declared rank and fixed sizes.
[[nodiscard]] bool is_as_declared(const Shape& shape, const TensorInfo& info);

/// Describes the inputs whose sizes are not the declared ones. Empty if there are none.
[[nodiscard]] std::string undeclared_sizes(const Model& model, std::span<const Tensor> inputs);

}  // namespace inframe
