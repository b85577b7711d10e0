#pragma once

#include "graph/geometry.hpp"
#include "image/convention.hpp"
#include "inframe/runtime.hpp"

namespace inframe::image {

/// A stage, with how pictures of any size meet it.
struct FittedStage {
  Model model;
  ModelInterface tensors;
  /// The picture is resized to the declared size, if there is one, and the output to the picture's scaled size.
  bool resized = false;
  /// As seen from outside, so with the resizing included.
  graph::Geometry geometry;
  /// The graph shows that the model takes any valid size, so it can be analysed together with its neighbours.
  bool transparent = false;
};

/// The geometry may be Sizing::unknown.
[[nodiscard]] FittedStage fit_stage(const ImageStage& stage);

/// Finds an unknown geometry by running the model on small blank pictures. It is inexact, since no halo is known.
void measure_geometry(FittedStage& stage, Device& device, const RuntimeSettings& settings);

/// Why tiles differ from the whole picture, for people.
[[nodiscard]] std::string inexact_reason(const NodeRefusal& cause);

}  // namespace inframe::image
