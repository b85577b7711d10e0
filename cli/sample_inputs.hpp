#pragma once

// What `bench` and `tune` run a model on.

#include <optional>

#include "commands.hpp"

namespace inframe::cli {

/// Whether an ImagePipeline takes the model.
[[nodiscard]] bool makes_pictures(const Model& model);

/// Throws UsageError if `options` has settings that only a pipeline would use.
[[nodiscard]] SessionOptions session_options(const PipelineOptions& options);

/// Host tensors of the declared shapes: seeded noise from 0 to 1 in float32 and float16, and zeros in other types.
/// A free first axis becomes 1, and `size` replaces the height and width of inputs that have four axes.
/// Throws if an axis is still free.
[[nodiscard]] Bindings sample_inputs(const Model& model, const std::optional<Size>& size);

}  // namespace inframe::cli
