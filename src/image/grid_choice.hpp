#pragma once

#include "image/tile_planner.hpp"
#include "inframe/image_pipeline.hpp"

namespace inframe::image {

struct MemoryBudget {
  std::size_t bytes = 0;
  bool given = false;  ///< By the caller, so even a tile size that the caller names must keep to it.
  /// The memory is the host's, and no more of it should be taken than saves time.
  bool frugal = false;
};

[[nodiscard]] MemoryBudget memory_budget(const PipelineOptions& options, const Device& device);

/// The grid for PipelineOptions::tile. `costs` says what tiles take; its `bytes` is ignored.
/// Throws out_of_memory if they cannot fit.
[[nodiscard]] TileGrid choose_grid(const graph::Geometry& geometry, graph::Extent picture, std::int64_t tile,
                                   const MemoryBudget& budget, TileBudget costs);

}  // namespace inframe::image
